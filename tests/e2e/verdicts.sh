# shellcheck shell=bash disable=SC2016,SC2154
# `check` beside a real API server, on the objects of testdata/admission.

# sound_objects: as JSON, each with its `mistakes`. The server then has their namespace, accounts and definition.
sound_objects() {
  local file
  for file in "$root"/testdata/admission/*.yaml; do
    kubectl patch --local --filename "$file" --type merge --patch '{}' --output json
  done | jq '(.metadata.namespace | strings) = "verdicts"' >objects.json
  jq 'select(.kind == "CustomResourceDefinition") | del(.mistakes)' objects.json >definition.json
  jq -n '{apiVersion: "v1", kind: "Namespace", metadata: {name: "verdicts"}},
    {apiVersion: "v1", kind: "ServiceAccount", metadata: {name: ("default", "web"), namespace: "verdicts"}}' >others.json
  kubectl apply -f definition.json -f others.json
  await kubectl get gears
}

# judge_both FILTER: of the objects that jq makes from each sound one, `theirs` and `ours` list those that are refused.
judge_both() {
  local file version status
  rm -rf cases && mkdir cases
  jq -c "$1" objects.json | split --lines 1 --numeric-suffixes --suffix-length 4 --additional-suffix .json - cases/
  kubectl create --dry-run=server --validate=strict -f cases >accepted 2>refusals || true
  grep -v 'AlreadyExists' refusals | { grep -o 'cases/[0-9]*\.json' || true; } | sort -u >theirs
  version=$(kubectl get --raw /version | jq -r .gitVersion)
  for file in cases/*; do
    status=0
    apptemplate check -f "$file" --schemas definition.json --kube-version "$version" --offline >"$file.said" 2>&1 || status=$?
    ((status <= 1))
    ((status == 0)) || echo "$file"
  done >ours
}

test_check_and_the_server_agree_on_the_listed_mistakes() {
  sound_objects
  judge_both 'del(.mistakes)'
  expect "$(cat theirs ours)" ''
  judge_both '.mistakes[] as [$pointer, $value] | del(.mistakes)
    | setpath($pointer | split("/")[1:] | map(tonumber? // gsub("~1"; "/")); $value)'
  expect "$(cat theirs)" "$(printf '%s\n' cases/*.json)"
  expect "$(cat ours)" "$(cat theirs)"
}

# Each field gets one of seven changes, in turn. What we miss is mostly the types in CEL expressions.
test_check_and_the_server_agree_on_seeded_mistakes() {
  sound_objects
  judge_both 'del(.mistakes) as $object
    | [$object | paths | select(.[0] | IN("apiVersion", "kind") | not)] | to_entries[] | .value as $path
    | ((.key + ($object.kind | length)) % 7) as $turn
    | $object | getpath($path) as $old
    | if $turn == 0 then delpaths([$path])
      elif $turn == 1 and ($path[-1] | type) == "string" then delpaths([$path]) | setpath($path[:-1] + [$path[-1] + "x"]; $old)
      elif $turn == 2 then setpath($path; if ($old | type) == "string" then 1 else "1" end)
      else setpath($path; {
        string: ["", "Not_Valid", "a b", "a" * 64], number: [-1, 0, 70000, 1.5], boolean: [true, false, true, false],
        array: [[], [$old[0]?, $old[0]?], [null], {}], object: [{}, null, [], {}]
      }[$old | type][$turn % 4]) end'
  echo "of $(find cases -name '*.json' | wc -l), the server refuses $(wc -l <theirs), and we miss $(comm -23 theirs ours | wc -l)"
  expect "$(comm -13 theirs ours | sed 's/$/.said/' | xargs -r cat)" ''
  (($(wc -l <theirs) > 500 && 100 * $(wc -l <ours) >= 97 * $(wc -l <theirs)))
}
