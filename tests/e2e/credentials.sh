# shellcheck shell=bash disable=SC2016,SC2154
# Where a Secret of the cluster is sent. The web server logs each login, and the API server each request of the reader.

# logins ADDRESS FOLDER: how many requests for that private folder have brought the password to that address.
logins() {
  requests "^${1#*//} \"[A-Z]* /private/$2.* Basic $(printf %s "user:$password" | base64 -w0)"
}

# withheld ADDRESS FOLDER FLAG...: the render asks that address, and no request brings the password.
withheld() {
  local asked="^${1#*//} \"GET /private/$2" before sent
  before=$(requests "$asked") sent=$(logins "$1" "$2")
  refused '401 Unauthorized' as_reader "${@:3}"
  (($(requests "$asked") > before))
  expect "$(logins "$1" "$2")" "$sent"
  lacks "$password" message
}

# How many times the reader has asked for Secrets.
secret_reads() {
  jq -s 'map(select(.stage == "RequestReceived" and .objectRef.resource == "secrets")) | length' "$work/audit.json"
}

# check_hosts NAMESPACE FOLDER OUTPUT: `declared ADDRESS` prints an input that fetches FOLDER there with the Secret `login`.
check_hosts() {
  local input=(-f input.yaml -n "$1") address
  secret login username=user "password=$password" | kubectl -n "$1" apply -f -
  declared "$web" >input.yaml
  # The cluster has no copy yet.
  withheld "$web" "$2" "${input[@]}"

  kubectl -n "$1" apply -f input.yaml
  for address in "$other_web" "$plain_web"; do
    declared "$address" >input.yaml
    withheld "$address" "$2" "${input[@]}"
    holds "is sent only where the cluster's own" message
  done
  expect "$(logins "$web" "$2")" 0
  declared "$web" >input.yaml
  as_reader "${input[@]}" >output
  holds "$3" output
  (($(logins "$web" "$2") > 0))

  # The cluster's copy decides: once it names the other host, the two change places.
  apptemplate cache clean
  declared "$other_web" | kubectl -n "$1" apply -f -
  withheld "$web" "$2" "${input[@]}"
  declared "$other_web" | as_reader -f - -n "$1" >output
  holds "$3" output
  (($(logins "$other_web" "$2") > 0))
}

test_an_apps_git_login_goes_only_to_the_host_in_the_cluster() {
  define_kind kappctrl.k14s.io App apps
  open_namespace git-login apps,secrets
  commit git-login a.yml 'from: git'
  declared() {
    app "git: {url: '$1/private/git/git-login', ref: main, $with_login}"
  }
  check_hosts git-login git/git-login 'from: git'
}

test_an_apps_http_login_goes_only_to_the_host_in_the_cluster() {
  define_kind kappctrl.k14s.io App apps
  open_namespace http-login apps,secrets
  install -D /dev/stdin "$work/www/http-login/a.yml" <<<'from: http'
  declared() {
    app "http: {url: '$1/private/http-login/a.yml', $with_login}"
  }
  check_hosts http-login http-login 'from: http'

  # The cluster's App names the host, but not this Secret.
  secret another username=user "password=$password" | kubectl -n http-login apply -f -
  declared "$other_web" | sed 's/name: login/name: another/' >input.yaml
  withheld "$other_web" http-login -f input.yaml -n http-login
  # A Secret among the files is the user's own, and goes where the files say.
  { declared "$web" && secret login username=user "password=$password"; } >input.yaml
  expect "$(as_reader -f input.yaml -n http-login)" 'from: http'
}

test_a_flux_sources_login_goes_only_to_the_host_in_the_cluster() {
  define_kind helm.toolkit.fluxcd.io HelmRelease helmreleases Namespaced v2
  define_kind source.toolkit.fluxcd.io HelmRepository helmrepositories Namespaced v1
  open_namespace flux-login helmrepositories,helmreleases,secrets
  write_chart 1.0.0
  helm package shop -d "$work/www/flux-login"
  helm repo index "$work/www/flux-login"
  declared() {
    flux_source HelmRepository "url: '$1/private/flux-login', $with_login"
    release web "$(chart_of HelmRepository)"
  }
  check_hosts flux-login flux-login 1.0.0
}

test_placeholder_secrets_reads_no_secret_from_the_cluster() {
  local word=only-in-the-cluster before status=0
  define_kind kappctrl.k14s.io App apps
  open_namespace unread apps,secrets,configmaps
  install -D /dev/stdin "$work/www/unread/a.yml" <<<'from: http'
  app "http: {url: '$web/private/unread/a.yml', $with_login}" >fetching.yaml
  app "$show_values" 'ytt: {valuesFrom: [secretRef: {name: hidden}]}' >valued.yaml
  { cat fetching.yaml && secret login username=user "password=$password" && secret hidden "a.yml=password: $word"; } |
    kubectl -n unread apply -f -
  mkdir -p chart/templates
  echo '{apiVersion: v2, name: shop, version: 1.0.0}' >chart/Chart.yaml
  echo 'apiVersion: v1
kind: Secret
metadata: {name: hidden}
stringData: {
  one: {{ dig "data" "a.yml" "" (lookup "v1" "Secret" "unread" "hidden") | b64dec | quote }},
  all: "{{ range (lookup "v1" "Secret" "unread" "").items }}{{ .metadata.name }};{{ end }}"}' >chart/templates/a.yaml

  before=$(secret_reads)
  withheld "$web" unread -f fetching.yaml -n unread --placeholder-secrets
  withheld "$web" unread app/shop -n unread --placeholder-secrets
  as_reader -f valued.yaml -n unread --placeholder-secrets >valued
  as_reader --chart chart --lookup -n unread --placeholder-secrets >looked-up
  KUBECONFIG=$work/reader.conf apptemplate diff --chart chart -n unread --placeholder-secrets --show-secrets >compared 2>&1 || status=$?
  expect "$status" 0
  holds 'Secrets are not compared' compared
  lacks "$word" valued looked-up compared
  expect "$(secret_reads)" "$before"

  # Without the flag the same inputs do read Secrets, and the log shows it.
  expect "$(as_reader -f fetching.yaml -n unread)" 'from: http'
  expect "$(as_reader -f valued.yaml -n unread)" "password: $word"
  as_reader --chart chart --lookup -n unread >looked-up
  holds "$word" looked-up
  holds 'hidden;login;' looked-up
  (($(secret_reads) > before))
}
