# shellcheck shell=bash disable=SC2016,SC2154
# The lock file and the cache, with an App that has every kind of source. These tests run last: one stops the servers.

# publish_everything NAME VERSION: moves each branch, tag and range that the App of that name follows.
publish_everything() {
  mkdir -p files
  echo "{kind: Content, version: $2, image: '$open_registry/$1:latest'}" >files/a.yml
  commit "$1" a.yml "git: $2"
  push_files "$1:latest" files
  push_bundle "$1-bundle:$2" files
  publish_chart "$1" "$2"
  echo "http: $2" >"$work/www/$1/a.yml"
  app "git: {url: '$web/git/$1', ref: origin/main}, image: {url: '$open_registry/$1'},
    imgpkgBundle: {image: '$open_registry/$1-bundle', tagSelection: {semver: {}}},
    {helmChart: {name: shop, version: '>=1', repository: {url: '$web/$1'}}, path: chart},
    {helmChart: {name: shop, version: '>=1', repository: {url: 'oci://$open_registry/$1'}}, path: oci}, ${3:-}" \
    'helmTemplate: {path: chart}, ytt: {paths: ["-", "0", "1/a.yml", "2/a.yml", oci/Chart.yaml]}, kbld: {}' >app.yaml
}

test_eight_renders_share_an_empty_cache() {
  publish_everything shared 1.0.0
  APPTEMPLATE_CACHE=$PWD/other render -f app.yaml >expected
  local renders=()
  for number in {1..8}; do
    render -f app.yaml >"output-$number" 2>&1 &
    renders+=($!)
  done
  for number in {1..8}; do
    wait "${renders[number - 1]}"
    cmp expected "output-$number"
  done
  render -f app.yaml --offline | cmp expected -
}

test_a_damaged_entry_is_fetched_again() {
  publish_everything damaged 1.0.0
  render -f app.yaml >expected
  expect "$(apptemplate cache dir)" "$HOME/.cache/kubectl-apptemplate"
  expect "$(apptemplate cache size)" "$(cat "$HOME"/.cache/kubectl-apptemplate/*/* | wc -c)"
  for entry in "$HOME"/.cache/kubectl-apptemplate/*/*; do
    printf damage | dd of="$entry" bs=1 seek=40 conv=notrunc status=none
  done
  refused 'not in the cache' render -f app.yaml --offline
  render -f app.yaml | cmp expected -
  render -f app.yaml --offline | cmp expected -
  apptemplate cache clean
  expect "$(apptemplate cache size)" 0
}

test_a_locked_render_outlasts_changes_and_the_servers() {
  local file="http: {url: '$web/moving/a.yml'}"
  publish_everything moving 1.0.0 "$file"
  render -f app.yaml >expected
  apptemplate lock -f app.yaml --ca-file "$work/ca.crt"
  holds "digest: $(git -C "$work/www/git/moving" rev-parse HEAD)" apptemplate.lock.yaml
  holds "digest: $(crane digest "$open_registry/moving")" apptemplate.lock.yaml

  publish_everything moving 2.0.0 "$file"
  render -f app.yaml >moved
  lacks 1.0.0 moved
  render -f app.yaml --locked | cmp expected -
  # A server keeps old commits and digests, but not a file that was overwritten.
  apptemplate cache clean
  refused 'checksum does not match' render -f app.yaml --locked
  echo 'http: 1.0.0' >"$work/www/moving/a.yml"
  render -f app.yaml --locked | cmp expected -
  sed 's|origin/main|main|' app.yaml >changed.yaml
  refused 'does not pin it at `main`' render -f changed.yaml --locked

  stop_servers
  refused 'unreachable' render -f app.yaml
  render -f app.yaml --locked --offline | cmp expected -
}
