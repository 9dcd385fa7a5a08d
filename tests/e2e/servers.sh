# shellcheck shell=bash
# Starts real servers on loopback, with their files in the working directory.

server_pids=()

start() {
  "$@" >"$1.log" 2>&1 &
  server_pids+=($!)
}

stop_servers() {
  for pid in "${server_pids[@]}"; do
    kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
}

await() {
  for _ in {1..300}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  echo "gave up waiting for: $*" >&2
  tail -n 20 ./*.log >&2
  return 1
}

# The first of three ports in a row on which nothing listens.
free_ports() {
  local first port
  for first in $(seq $((20000 + RANDOM % 10000)) 3 32000); do
    for port in "$first" $((first + 1)) $((first + 2)); do
      (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null && continue 2
    done
    echo "$first" && return
  done
  return 1
}

# An API server without nodes or controllers. KUBECONFIG then names its administrator.
start_api_server() {
  local port token etcd_url
  port=$(free_ports) token=$(openssl rand -hex 16) etcd_url=http://127.0.0.1:$((port + 1))
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
    -keyout server.key -out server.crt 2>/dev/null
  echo "$token,admin,1,system:masters" >tokens.csv
  start etcd --data-dir etcd --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
    --listen-peer-urls "http://127.0.0.1:$((port + 2))"
  start kube-apiserver --etcd-servers "$etcd_url" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --secure-port "$port" --endpoint-reconciler-type none --tls-cert-file server.crt --tls-private-key-file server.key \
    --token-auth-file tokens.csv --authorization-mode RBAC --profiling=false --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-key-file server.key --service-account-signing-key-file server.key \
    --service-account-issuer https://test.invalid
  export KUBECONFIG=$PWD/admin.conf
  {
    kubectl config set-cluster test --server "https://127.0.0.1:$port" --certificate-authority server.crt --embed-certs
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context test --cluster test --user admin
    kubectl config use-context test
  } >/dev/null
  await kubectl get --raw /readyz
  await kubectl get namespace default
}
