#!/usr/bin/env bash
# Feeds the engine's words to dieharder, from the server that VARIATE_SERVER names.
#
#   dieharder.sh stream|seeds|subsequences [OPTION...]
#
# `seeds` and `subsequences` interleave 16 neighbouring streams, a word from each in turn. The options
# are dieharder's. The default is the whole battery, with each weak result retested until it is clear.
set -euo pipefail

layout=${1:-}
case $layout in
  stream) streams=("--seed 1") ;;
  seeds) streams=("--seed "{1..16}) ;;
  subsequences) streams=("--seed 1 --subsequence "{0..15}) ;;
  *)
    echo "usage: $0 stream|seeds|subsequences [OPTION...]" >&2
    exit 2
    ;;
esac
shift
(($#)) || set -- -a -k 2 -Y 1

interleave='
import array, subprocess, sys
command = "variate sample bits --dtype uint32 --count 1e15 --format raw".split()
draws = [subprocess.Popen(command + options.split(), stdout=subprocess.PIPE) for options in sys.argv[1:]]
words = array.array("I", bytes(65536 * len(draws)))
try:
    while True:
        for i, draw in enumerate(draws):
            words[i :: len(draws)] = array.array("I", draw.stdout.read(65536))
        sys.stdout.buffer.write(words)
except BrokenPipeError:
    pass
finally:
    for draw in draws:
        draw.terminate()
'

# dieharder's own exit status is 0 whatever it finds, and also when its input ends early.
dieharder -g 200 "$@" < <(python3 -c "$interleave" "${streams[@]}") 2>&1 |
  awk '{ print; fflush() } /PASSED/ { ran = 1 } /FAILED|Error/ { failed = 1 } END { exit failed || !ran }'
