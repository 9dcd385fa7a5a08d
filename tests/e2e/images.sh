# shellcheck shell=bash disable=SC2154
# kbld against real registries. crane gives the right digests.

# pinned IMAGE [KBLD'S FIELDS [CONFIG]]: what the stage makes of that reference. The whole output is left in `whole`.
pinned() {
  mkdir -p source
  printf '%s\n' "image: $1" --- "{apiVersion: kbld.k14s.io/v1alpha1, kind: Config, ${3:-}}" >source/a.yml
  app '' "kbld: {${2:-}}" | render -f - --source source >whole || return
  sed -n 's/^image: //p' whole
}

push_multi_platform_image() {
  mkdir files
  echo "$RANDOM" >files/a
  push_files multi:single files
  for architecture in amd64 arm64; do
    crane mutate "$open_registry/multi:single" --set-platform "linux/$architecture" -t "$open_registry/multi:$architecture"
  done
  crane index append -m "$open_registry/multi:amd64" -m "$open_registry/multi:arm64" -t "$open_registry/multi:1.0.0"
}

test_digests_equal_cranes_with_each_kind_of_login() {
  push_multi_platform_image
  for registry in "$basic_registry" "$token_registry"; do
    refused 'without a login' pinned "$registry/multi:single"
    crane auth login "$registry" -u user -p wrong-password
    refused 'to your own login' pinned "$registry/multi:single"
    lacks wrong-password message
    crane auth login "$registry" -u user -p "$password"
  done
  for registry in "$open_registry" "$basic_registry" "$token_registry"; do
    for tag in single 1.0.0; do
      expect "$(pinned "$registry/multi:$tag")" "$registry/multi@$(crane digest "$basic_registry/multi:$tag")"
    done
  done
  lacks "$password" home/.cache
}

test_a_platform_picks_one_manifest_of_an_index() {
  push_multi_platform_image
  local image=$open_registry/multi:1.0.0 index own
  index=$(crane digest --full-ref "$image") own=$(crane digest --full-ref --platform linux/arm64 "$image")
  pinned "$image" 'platform: linux/arm64'
  diff whole - <<END
---
image: $own
metadata:
  annotations:
    kbld.k14s.io/images: |
      - origins:
        - resolved:
            tag: 1.0.0
            url: $image
        - platformSelected:
            architecture: arm64
            index: $index
            os: linux
        url: $own
END
  expect "$(pinned "$open_registry/multi:amd64" 'platform: linux/arm64')" "$(crane digest --full-ref "$open_registry/multi:amd64")"
  refused 'no manifest for linux/s390x' pinned "$image" 'platform: linux/s390x'
  expect "$(pinned web '' "overrides: [{image: web, newImage: '$open_registry/multi', tagSelection: {semver: {constraints: 1.x}},
    platformSelection: {os: linux, architecture: arm64}}]")" "$own"
}

test_a_credential_helper_gives_the_login() {
  push_multi_platform_image
  mkdir bin home/.docker
  echo "{\"credHelpers\": {\"$basic_registry\": \"test\"}}" >home/.docker/config.json
  printf '#!/bin/sh\ncat >/dev/null; echo %q\n' "{\"Username\": \"user\", \"Secret\": \"$password\"}" >bin/docker-credential-test
  chmod +x bin/*
  refused 'credential helper cannot be started' pinned "$basic_registry/multi:single"
  expect "$(PATH=$PWD/bin:$PATH pinned "$basic_registry/multi:single")" "$basic_registry/multi@$(crane digest "$open_registry/multi:single")"
}

test_an_unknown_authority_and_an_unknown_tag_are_named() {
  refused '404 Not Found' pinned "$open_registry/multi:absent"
  echo "image: $token_registry/multi" >source/a.yml
  app '' 'kbld: {}' >app.yaml
  refused --ca-file apptemplate render -f app.yaml --source source
}
