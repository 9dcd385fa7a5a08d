# shellcheck shell=bash disable=SC2016,SC2154
# Each kind of source, with and without a login.

# fetched FETCH [TEMPLATE]: the output on one line. login.yaml holds the Secret `login`, if there is such a file.
fetched() {
  touch login.yaml
  app "$@" | render -f - -f login.yaml >whole || return
  grep -v '^---$\|^#' whole | xargs
}

with_login='secretRef: {name: login}'

test_git_gives_branches_tags_and_commits() {
  local git=(git -C "$work/www/git/refs" -c user.name=test -c user.email=test@example.com) first
  commit refs config/a.yml 'at: first'
  first=$("${git[@]}" rev-parse HEAD)
  commit refs config/a.yml 'at: 1.2'
  "${git[@]}" tag -am note v1.2.0
  "${git[@]}" tag both
  commit refs config/a.yml 'at: ten'
  "${git[@]}" tag v1.10.0
  "${git[@]}" branch both
  commit refs config/a.yml 'at: candidate'
  "${git[@]}" tag v1.11.0-rc.1
  commit refs config/a.yml 'at: main'
  commit refs outside.yml 'at: top'
  at() {
    expect "$(fetched "git: {url: '$web/git/refs', subPath: config, $1}")" "at: $2"
  }
  at 'ref: origin/main' main
  at 'ref: main' main
  at 'ref: v1.2.0' 1.2
  at 'ref: both' 1.2
  at 'ref: origin/both' ten
  at "ref: '$first'" first
  at "ref: '${first:0:9}', depth: 0" first
  at 'refSelection: {semver: {constraints: 1.x}}' ten
  at 'refSelection: {semver: {prereleases: {}}}' candidate
  refused 'did you mean `main`' fetched "git: {url: '$web/git/refs', ref: origin/mian}"
  refused 'has no commit' fetched "git: {url: '$web/git/refs', ref: '${first//?/a}'}"
  refused 'no folder `absent`' fetched "git: {url: '$plain_web/git/refs', ref: main, subPath: absent}"
}

test_a_kustomization_takes_a_base_from_git() {
  commit bases base/a.yaml '{kind: Widget, metadata: {name: tagged}}'
  commit bases base/kustomization.yaml 'resources: [a.yaml]'
  commit bases live/kustomization.yaml '{resources: [../base], namePrefix: live-}'
  git -C "$work/www/git/bases" tag v1
  commit bases base/a.yaml '{kind: Widget, metadata: {name: latest}}'
  mkdir overlay
  echo "resources: ['$web/git/bases//live?ref=v1', '$web/git/bases/base']" >overlay/kustomization.yaml
  expect "$(render -k overlay | grep name: | xargs)" 'name: latest name: live-tagged'
  echo "resources: ['$web/git/bases//absent?ref=v1']" >overlay/kustomization.yaml
  refused 'there is no folder' render -k overlay
}

