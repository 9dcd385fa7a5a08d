# shellcheck shell=bash disable=SC2154
# What the tests share.

apptemplate() {
  "$work/kubectl-apptemplate" "$@"
}

render() {
  apptemplate render --ca-file "$work/ca.crt" "$@"
}

expect() {
  [[ $1 == "$2" ]] || { echo "expected '$2', found '$1'" && return 1; }
}

# holds TEXT FILE
holds() {
  grep -qF -- "$1" "$2" || { echo "'$1' is not in $2:" && cat "$2" && return 1; }
}

# lacks TEXT PATH...
lacks() {
  local status=0
  grep -rlF -- "$@" || status=$?
  expect "grep's status $status" "grep's status 1"
}

# refused WORDS COMMAND...: it ends with status 1 and no output, and says these words. Its message is left in `message`.
refused() {
  local status=0
  "${@:2}" >output 2>message || status=$?
  expect "$status: $(cat output)" '1: '
  holds "$1" message
}

# app FETCH [TEMPLATE]: an App with these entries, in flow style.
app() {
  echo ---
  echo "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: shop}, spec: {fetch: [$1], template: [${2:-"ytt: {}"}]}}"
}

# secret NAME KEY=VALUE...
secret() {
  echo ---
  local pairs=("${@:2}")
  kubectl create secret generic "$1" "${pairs[@]/#/--from-literal=}" --dry-run=client -o yaml
}

# push_files REFERENCE FOLDER [CRANE'S FLAGS]: an image whose last layer is that folder.
push_files() {
  tar czf layer.tgz -C "$2" .
  crane append -f layer.tgz -t "$open_registry/$1" "${@:3}" >/dev/null
}

# commit NAME FILE TEXT: a commit on the served repository of that name, which is made if need be.
commit() {
  local repository=$work/www/git/$1
  [[ -d $repository ]] || git init -qb main "$repository"
  mkdir -p "$(dirname "$repository/$2")"
  echo "$3" >"$repository/$2"
  git -C "$repository" add "$2"
  git -C "$repository" -c user.name=test -c user.email=test@example.com commit -qm "$2"
}

# publish_chart REPOSITORY VERSION: in the served index of that name, and in the registry.
publish_chart() {
  mkdir -p chart/templates "$work/www/$1"
  echo "{apiVersion: v2, name: shop, version: $2}" >chart/Chart.yaml
  echo 'chart: {{ .Chart.Version }}' >chart/templates/a.yaml
  helm package chart -d "$work/www/$1"
  helm repo index "$work/www/$1"
  helm push "$work/www/$1/shop-$2.tgz" "oci://$open_registry/$1" --plain-http
}
