#!/bin/sh
# Bootstraps the median of a table's column. The resamples and their medians stay on the server.
#
# Usage: bootstrap_median.sh FILE COLUMN [RESAMPLES]
set -eu

file=$1 column=$2 resamples=${3:-10000}
medians=bootstrap-medians-$$

echo "The column:"
variate reduce --input "$file" --column "$column" --quantile 0.5
rows=$(variate reduce --input "$file" --column "$column" --transform 1 --stat sum | awk '{ print $2 }')

variate reduce --program "$(dirname "$0")/resample.vc" --array "data=$file:$column" --seed 1 \
  --shape "$resamples,$rows" --by-row --quantile 0.5 --into "$medians" > /dev/null
trap 'variate array delete "$medians" > /dev/null' EXIT

echo "The medians of $resamples resamples:"
variate reduce --from-array "$medians" --stat std --ddof 1 --quantile 0.025,0.975
