# shellcheck shell=bash disable=SC2016,SC2154
# HelmReleases with each kind of source, signed charts, and the working tree.

# flux_source KIND FIELDS: one that is called `store`.
flux_source() {
  echo ---
  echo "{apiVersion: source.toolkit.fluxcd.io/v1, kind: $1, metadata: {name: store}, spec: {$2}}"
}

# release NAME FIELDS
release() {
  echo ---
  echo "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: $1}, spec: {$2}}"
}

# chart_of KIND [FIELDS]: the field for the chart `shop` of the source `store`.
chart_of() {
  echo "chart: {spec: {chart: shop, sourceRef: {kind: $1, name: store}, ${2:-}}}"
}

oci_chart='chartRef: {kind: OCIRepository, name: store}'
chart_template='{apiVersion: v1, kind: Note, metadata: {name: {{ .Release.Name }} }, chart: "{{ .Chart.Version }}{{ .Values.more }}"}'

# write_chart VERSION: the folder `shop`.
write_chart() {
  mkdir -p shop/templates
  echo "{apiVersion: v2, name: shop, version: $1}" >shop/Chart.yaml
  echo "more: ''" >shop/values.yaml
  echo "$chart_template" >shop/templates/a.yaml
}

# release_chart REPOSITORY VERSION: in the served index, the registry, the git repository and the bucket of that name.
release_chart() {
  write_chart "$2"
  helm package shop -d "$work/www/$1"
  helm repo index "$work/www/$1"
  helm push "$work/www/$1/shop-$2.tgz" "oci://$open_registry/$1" --plain-http
  if [[ ! -d $work/www/git/$1 ]]; then
    commit "$1" shop/templates/a.yaml "$chart_template"
    await s3 -X PUT "http://$s3_server/$1"
  fi
  commit "$1" shop/Chart.yaml "$(cat shop/Chart.yaml)"
  for file in shop/Chart.yaml shop/templates/a.yaml; do
    await s3 -T "$file" "http://$s3_server/$1/$file"
  done
}

# charts FLAG...: what each release of the input prints, on one line.
charts() {
  render "$@" -o json >whole || return
  sed -n 's/.*"chart": "\(.*\)".*/\1/p' whole | xargs
}

# short_digest REFERENCE: what Flux adds to the version of a chart in the registry.
short_digest() {
  crane digest "$open_registry/$1" | cut -c8-19
}

# requests PATTERN: how many such requests the web server has had.
requests() {
  local mark=$RANDOM$RANDOM
  curl -s "$plain_web/$mark" >/dev/null
  await grep -q "/$mark" "$work/requests"
  grep -c -- "$1" "$work/requests" || true
}

test_releases_share_one_index_and_one_download() {
  release_chart indexed 1.0.0
  release_chart indexed 1.2.0
  release_chart indexed 2.0.0
  {
    flux_source HelmRepository "url: '$web/indexed'"
    for number in {1..20}; do
      release "old-$number" "$(chart_of HelmRepository 'version: 1.x')"
    done
    release exact "$(chart_of HelmRepository 'version: 1.2.0')"
    release newest "$(chart_of HelmRepository)"
  } >flux.yaml
  expect "$(charts -f flux.yaml)" "$(printf '1.2.0 %.0s' {0..20})2.0.0"
  expect "$(requests 'GET /indexed/index.yaml')" 1
  expect "$(requests 'GET /indexed/shop-')" 2

  flux_source HelmRepository "url: '$web/private/indexed', secretRef: {name: login}" >flux.yaml
  release web "$(chart_of HelmRepository)" >>flux.yaml
  refused '401 Unauthorized' charts -f flux.yaml
  expect "$(secret login username=user "password=$password" | charts -f flux.yaml -f -)" 2.0.0
}

