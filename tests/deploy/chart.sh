#!/usr/bin/env bash
# chart.sh BUILD: installs the chart into a real API server, and runs the pod's command line.
# shellcheck source=tests/deploy/scratch.sh
source tests/deploy/scratch.sh
bin=$1/bin chart=deploy/helm/variate
export KUBECONFIG=$scratch/kubeconfig HELM_CACHE_HOME=$scratch HELM_CONFIG_HOME=$scratch \
  KUBECACHEDIR=$scratch NO_PROXY=127.0.0.1

required=(--set 'image=variate:test,tlsSecret=tls,tokensSecret=tokens')
replicated=("${required[@]}" --set 'replicas=3,serviceMonitor.enabled=true,serviceMonitor.labels.team=a'
  --set 'database.url=postgresql://variate@db/variate,database.passwordSecret=db,database.caSecret=ca'
  --set 'nodeSelector.pool=gpu,resources.limits.memory=16Gi')
lone=("${required[@]}" --set 'gpu.enabled=false,storage.className=fast,networkPolicy.monitors=null')

helm lint --strict --quiet $chart "${replicated[@]}"
helm lint --strict --quiet $chart "${lone[@]}"
refuses "needs database.url" helm template $chart "${lone[@]}" --set replicas=2
refuses "must begin with" helm template $chart "${replicated[@]}" --set database.url=db/variate
refuses "holds a password" helm template $chart "${lone[@]}" --set database.url=postgres://u:p@db
refuses "tokensSecret is missing" helm template $chart "${lone[@]}" --set tokensSecret=

# libpq takes the system's authorities only with verify-full, and has none for it otherwise.
authorities() {
  helm template $chart "${lone[@]}" --set-string "database.url=postgresql://db/variate$1" "${@:2}" |
    sed -n 's/.*PGSSLROOTCERT, value: \(.*\)}/\1/p'
}
for query in "" "?sslmode=verify-full"; do
  [[ $(authorities "$query") == system ]] || fail "a URL with '$query' has no authorities"
done
for mode in disable allow prefer require verify-ca; do
  [[ -z $(authorities "?sslmode=$mode") ]] || fail "libpq would refuse sslmode=$mode"
done
[[ $(authorities "" --set database.caSecret=ca) == */ca.crt ]] || fail "caSecret is not used"

"$bin/variate-server" init --state "$scratch/access" > /dev/null
tls=$scratch/access/tls token=$(< "$scratch/access/client.token")
echo "$token,test,1,system:masters" > "$scratch/users"
openssl genrsa -out "$scratch/signer" 2048
etcd=http://127.0.0.1:22379
etcd --data-dir "$scratch/etcd" --listen-client-urls $etcd --advertise-client-urls $etcd \
  --listen-peer-urls http://127.0.0.1:22380 &> "$scratch/etcd.log" &
kube-apiserver --etcd-servers $etcd --bind-address 127.0.0.1 --secure-port 26443 \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --anonymous-auth=false \
  --tls-cert-file "$tls/cert.pem" --tls-private-key-file "$tls/key.pem" \
  --token-auth-file "$scratch/users" --service-cluster-ip-range 10.0.0.0/24 \
  --service-account-issuer test --service-account-key-file "$scratch/signer" \
  --service-account-signing-key-file "$scratch/signer" &> "$scratch/apiserver.log" &
apiserver=$!
{
  kubectl config set-cluster test --server https://127.0.0.1:26443 --certificate-authority "$tls/cert.pem"
  kubectl config set-credentials test --token "$token"
  kubectl config set-context test --cluster test --user test
  kubectl config use-context test
} > /dev/null
eventually kubectl get --raw /readyz
eventually kubectl label namespace default pod-security.kubernetes.io/warn=restricted
# This stands in for the operator's definition, and checks no field.
kubectl create --filename - << 'END'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
END
eventually kubectl get servicemonitors

install() {
  helm template "$1" $chart "${@:2}" |
    kubectl create --dry-run=server --validate=strict --warnings-as-errors --filename -
  helm install "$1" $chart "${@:2}" > /dev/null
}
install many "${replicated[@]}"
install one "${lone[@]}"
container() { kubectl get statefulset "$1-variate" -o 'jsonpath={.spec.template.spec.containers[0]}'; }
container many | jq --exit-status '(.args | index("--backend=cuda"))
  and .resources.limits == {"nvidia.com/gpu": "1", "memory": "16Gi"}' > /dev/null
container one | jq --exit-status '.resources.limits == null' > /dev/null
# An upgrade must not leave the streams behind.
refuses Forbidden helm upgrade one $chart "${replicated[@]}"

# The pod's own arguments, with its mounts and addresses moved here.
cp "$tls/cert.pem" "$tls/tls.crt"
cp "$tls/key.pem" "$tls/tls.key"
mapfile -t arguments < <(container one | jq --raw-output '.args[]' |
  sed "s|0.0.0.0|127.0.0.9|; s|/etc/variate/tokens|$scratch/access|; s|/etc/variate/tls|$tls|")
"$bin/variate-server" "${arguments[@]}" --state "$scratch/state" &
eventually "$bin/variate-server" probe "127.0.0.9:$(container one | jq .readinessProbe.grpc.port)"
# Without etcd it would take long to stop.
kill -KILL $apiserver
