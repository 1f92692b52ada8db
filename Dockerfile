# The server and the command line, on nothing but the libraries that they load.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
WORKDIR /src
COPY . .
# OFF makes a smaller image for the CPU alone.
ARG VARIATE_CUDA=ON
RUN ./run build && PATH=/src/.env/build/bin:$PATH deploy/image_files.sh build /image

FROM scratch
COPY --from=build /image/root /
COPY --from=build --chown=65532:65532 /image/state /var/lib/variate
# GKE mounts the driver in /usr/local/nvidia.
ENV PATH=/usr/local/bin \
    XDG_STATE_HOME=/var/lib \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 65532:65532
VOLUME /var/lib/variate
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["variate-server", "probe", "127.0.0.1:50052"]
# Arguments add to these or override them. Docker kills a container 10 s after SIGTERM.
ENTRYPOINT ["variate-server", "--init", "--listen=0.0.0.0:50051", \
            "--health-listen=127.0.0.1:50052", "--drain-seconds=8"]