test_a_large_index_is_downloaded_once_and_parsed_in_part() {
  local index=$work/www/large-index/index.yaml
  release_chart large-index 1.0.0
  # 30 MB of other charts, and one that no parser would get past.
  {
    seq -f "  other-%g:|  - {version: 1.0.0, urls: [a.tgz], description: $(printf 'x%.0s' {1..950})}" 30000 | tr '|' '\n'
    printf '  broken:\n  - urls: [\n'
  } >others
  sed -i '/^entries:/r others' "$index"
  { flux_source HelmRepository "url: '$web/large-index'" && release web "$(chart_of HelmRepository)"; } >flux.yaml
  expect "$(charts -f flux.yaml) $(charts -f flux.yaml)" '1.0.0 1.0.0'
  expect "$(requests 'GET /large-index/index.yaml .*" 200 ') $(requests 'GET /large-index/index.yaml .*" 304 ')" '1 1'
  helm package shop --version 2.0.0 -d "$work/www/large-index"
  helm repo index "$work/www/large-index"
  expect "$(charts -f flux.yaml)" 2.0.0
}

test_releases_take_charts_from_a_registry() {
  release_chart pushed 1.0.0
  release_chart pushed 1.1.0+b1
  secret login username=user "password=$password" >login.yaml
  flux_source HelmRepository "type: oci, url: 'oci://$basic_registry/pushed', insecure: true, secretRef: {name: login}" >flux.yaml
  release web "$(chart_of HelmRepository 'version: 1.x')" >>flux.yaml
  release old "$(chart_of HelmRepository 'version: 1.0.0')" >>flux.yaml
  refused '401 Unauthorized' charts -f flux.yaml
  expect "$(charts -f flux.yaml -f login.yaml)" '1.1.0+b1 1.0.0'

  release web "$oci_chart" >release.yaml
  flux_source OCIRepository "url: 'oci://$open_registry/pushed/shop', ref: {tag: 1.0.0}" >flux.yaml
  expect "$(charts -f flux.yaml -f release.yaml)" "1.0.0+$(short_digest pushed/shop:1.0.0)"

  # As `flux push artifact` lays it out.
  write_chart 3.0.0
  tar czf files.tgz shop && echo '{}' >config.json
  oras push --plain-http "$open_registry/pushed/files:3.0.0" --config config.json:application/vnd.cncf.flux.config.v1+json \
    files.tgz:application/vnd.cncf.flux.content.v1.tar+gzip
  flux_source OCIRepository "url: 'oci://$open_registry/pushed/files', ref: {semver: 3.x}" >flux.yaml
  expect "$(charts -f flux.yaml -f release.yaml)" "3.0.0+$(short_digest pushed/files:3.0.0)"
}

test_releases_take_charts_from_git() {
  local git=(git -C "$work/www/git/committed") first once
  release_chart committed 1.0.0
  first=$("${git[@]}" rev-parse HEAD)
  "${git[@]}" tag v1.0.0
  release_chart committed 2.0.0
  release web "$(chart_of GitRepository)" >release.yaml
  at() {
    flux_source GitRepository "url: '$web/git/committed', ref: {$1}" >flux.yaml
    expect "$(charts -f flux.yaml -f release.yaml)" "$2"
  }
  at 'branch: main' 2.0.0
  once=$(requests /git/committed)
  apptemplate cache clean
  for number in {1..4}; do
    release "web-$number" "$(chart_of GitRepository)"
  done >release.yaml
  at 'branch: main' '2.0.0 2.0.0 2.0.0 2.0.0'
  expect "$(requests /git/committed)" $((2 * once))

  release web "$(chart_of GitRepository 'reconcileStrategy: Revision')" >release.yaml
  for reference in 'tag: v1.0.0' 'semver: 1.x' 'name: refs/tags/v1.0.0' "commit: '$first'"; do
    at "$reference" "1.0.0+${first:0:12}"
  done

  flux_source GitRepository "url: '$ssh_server$work/www/git/committed', ref: {tag: v1.0.0}, secretRef: {name: login}" >flux.yaml
  secret login "identity=$(cat "$work/client.key")" "known_hosts=$(cat "$work/known_hosts")" >>flux.yaml
  apptemplate cache clean
  expect "$(charts -f flux.yaml -f release.yaml)" "1.0.0+${first:0:12}"
}

