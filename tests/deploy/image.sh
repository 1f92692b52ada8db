#!/usr/bin/env bash
# image.sh BUILD [IMAGE]: builds the Dockerfile's last stage on BUILD's programs, unless an image is
# named, and runs it. It needs root and buildah.
# shellcheck source=tests/deploy/scratch.sh
source tests/deploy/scratch.sh
bin=$1/bin image=${2:-variate}
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker STORAGE_DRIVER=vfs

if (($# == 1)); then
  printf '[storage]\ndriver = "vfs"\ngraphroot = "%s/images"\nrunroot = "%s/run"\n' \
    "$scratch" "$scratch" > "$scratch/storage.conf"
  export CONTAINERS_STORAGE_CONF=$scratch/storage.conf
  deploy/image_files.sh "$1" "$scratch/stage/image"
  buildah build --quiet --build-context build="$scratch/stage" --tag variate . > /dev/null
fi
setting() { buildah inspect --type image "$image" | jq --raw-output ".Docker.config.$1"; }
mapfile -t entrypoint < <(setting 'Entrypoint[]')
mapfile -t health_check < <(setting 'Healthcheck.Test[1:][]')
container=$(buildah from --pull-never "$image")
files=$(buildah mount "$container")
echo "The image has $(du --apparent-size --summarize --block-size MB "$files" | cut -f 1)."

# As Docker does, a new volume takes its owner from the image. Nothing else is the user's to write.
state=$scratch/volume
cp --archive "$files/var/lib/variate" "$state"
writable=$(cd "$files" && find . ! -type l \( -user 65532 -o -perm /022 \))
[[ $writable == ./var/lib/variate ]] || fail "the server can write to $writable"
run=(buildah run --volume "$state:/var/lib/variate" "$container" --)

start() {
  "${run[@]}" "${entrypoint[@]}" --listen 127.0.0.1:29466 > "$scratch/out" &
  server=$!
  eventually "${run[@]}" "${health_check[@]}"
}
stop() {
  # buildah would turn the signal into SIGKILL.
  local process=$server child
  while child=$(pgrep --parent "$process"); do process=$child; done
  kill -TERM "$process"
  wait $server || fail "the server did not stop cleanly"
  refuses "no server answers" "${run[@]}" "${health_check[@]}"
}

start
grep -q -- --token-file "$scratch/out" || fail "the first start does not say how to connect"
[[ $(stat --format %u "$state/streams.db") == 65532 ]] || fail "the server runs as another user"
export VARIATE_SERVER=localhost:29466 VARIATE_TLS_CA=$state/tls/cert.pem
refuses token "$bin/variate" info
export VARIATE_TOKEN_FILE=$state/client.token
"$bin/variate" stream create job --seed 1234 > /dev/null
# Random123's words for this seed.
words=(sample bits --dtype uint32 --count 1 --stream job)
[[ $("$bin/variate" "${words[@]}") == $((0x2090b348)) ]] || fail "the first word is wrong"
# BLAS is loaded only now.
"$bin/variate" array fill a uniform --shape 2,2 --seed 1 > /dev/null
"$bin/variate" array multiply a a --into b > /dev/null
stop

start
inside=(variate --server "$VARIATE_SERVER" --tls-ca /var/lib/variate/tls/cert.pem
  --token-file /var/lib/variate/client.token)
[[ $("${run[@]}" "${inside[@]}" "${words[@]}") == $((0xda7cf0ab)) ]] || fail "the stream did not resume"
stop
buildah rm "$container" > /dev/null
