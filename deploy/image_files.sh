#!/usr/bin/env bash
# image_files.sh BUILD FOLDER gathers the image's files from a build: FOLDER/root and FOLDER/state.
set -euo pipefail
umask 022
build=$1 root=$2/root
prefix=$root/usr/local

cmake --install "$build" --prefix "$prefix" > /dev/null
rm -r "$prefix"/{include,share} "$prefix"/lib/{cmake,*.a}
# NVIDIA's libraries may be passed on only as they are.
find "$prefix" -type f ! -name 'libnv*' ! -name 'libcu*' \
  -exec x86_64-conda-linux-gnu-strip --strip-unneeded {} +

# The system's C library and its loader.
find "$prefix" -type f -exec ldd {} + | grep -oP '\s\K(/usr)?/lib\S+' | sort -u |
  xargs cp --dereference --parents --target-directory "$root"
# By debian_version, NVIDIA's runtime knows where this loader looks for the driver.
cp --dereference --parents --target-directory "$root" \
  /etc/debian_version /etc/ssl/certs/ca-certificates.crt
echo 'variate:x:65532:65532::/var/lib/variate:' > "$root/etc/passwd"
echo 'hosts: files dns' > "$root/etc/nsswitch.conf"
mkdir -p "$root/var/lib" "$2/state"
