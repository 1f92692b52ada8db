# shellcheck shell=bash
# Gives a test a folder in $scratch, and ends its background processes with it.
set -euo pipefail
scratch=$(mktemp -d)
# shellcheck disable=SC2046
trap 'kill $(jobs -p) 2> /dev/null || true; wait; rm -rf "$scratch"' EXIT

fail() {
  echo "$0: $1" >&2
  exit 1
}

# Repeats a command until it succeeds, for a minute or more.
eventually() {
  for _ in {1..300}; do
    "$@" &> "$scratch/last" && return
    sleep 0.2
  done
  fail "$* failed: $(< "$scratch/last")"
}

# refuses TEXT COMMAND... succeeds if the command fails and says TEXT.
refuses() {
  if "${@:2}" &> "$scratch/last"; then fail "${*:2} succeeded"; fi
  grep -qF -- "$1" "$scratch/last" || fail "${*:2} did not say '$1': $(< "$scratch/last")"
}
