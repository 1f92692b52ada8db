#!/usr/bin/env bash
# Tests the deployment of what `./run test` has built. It needs root on Debian, for buildah.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=run
source ./run
# shellcheck source=tests/deploy/scratch.sh
source tests/deploy/scratch.sh

# PostgreSQL runs as another user, who may not be able to read the checkout.
chmod go+x "$scratch"
environment "$scratch/tools" < tests/deploy/environment.yml
type -P buildah > /dev/null || { apt-get update -qq && apt-get install -qq buildah procps > /dev/null; }
PATH=$tools/bin:$scratch/tools/bin:$PATH

export VARIATE_TEST_POSTGRES=$scratch/tools/bin
build/bin/streams_test --gtest_brief=1 --gtest_filter='-Sqlite*:SimulatedDisk*' &
streams=$!
build/bin/end_to_end_test --gtest_brief=1 --gtest_filter='SharedStreams.*'
for test in monitoring chart image; do "tests/deploy/$test.sh" build; done
wait $streams
