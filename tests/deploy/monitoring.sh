#!/usr/bin/env bash
# monitoring.sh BUILD: checks the Compose files, and the dashboard against a real Prometheus.
# shellcheck source=tests/deploy/scratch.sh
source tests/deploy/scratch.sh
bin=$1/bin dashboard=deploy/monitoring/dashboard.json

docker-compose --file deploy/compose.yaml --file deploy/compose.gpu.yaml --profile monitoring \
  config --format json > "$scratch/compose.json"
jq --raw-output '.services[].volumes[] | select(.type == "bind").source' "$scratch/compose.json" |
  xargs --delimiter '\n' ls > /dev/null

mapfile -t arguments < <(jq --raw-output '.services.variate.command[]' "$scratch/compose.json")
export VARIATE_SERVER=127.0.0.1:29465 VARIATE_TLS_CA=$scratch/tls/cert.pem \
  VARIATE_TOKEN_FILE=$scratch/client.token
"$bin/variate-server" --init "${arguments[@]}" --state "$scratch" --listen "$VARIATE_SERVER" \
  --backend cpu --metrics-listen 127.0.0.1:29464 > /dev/null &
eventually "$bin/variate" info

sed 's/variate:9464/127.0.0.1:29464/' deploy/monitoring/prometheus.yml > "$scratch/prometheus.yml"
prometheus --config.file "$scratch/prometheus.yml" --storage.tsdb.path "$scratch/metrics" \
  --web.listen-address 127.0.0.1:29467 --log.level error &
# query EXPRESSION TEST
query() {
  curl --silent --noproxy '*' --data-urlencode "query=$1" http://127.0.0.1:29467/api/v1/query |
    jq --exit-status "$2" > /dev/null
}
eventually query variate_samples_total '.data.result[0]'
jq --raw-output '.panels[].targets[].expr' $dashboard | while read -r expression; do
  query "${expression//\$__rate_interval/1m}" '.status == "success"' || fail "$expression is not valid"
  grep -oE 'variate_\w+' <<< "$expression" | while read -r name; do
    query "$name" '.data.result[0]' || fail "the dashboard uses $name, which the server lacks"
  done
done