test_git_logs_in_over_https() {
  commit closed a.yml 'a: 1'
  local source="url: '$web/private/git/closed', ref: main"
  refused '401 Unauthorized' fetched "git: {$source, $with_login}"
  holds 'fetching with your own logins, or with none, because Secret default/login' message
  secret login username=user password=wrong-password >login.yaml
  refused '401 Unauthorized' fetched "git: {$source, $with_login}"
  secret login user=user "password=$password" >login.yaml
  refused 'unknown key `user`' fetched "git: {$source, $with_login}"
  secret login username=user "password=$password" >login.yaml
  expect "$(fetched "git: {$source, $with_login}")" 'a: 1'

  local address=${web/\/\////user:$password@}
  expect "$(fetched "git: {url: '$address/private/git/closed', ref: main}")" 'a: 1'
  refused 'no branch, tag or commit' fetched "git: {url: '$address/private/git/closed', ref: absent}"
  lacks "$password" message home/.cache
  git config --global credential.helper store
  echo "$address" >home/.git-credentials
  expect "$(fetched "git: {$source}")" 'a: 1'
}

test_git_logs_in_over_ssh() {
  commit shell a.yml 'a: 1'
  local source="url: '$ssh_server$work/www/git/shell', ref: main" key
  key=ssh-privatekey=$(cat "$work/client.key")
  mkdir tmp
  export TMPDIR=$PWD/tmp
  secret login "$key" "ssh-knownhosts=$(sed "s| .*| $(cat "$work/client.key.pub")|" "$work/known_hosts")" >login.yaml
  refused 'Host key verification failed' fetched "git: {$source, $with_login}"
  secret login "$key" "ssh-knownhosts=$(cat "$work/known_hosts")" >login.yaml
  expect "$(fetched "git: {$source, $with_login}")" 'a: 1'
  lacks 'PRIVATE KEY' home tmp

  export GIT_SSH_COMMAND="ssh -F none -o IdentityFile=none -o UserKnownHostsFile=$work/known_hosts"
  refused 'Permission denied' fetched "git: {$source}"
  eval "$(ssh-agent -a "$work/ssh-agent")"
  trap 'ssh-agent -k' EXIT
  ssh-add "$work/client.key"
  commit shell a.yml 'a: 2'
  expect "$(fetched "git: {$source}")" 'a: 2'
}

test_git_follows_submodules_and_links_inside() {
  local outer=$work/www/git/outer
  commit inner b.yml 'b: pinned'
  commit outer app/a.yml 'a: 1'
  git -C "$outer" update-index --add --cacheinfo "160000,$(git -C "$work/www/git/inner" rev-parse HEAD),app/lib"
  commit inner b.yml 'b: later'
  ln -s lib/b.yml "$outer/app/c.yml"
  git -C "$outer" add app/c.yml
  commit outer .gitmodules $'[submodule "lib"]\npath = app/lib\nurl = ../inner'
  secret login username=user "password=$password" >login.yaml
  local source="git: {url: '$web/private/git/outer', ref: main, subPath: app, $with_login}"
  expect "$(fetched "$source" 'jinja: {paths: [a.yml, c.yml, lib/b.yml]}')" 'a: 1 b: pinned b: pinned'
  refused 'ytt refuses the symbolic link' fetched "$source"

  commit outer .gitmodules $'[submodule "lib"]\npath = app/lib\nurl = '"$work/www/git/inner"
  refused 'only HTTP and SSH' fetched "git: {url: '$web/git/outer', ref: main}"
  ln -s "$work/ca.key" "$work/www/git/inner/key.yml"
  git -C "$work/www/git/inner" add key.yml
  commit inner b.yml 'b: 3'
  refused 'link that leads outside' fetched "git: {url: '$web/git/inner', ref: main}"
  commit large a.yml 'version https://git-lfs.github.com/spec/v1'
  refused 'Git LFS' fetched "git: {url: '$web/git/large', ref: main}"
}

test_http_gives_files_and_archives() {
  local served=$work/www/downloads
  mkdir -p top/config "$served"
  echo 'a: 1' | tee top/config/a.yml >"$served/one file.yml"
  echo 'b: 2' >top/b.yml
  tar cf "$served/tar" top
  tar czf "$served/tgz" top
  zip -qr packed.zip top
  mv packed.zip "$served/zip"
  for name in tar tgz zip; do
    expect "$(fetched "http: {url: '$web/downloads/$name', subPath: top/config}")" 'a: 1'
  done
  expect "$(fetched "http: {url: '$plain_web/downloads/one%20file.yml'}" "ytt: {paths: ['one file.yml']}")" 'a: 1'
  expect "$(fetched "http: {url: '$web/downloads/tgz', sha256: '$(sha256sum <"$served/tgz" | cut -c-64)'}")" 'b: 2 a: 1'
  refused 'checksum does not match' fetched "http: {url: '$web/downloads/tgz', sha256: '$(sha256sum <top/b.yml | cut -c-64)'}"
  refused '401 Unauthorized' fetched "http: {url: '$web/private/downloads/zip'}"
  secret login username=user "password=$password" >login.yaml
  expect "$(fetched "http: {url: '$web/private/downloads/zip', $with_login}")" 'b: 2 a: 1'
}

test_an_images_layers_are_unpacked_in_order() {
  mkdir -p one/config two/config
  echo 'a: 1' >one/config/a.yml
  echo 'b: 1' | tee one/config/b.yml >one/config/gone.yml
  echo 'b: 2' >two/config/b.yml
  touch two/config/.wh.gone.yml
  push_files layers:1.0.0 one
  push_files layers:1.1.0 two --base "$open_registry/layers:1.0.0"
  expect "$(fetched "image: {url: '$open_registry/layers:1.0.0'}")" 'a: 1 b: 1 b: 1'
  expect "$(fetched "image: {url: '$open_registry/layers', subPath: config, tagSelection: {semver: {}}}")" 'a: 1 b: 2'
  expect "$(fetched "image: {url: '$(crane digest --full-ref "$open_registry/layers:1.1.0")'}")" 'a: 1 b: 2'

  local closed="image: {url: '$basic_registry/layers:1.1.0', $with_login}"
  refused '401 Unauthorized without a login' fetched "$closed"
  secret login username=user "password=$password" >login.yaml
  expect "$(fetched "$closed")" 'a: 1 b: 2'
  kubectl create secret docker-registry login --docker-server "$basic_registry" --docker-username user \
    --docker-password "$password" --dry-run=client -o yaml >login.yaml
  expect "$(fetched "$closed")" 'a: 1 b: 2'
  rm login.yaml
  crane auth login "$basic_registry" -u user -p "$password"
  expect "$(fetched "$closed")" 'a: 1 b: 2'
}

# push_bundle REFERENCE FOLDER [LOCKED IMAGES]
push_bundle() {
  mkdir -p "$2/.imgpkg"
  echo "{apiVersion: imgpkg.carvel.dev/v1alpha1, kind: ImagesLock, images: [${3:-}]}" >"$2/.imgpkg/images.yml"
  push_files "$1" "$2"
  crane mutate "$open_registry/$1" --label dev.carvel.imgpkg.bundle=true
}

test_a_copied_bundle_names_the_copies_of_its_images() {
  mkdir web files
  echo 'image: web' | tee web/a >files/a.yml
  push_files original:1 web
  local digest stages='ytt: {paths: [a.yml]}, kbld: {paths: ["-", .imgpkg/images.yml]}'
  digest=$(crane digest "$open_registry/original:1")
  push_bundle bundle:1.0.0 files "{image: '$open_registry/original@$digest', annotations: {kbld.carvel.dev/id: web}}"
  fetched "imgpkgBundle: {image: '$open_registry/bundle:1.0.0'}" "$stages"
  holds "image: $open_registry/original@$digest" whole

  crane copy "$open_registry/bundle:1.0.0" "$open_registry/copy:1.0.0"
  crane copy "$open_registry/original@$digest" "$open_registry/copy@$digest"
  refused '401 Unauthorized' fetched "imgpkgBundle: {image: '$basic_registry/copy:1.0.0'}" "$stages"
  secret login username=user "password=$password" >login.yaml
  fetched "imgpkgBundle: {image: '$basic_registry/copy', tagSelection: {semver: {}}, $with_login}" "$stages"
  holds "image: $basic_registry/copy@$digest" whole
  refused 'it is a plain image' fetched "imgpkgBundle: {image: '$open_registry/original:1'}"
}

test_a_repository_among_the_files_gives_the_package() {
  mkdir -p content repository/packages
  echo 'from: bundle' >content/a.yml
  push_bundle content:1 content
  echo "{apiVersion: data.packaging.carvel.dev/v1alpha1, kind: Package, metadata: {name: a}, spec: {refName: shop.example.com,
    version: 1.0.0, template: {spec: {fetch: [imgpkgBundle: {image: content}], template: [ytt: {paths: [a.yml]}]}}}}" >repository/packages/a.yml
  push_bundle repository:1 repository \
    "{image: '$basic_registry/content@$(crane digest "$open_registry/content:1")', annotations: {kbld.carvel.dev/id: content}}"
  cat >install.yaml <<END
