# shellcheck shell=bash disable=SC2034,SC2154
# Starts real servers on loopback, with their files in the working directory.

server_pids=()

start() {
  "$@" >>"$1.log" 2>&1 &
  server_pids+=($!)
  disown
}

stop_servers() {
  kill -KILL "${server_pids[@]}" 2>/dev/null || true
  sleep 0.5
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

listens() {
  (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# free_ports [COUNT]: the first of so many ports in a row, or of three, on which nothing listens.
free_ports() {
  local first port
  for first in $(seq $((20000 + RANDOM % 10000)) 3 32000); do
    for port in $(seq "$first" $((first + ${1:-3} - 1))); do
      listens "$port" && continue 2
    done
    echo "$first" && return
  done
  return 1
}

# A private authority, with a certificate for 127.0.0.1 and 127.0.0.2, and the password of the user `user`.
make_credentials() {
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.crt 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
    -addext subjectAltName=IP:127.0.0.1,IP:127.0.0.2 -addext basicConstraints=CA:FALSE 2>/dev/null
  password=$(openssl rand -hex 12)
}

# An API server without nodes or controllers. KUBECONFIG then names its administrator, and reader.conf a user without rights.
start_api_server() {
  local port etcd_url user
  port=$(free_ports) etcd_url=http://127.0.0.1:$((port + 1))
  printf '%s\n' "admin-$password,admin,1,system:masters" "reader-$password,reader,2" >tokens.csv
  echo '--- {apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata, users: [reader]}]}' >audit.yaml
  start etcd --data-dir etcd --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
    --listen-peer-urls "http://127.0.0.1:$((port + 2))"
  start kube-apiserver --etcd-servers "$etcd_url" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --secure-port "$port" --endpoint-reconciler-type none --tls-cert-file server.crt --tls-private-key-file server.key \
    --token-auth-file tokens.csv --authorization-mode RBAC --profiling=false --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-key-file server.key --service-account-signing-key-file server.key \
    --service-account-issuer https://test.invalid --audit-policy-file audit.yaml --audit-log-path audit.json
  for user in reader admin; do
    export KUBECONFIG=$PWD/$user.conf
    kubectl config set-cluster test --server "https://127.0.0.1:$port" --certificate-authority ca.crt --embed-certs
    kubectl config set-credentials "$user" --token "$user-$password"
    kubectl config set-context test --cluster test --user "$user"
    kubectl config use-context test
  done >/dev/null
  await kubectl get --raw /readyz
  await kubectl get namespace default
}

# Serves the folder www, and the repositories in www/git. All below /private needs the login.
# Sets $web, which has TLS, $other_web, which differs only in its host, and $plain_web.
# `requests` is its log, which shows each request's host and the login that came with it.
start_web_server() {
  local port
  port=$(free_ports) web=https://127.0.0.1:$port other_web=https://127.0.0.2:$port plain_web=http://127.0.0.1:$((port + 1))
  mkdir -p www/git && ln -s . www/private && echo "user:$password" >users
  cat >lighttpd.conf <<END
server.modules = ("mod_openssl", "mod_auth", "mod_authn_file", "mod_alias", "mod_setenv", "mod_cgi", "mod_accesslog")
server.bind = "127.0.0.1" server.port = $((port + 1)) server.document-root = "$PWD/www"
server.stat-cache-engine = "disable"
accesslog.filename = "|exec cat >>'$PWD/requests'"
accesslog.format = "%{Host}i \"%r\" %>s %{Authorization}i"
\$SERVER["socket"] == "127.0.0.1:$port" { ssl.engine = "enable" ssl.pemfile = "$PWD/server.crt" ssl.privkey = "$PWD/server.key" }
\$SERVER["socket"] == "127.0.0.2:$port" { ssl.engine = "enable" ssl.pemfile = "$PWD/server.crt" ssl.privkey = "$PWD/server.key" }
auth.backend = "plain" auth.backend.plain.userfile = "$PWD/users"
auth.require = ("/private/" => ("method" => "basic", "realm" => "test", "require" => "valid-user"))
\$HTTP["url"] =~ "^(/private)?/git(/|\$)" {
  alias.url = ("/git" => "$(git --exec-path)/git-http-backend", "/private/git" => "$(git --exec-path)/git-http-backend")
  cgi.assign = ("" => "")
  setenv.set-environment = ("GIT_PROJECT_ROOT" => "$PWD/www/git", "GIT_HTTP_EXPORT_ALL" => "1")
}
END
  start lighttpd -D -f lighttpd.conf
  await listens "$port"
}

# Three doors to one store: $open_registry needs no login, $basic_registry a password, and $token_registry, which
# has TLS, a token that the web server gives for that password. The token is good for the repository `multi`.
start_registries() {
  local port name
  port=$(free_ports)
  open_registry=127.0.0.1:$port basic_registry=127.0.0.1:$((port + 1)) token_registry=127.0.0.1:$((port + 2))
  mkdir -p hash/templates && echo '{apiVersion: v2, name: hash, version: 1.0.0}' >hash/Chart.yaml
  echo "a: {{ htpasswd \"user\" \"$password\" }}" >hash/templates/a.yaml
  helm template hash | sed -n 's/^a: //p' >htpasswd
  echo "{\"token\": \"$(registry_token)\"}" >www/token
  local -A settings=(
    [open]="http: {addr: '$open_registry'}"
    [basic]="http: {addr: '$basic_registry'}, auth: {htpasswd: {realm: test, path: htpasswd}}"
    [token]="http: {addr: '$token_registry', tls: {certificate: server.crt, key: server.key}},
      auth: {token: {realm: '$web/private/token', service: test, issuer: test, rootcertbundle: ca.crt}}"
  )
  for name in "${!settings[@]}"; do
    echo "{version: 0.1, storage: {filesystem: {rootdirectory: '$PWD/blobs'}}, ${settings[$name]}}" >"$name.yml"
    start docker-registry serve "$name.yml"
  done
  await listens "$port" && await listens $((port + 1)) && await listens $((port + 2))
}

registry_token() {
  local chain text
  chain=$(openssl x509 -in server.crt -outform der | base64 -w0)
  text=$(echo "{\"alg\": \"RS256\", \"x5c\": [\"$chain\"]}" | base64_for_urls).$(base64_for_urls <<END
{"iss": "test", "aud": "test", "exp": $(($(date +%s) + 7200)), "access": [{"type": "repository", "name": "multi", "actions": ["pull"]}]}
END
  )
  echo "$text.$(printf %s "$text" | openssl dgst -sha256 -sign server.key | base64_for_urls)"
}

base64_for_urls() {
  basenc --base64url -w0 | tr -d =
}

# An S3 store at $s3_server, for the key `test` and the password. Each of its four parts takes two ports.
start_s3_server() {
  local port part flags=()
  port=$(free_ports 8) s3_server=127.0.0.1:$port
  for part in s3 master volume filer; do
    flags+=("-$part.port" "$port" "-$part.port.grpc" $((port + 1)))
    port=$((port + 2))
  done
  mkdir s3
  echo "{\"identities\": [{\"name\": \"test\", \"actions\": [\"Admin\", \"Read\", \"List\", \"Write\"],
    \"credentials\": [{\"accessKey\": \"test\", \"secretKey\": \"$password\"}]}]}" >s3.json
  start weed server -dir s3 -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB 16 \
    -volume.max 200 -s3 -s3.port.iceberg 0 -s3.config s3.json -filer.localSocket filer.sock -s3.localSocket s3.sock "${flags[@]}"
  await s3 "http://$s3_server/"
}

# s3 CURL'S_ARGUMENT...
s3() {
  curl -fsS --aws-sigv4 aws:amz:us-east-1:s3 -u "test:$password" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@"
}

# Lets `git` in with the key client.key, at $ssh_server. known_hosts holds its own key.
# In a user namespace with a user list of its own, it needs no account on this machine.
start_ssh_server() {
  local port
  port=$(free_ports) ssh_server=ssh://git@127.0.0.1:$port
  ssh-keygen -qt ed25519 -N '' -f host.key && ssh-keygen -qt ed25519 -N '' -f client.key
  echo "[127.0.0.1]:$port $(cat host.key.pub)" >known_hosts
  echo "git:x:1000:1000::$PWD:/bin/sh" >passwd
  printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $PWD/host.key" "AuthorizedKeysFile $PWD/client.key.pub" \
    "StrictModes no" "PidFile none" "PerSourcePenalties no" "AcceptEnv GIT_PROTOCOL" "SetEnv PATH=$tools" >sshd.conf
  start unshare --map-root-user --mount sh -c \
    "mount --bind passwd /etc/passwd && exec unshare --map-user=1000 --map-group=1000 '$tools/sshd' -De -f '$PWD/sshd.conf'"
  await listens "$port"
}
