#!/usr/bin/env bash
# Uses an installation from outside the checkout, with the examples of docs/cpp-client.md.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/installation.sh"

if ldd prefix/bin/* | awk '$2 == "=>" {print $3}' | grep -Ev "^($work/prefix|/usr/lib|/lib)"; then
  echo "the installed programs load the libraries above from elsewhere" >&2
  exit 1
fi

cp "$here/guide.cc" project
blocks cpp-client.md cpp 1 1 > project/first.cc
blocks cpp-client.md cpp 2 99 '[&]() -> absl::Status {' '},' > project/examples.inc
blocks cpp-client.md cmake 1 1 > project/CMakeLists.txt
echo 'add_executable(guide guide.cc)
target_link_libraries(guide PRIVATE variate::client absl::status_macros)' >> project/CMakeLists.txt
build_project

project/build/first | cmp - counts.txt
project/build/guide