test_a_release_takes_its_chart_from_a_bucket() {
  release_chart stored 1.0.0
  # A listing has a thousand keys to a page, and these come before the chart's.
  s3 -T shop/values.yaml "http://$s3_server/stored/filler/[1-1100]"
  echo 'not: [YAML' >broken.yaml
  s3 -T broken.yaml "http://$s3_server/stored/shop/templates/broken.yaml"
  flux_source Bucket "endpoint: '$s3_server', bucketName: stored, insecure: true, secretRef: {name: login},
    ignore: \"filler/\\nbroken.yaml\"" >flux.yaml
  release web "$(chart_of Bucket)" >>flux.yaml
  secret login accesskey=test secretkey=wrong-password >login.yaml
  refused '403 Forbidden' charts -f flux.yaml -f login.yaml
  secret login accesskey=test "secretkey=$password" >login.yaml
  expect "$(charts -f flux.yaml -f login.yaml)" 1.0.0
  local mirror=http://test:$password@$s3_server/stored
  sed 's/bucketName: stored/bucketName: original/' flux.yaml >mirrored.yaml
  secret login accesskey=test secretkey=wrong-password >login.yaml
  expect "$(charts -f mirrored.yaml -f login.yaml --mirror "$s3_server/original=$mirror")" 1.0.0
  lacks "$password" home/.cache
}

# check_signatures REPOSITORY COSIGN'S_FLAG...
check_signatures() {
  local chart=$open_registry/$1/shop verify='verify: {provider: cosign, secretRef: {name: keys}}' signed file
  export COSIGN_PASSWORD=
  cosign generate-key-pair --output-key-prefix other
  [[ -f cosign.key ]] || cosign generate-key-pair
  secret keys "other.pub=$(cat other.pub)" >other.yaml
  secret keys "other.pub=$(cat other.pub)" "right.pub=$(cat cosign.pub)" >keys.yaml
  { flux_source OCIRepository "url: 'oci://$chart', ref: {tag: 1.0.0}, $verify" && release web "$oci_chart"; } >artifact.yaml
  flux_source HelmRepository "type: oci, url: 'oci://$open_registry/$1'" >chart.yaml
  release web "$(chart_of HelmRepository "version: 1.0.0, $verify")" >>chart.yaml
  each_is_refused() {
    for file in artifact.yaml chart.yaml; do
      refused "$1" charts -f "$file" "${@:2}"
    done
  }

  release_chart "$1" 1.0.0
  each_is_refused 'no signature' -f keys.yaml
  signed=$(crane digest "$chart:1.0.0")
  cosign sign -y --key cosign.key --use-signing-config=false --tlog-upload=false "${@:2}" "$chart@$signed"
  expect "$(charts -f artifact.yaml -f keys.yaml 2>&1)" "1.0.0+${signed:7:12}"
  expect "$(charts -f chart.yaml -f keys.yaml 2>&1)" 1.0.0
  expect "$(charts -f chart.yaml -f keys.yaml --offline 2>&1)" 1.0.0
  each_is_refused 'signature' -f other.yaml
  each_is_refused 'signature' -f other.yaml --offline
  each_is_refused 'Secret default/keys'

  echo 'more: -changed' >shop/values.yaml
  helm package shop && helm push shop-1.0.0.tgz "oci://$open_registry/$1" --plain-http
  each_is_refused 'no signature' -f keys.yaml
  # The old signature, filed under the new content's digest.
  local changed tag
  changed=$(crane digest "$chart:1.0.0") tag=$(crane ls "$chart" | grep "${signed:7}")
  crane tag "$chart:$tag" "${tag/${signed:7}/${changed:7}}"
  each_is_refused 'signature' -f keys.yaml
  expect "$(charts -f chart.yaml -f keys.yaml --skip-verify 2>message)" 1.0.0-changed
  holds 'is not verified, because of `--skip-verify`' message
}

test_cosign_signs_in_the_tag_format() {
  check_signatures tagged --new-bundle-format=false
}

test_cosign_signs_in_the_bundle_format() {
  check_signatures bundled
}

test_cosign_signs_with_an_rsa_key() {
  openssl genrsa -out rsa.pem 2048
  COSIGN_PASSWORD='' cosign import-key-pair --key rsa.pem --output-key-prefix cosign
  check_signatures rsa
}

