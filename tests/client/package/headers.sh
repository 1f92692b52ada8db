#!/usr/bin/env bash
# Builds against the installed headers alone, with the examples of docs/header-library.md, and
# compares their values with the server's.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/installation.sh"

expect_refusal() {
  if "$@" > refusal.txt 2>&1 || ! grep -q 'compile without fast math' refusal.txt; then
    echo "fast math was not refused by: $*" | cat - refusal.txt >&2
    exit 1
  fi
}

cp "$here"/headers/* project
blocks header-library.md cmake 1 1 | cat - project/targets.cmake > project/CMakeLists.txt
blocks header-library.md cpp 1 1 > project/counts.cc
blocks header-library.md cuda 1 1 > project/fill.cu
blocks header-library.md cuda 2 2 > project/claims.cu
# The flags under test are the compiler's own defaults.
unset CXXFLAGS CUDAFLAGS
build_project
cd project

build/counts | cmp - ../counts.txt
expect_refusal "$cmake" --build build --target fast-math

variate=../prefix/bin/variate
count=50000
$variate stream create job --seed 6 > /dev/null
while read -r source; do
  offset=$($variate stream reserve job $((count + 1)) | awk '$1 == "offset" {print $2}')
  read -ra words <<< "$source"
  $variate sample "${words[@]}" --stream job --offset "$offset" --count $count > served.txt
  for program in served served-native; do
    build/$program 6 "$offset" $count "$source" | cmp - served.txt
  done
done << 'SOURCES'
bits --dtype uint32
uniform low=-1 high=0.3
integers low=-5 high=1000
normal loc=0.1 scale=3
normal loc=0.1 scale=3 --dtype float32
lognormal sigma=0.7 --dtype float32
exponential scale=0.3
gamma shape=0.4
poisson lam=10.7
poisson lam=3e9
--program draws.vc
SOURCES

if [[ ! -e build/kernels ]]; then
  echo "skipped: the kernels, since this build has no CUDA"
  [[ ${VARIATE_TEST_BACKEND:-} != cuda ]]
  exit
fi
nvrtc=(build/with-nvrtc -std=c++20 -I "$work/prefix/include")
"${nvrtc[@]}" < claims.cu
expect_refusal "${nvrtc[@]}" --use_fast_math < claims.cu

no_gpu=3
status=0
build/kernels > computed.txt || status=$?
if [[ $status == "$no_gpu" && ${VARIATE_TEST_BACKEND:-} != cuda ]]; then
  echo "skipped: running the kernel, since there is no GPU"
else
  cmp computed.txt ../counts.txt
fi