--- {apiVersion: packaging.carvel.dev/v1alpha1, kind: PackageRepository, metadata: {name: all, namespace: kapp-controller-packaging-global},
  spec: {fetch: {imgpkgBundle: {image: '$open_registry/repository:1'}}}}
--- {apiVersion: packaging.carvel.dev/v1alpha1, kind: PackageInstall, metadata: {name: shop},
  spec: {packageRef: {refName: shop.example.com, versionSelection: {constraints: 1.0.0}}}}
END
  refused '401 Unauthorized' render -f install.yaml
  expect "$(secret shop-fetch-0 username=user "password=$password" | render -f install.yaml -f -)" 'from: bundle'
}

test_charts_come_from_an_index_or_a_registry() {
  for version in 1.0.0+b1 1.2.0 2.0.0 3.0.0-rc.1; do
    publish_chart charts "$version"
  done
  chart() {
    fetched "helmChart: {name: shop, version: '$2', repository: {url: '$1', ${3:-}}}" 'helmTemplate: {}'
  }
  for repository in "$web/charts" "oci://$open_registry/charts"; do
    expect "$(chart "$repository" 1.0.0+b1)" 'chart: 1.0.0+b1'
    expect "$(chart "$repository" '~1.0')" 'chart: 1.0.0+b1'
    expect "$(chart "$repository" '^1')" 'chart: 1.2.0'
    refused 'no version fits `^4`' chart "$repository" '^4'
  done
  expect "$(chart "$web/charts/" '')" 'chart: 2.0.0'
  secret login username=user "password=$password" >login.yaml
  for repository in "$web/private/charts" "oci://$basic_registry/charts"; do
    apptemplate cache clean
    refused '401 Unauthorized' chart "$repository" 2.0.0
    expect "$(chart "$repository" 2.0.0 "$with_login")" 'chart: 2.0.0'
  done
  cp "$work/www/charts/shop-2.0.0.tgz" "$work/www/charts/shop-1.2.0.tgz"
  refused 'checksum does not match' chart "$web/charts" 1.2.0
}

test_progress_shows_on_a_terminal_only() {
  commit shown a.yml 'a: 1'
  app "git: {url: '$plain_web/git/shown', ref: main}" >app.yaml
  TERM=xterm script -qec "stty cols 200; '$work/kubectl-apptemplate' render -f app.yaml" terminal </dev/null
  holds "$plain_web/git/shown" terminal
  expect "$(render -f app.yaml 2>&1)" 'a: 1'
}
