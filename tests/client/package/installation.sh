# shellcheck shell=bash
# Sourced by a check that is run as: SCRIPT CMAKE BUILD_FOLDER [OPTION FOR CMAKE]...
# Installs the build, moves the installation to ./prefix in a temporary folder, and starts its server.
set -euo pipefail

cmake=$1
build=$2
cmake_options=("${@:3}")
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; wait; rm -rf "$work"' EXIT
cd "$work"

"$cmake" --install "$build" --prefix "$work/installed" > /dev/null
mv installed prefix
mkdir project

export VARIATE_SERVER=unix:$work/socket
unset VARIATE_TLS VARIATE_TLS_CA VARIATE_TLS_CERT VARIATE_TLS_KEY VARIATE_TOKEN VARIATE_TOKEN_FILE
prefix/bin/variate-server --listen "$VARIATE_SERVER" --state state --metrics-listen off \
  --backend "${VARIATE_TEST_BACKEND:-cpu}" &
server=$!
# What the first example of each page prints.
prefix/bin/variate sample poisson lam=10.7 --seed 6 --count 1024 --wait 60 > counts.txt

# Prints a page's blocks in a language, from the Nth to the Mth, each between two given lines.
blocks() {
  awk -v fence="\`\`\`$2" -v first="$3" -v last="$4" -v before="${5:-}" -v after="${6:-}" '
    inside && /^```/ { inside = 0; print after }
    inside { print }
    $0 == fence && ++n >= first && n <= last { inside = 1; print before }' "$here/../../../docs/$1"
}

build_project() {
  "$cmake" -S project -B project/build -DCMAKE_PREFIX_PATH="$work/prefix" "${cmake_options[@]}" \
    > /dev/null
  "$cmake" --build project/build
}
