#!/usr/bin/env bash
# Installs a build, moves the installation, and uses it from outside the checkout. The programs that
# use it are the examples of docs/cpp-client.md.
# Usage: check.sh CMAKE BUILD_FOLDER [OPTION FOR CMAKE]...
set -euo pipefail

cmake=$1
build=$2
shift 2
here=$(cd "$(dirname "$0")" && pwd)
guide=$here/../../../docs/cpp-client.md
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; wait; rm -rf "$work"' EXIT
cd "$work"

"$cmake" --install "$build" --prefix "$work/installed" > /dev/null
mv installed prefix
if ldd prefix/bin/* | awk '$2 == "=>" {print $3}' | grep -Ev "^($work/prefix|/usr/lib|/lib)"; then
  echo "the installed programs load the libraries above from elsewhere" >&2
  exit 1
fi

# Prints the guide's blocks in a language, from the Nth to the Mth, each between two given lines.
blocks() {
  awk -v fence="\`\`\`$1" -v first="$2" -v last="$3" -v before="${4:-}" -v after="${5:-}" '
    inside && /^```/ { inside = 0; print after }
    inside { print }
    $0 == fence && ++n >= first && n <= last { inside = 1; print before }' "$guide"
}
mkdir project
cp -r "$here/guide.cc" "$here/headers" project
blocks cpp 1 1 > project/first.cc
blocks cpp 2 99 '[&]() -> absl::Status {' '},' > project/examples.inc
blocks cmake 1 1 > project/CMakeLists.txt
echo 'add_executable(guide guide.cc)
target_link_libraries(guide PRIVATE variate::client absl::status_macros)' >> project/CMakeLists.txt
for project in project project/headers; do
  "$cmake" -S $project -B $project/build -DCMAKE_PREFIX_PATH="$work/prefix" "$@" > /dev/null
  "$cmake" --build $project/build
done

export VARIATE_SERVER=unix:$work/socket
unset VARIATE_TLS VARIATE_TLS_CA VARIATE_TLS_CERT VARIATE_TLS_KEY VARIATE_TOKEN VARIATE_TOKEN_FILE
prefix/bin/variate-server --listen "$VARIATE_SERVER" --state state --backend cpu &
server=$!
prefix/bin/variate sample poisson lam=10.7 --seed 6 --count 1024 --wait 60 > served.txt
project/build/first | cmp - served.txt
project/build/guide
prefix/bin/variate sample bits --dtype uint32 --seed 6 --count 4 > served.txt
project/headers/build/words | cmp - served.txt