test_a_stored_release_renders_by_name() {
  release_chart named 1.0.0
  define_kind helm.toolkit.fluxcd.io HelmRelease helmreleases Namespaced v2
  define_kind source.toolkit.fluxcd.io HelmRepository helmrepositories Namespaced v1
  open_namespace released helmreleases,helmrepositories,secrets,configmaps
  {
    flux_source HelmRepository "url: '$web/private/named', secretRef: {name: login}"
    release web "$(chart_of HelmRepository), valuesFrom: [{kind: ConfigMap, name: settings}]"
    secret login username=user "password=$password"
  } | kubectl -n released apply -f -
  kubectl -n released create configmap settings --from-literal 'values.yaml=more: -stored'
  expect "$(KUBECONFIG=$work/reader.conf charts helmrelease/web -n released)" 1.0.0-stored
  holds '"helm.toolkit.fluxcd.io/namespace": "released"' whole
  refused 'not found' as_reader helmrelease/absent -n released
}

test_the_working_tree_stands_for_its_remote() {
  release_chart cloned 1.0.0
  git clone -q "$plain_web/git/cloned" clone
  git -C clone remote set-url origin "git@127.0.0.1:git/cloned.git"
  {
    flux_source GitRepository "url: '$web/git/cloned', ref: {branch: main}"
    release web "$(chart_of GitRepository)"
    app "git: {url: '$web/git/cloned/', ref: origin/main}" 'helmTemplate: {path: shop}'
  } >clone/flux.yaml
  echo 'more: -edited' >clone/shop/values.yaml
  expect "$(charts -f clone/flux.yaml 2>message)" '1.0.0-edited 1.0.0-edited'
  expect "$(grep -c 'the working tree `clone`' message)" 1
  expect "$(charts -f clone/flux.yaml --remote 2>&1)" '1.0.0 1.0.0'

  apptemplate lock -f clone/flux.yaml
  lacks cloned apptemplate.lock.yaml
  expect "$(charts -f clone/flux.yaml --locked)" '1.0.0-edited 1.0.0-edited'
  apptemplate lock -f clone/flux.yaml --remote --ca-file "$work/ca.crt"
  release_chart cloned 2.0.0
  expect "$(charts -f clone/flux.yaml --locked 2>&1)" '1.0.0 1.0.0'
}

test_the_lock_and_the_cache_hold_each_kind_of_flux_source() {
  release_chart held 1.0.0
  local first name sources=(
    "HelmRepository url: '$web/held'"
    "HelmRepository type: oci, url: 'oci://$open_registry/held'"
    "GitRepository url: '$web/git/held', ref: {branch: main}"
    "Bucket endpoint: '$s3_server', bucketName: held, insecure: true, secretRef: {name: login}"
  )
  {
    for name in "${!sources[@]}"; do
      { flux_source "${sources[name]%% *}" "${sources[name]#* }" && release "web-$name" "$(chart_of "${sources[name]%% *}")"; } |
        sed "s/name: store/name: store-$name/"
    done
    flux_source OCIRepository "url: 'oci://$open_registry/held/shop', ref: {semver: '*'}"
    release web "$oci_chart"
    secret login accesskey=test "secretkey=$password"
  } >flux.yaml
  refused 'not in the cache' charts -f flux.yaml --offline
  expect "$(grep -c '^error' message)" 5
  first="1.0.0 1.0.0 1.0.0 1.0.0 1.0.0+$(short_digest held/shop:1.0.0)"
  apptemplate lock -f flux.yaml --ca-file "$work/ca.crt"
  expect "$(sed -n 's/^- kind: //p' apptemplate.lock.yaml | xargs)" 'bucket chart gitRepository helmRepository ociRepository'

  release_chart held 2.0.0
  expect "$(charts -f flux.yaml --offline)" "$first"
  expect "$(charts -f flux.yaml)" "2.0.0 2.0.0 2.0.0 2.0.0 2.0.0+$(short_digest held/shop:2.0.0)"
  expect "$(charts -f flux.yaml --locked --offline)" "$first"
  # A bucket keeps no old content. The other servers do.
  apptemplate cache clean
  refused 'checksum does not match' charts -f flux.yaml --locked
  expect "$(grep -c '^error' message)" 1
  write_chart 1.0.0
  s3 -T shop/Chart.yaml "http://$s3_server/held/shop/Chart.yaml"
  expect "$(charts -f flux.yaml --locked)" "$first"
}
