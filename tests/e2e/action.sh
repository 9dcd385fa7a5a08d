# shellcheck shell=bash disable=SC2034,SC2154
# The scripts of the GitHub Action, in the environment that a runner gives them, against a mock of the forge.

# It serves the packaged release as that of team/tool, and the comments in comments.json. It ends with the test.
start_forge() {
  local port release
  port=$(free_ports 1) release=forge/team/tool/releases/download/v$(apptemplate version | cut -d' ' -f2)
  mkdir -p "$release" runner
  cp "$work"/package/* "$release"
  cp "$root/tests/e2e/forge/api.cgi" forge
  echo '[]' >comments.json
  cat >forge.conf <<END
server.modules = ("mod_setenv", "mod_cgi")
server.bind = "127.0.0.1" server.port = $port server.document-root = "$PWD/forge"
server.stat-cache-engine = "disable"
cgi.assign = (".cgi" => "")
setenv.set-environment = ("COMMENTS" => "$PWD/comments.json", "PATH" => "$PATH")
END
  server_pids=()
  start lighttpd -D -f forge.conf
  trap stop_servers EXIT
  await listens "$port"
  export GITHUB_SERVER_URL=http://127.0.0.1:$port GITHUB_API_URL=http://127.0.0.1:$port/api.cgi GITHUB_REPOSITORY=team/fleet
  export RUNNER_TEMP=$PWD/runner GITHUB_PATH=$PWD/path GITHUB_OUTPUT=$PWD/outputs GITHUB_STEP_SUMMARY=$PWD/summary
}

# step STATUS SCRIPT [VARIABLE=VALUE...]: runs it in the folder `checkout`, with the inputs' defaults. What it prints is left in `log`.
step() {
  local status=0 arch=X64
  [[ $(uname -m) == x86_64 ]] || arch=ARM64
  mkdir -p checkout
  : >outputs
  env -C checkout RUNNER_OS=Linux RUNNER_ARCH=$arch ACTION_REPOSITORY=team/tool RELEASE_URL= SHA256= ARGUMENTS= CHECK_ARGUMENTS= \
    DIFF_ARGUMENTS= NAME=diff PULL_REQUEST=7 REPORT="$PWD/report.md" "${@:3}" "$root/action/$2" >log 2>&1 || status=$?
  expect "$status" "$1" || { cat log && return 1; }
}

# A commit in `checkout`, whose one cluster has a Service with this port.
commit_port() {
  mkdir -p checkout/cluster/flux-system
  {
    echo '{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system},'
    echo "  spec: {interval: 1m, url: '$GITHUB_SERVER_URL/team/fleet', ref: {branch: main}}}"
    echo ---
    echo '{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux-system, namespace: flux-system},'
    echo '  spec: {interval: 1m, prune: true, path: ./cluster, sourceRef: {kind: GitRepository, name: flux-system}}}'
  } >checkout/cluster/flux-system/gotk-sync.yaml
  echo "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: [{port: $1}]}}" >checkout/cluster/web.yaml
  git -C checkout init -q
  git -C checkout add .
  git -C checkout -c user.name=test -c user.email=test@example.com commit -qm "port $1"
}

test_the_action_installs_only_an_archive_with_the_right_checksum() {
  start_forge
  step 0 install
  expect "$("$(cat path)/kubectl-apptemplate" version)" "$(apptemplate version)"
  step 1 install ACTION_REPOSITORY=
  holds 'needs the input release-url' log
  step 1 install ACTION_REPOSITORY=team/other
  holds 'cannot download' log

  cp -r forge/team/tool/releases/download/v* forge/changed
  echo | tee -a forge/changed/*.tar.gz
  step 1 install RELEASE_URL="$GITHUB_SERVER_URL/changed/"
  holds 'the checksum of' log
  step 1 install SHA256="$(sha256sum forge/changed/*.tar.gz | cut -c1-64)"
  expect "$(wc -l <path)" 1
  step 0 install SHA256="$(sha256sum "$work"/package/*.tar.gz | cut -c1-64)"
}

test_the_action_reports_against_the_branch_of_the_pull_request() {
  start_forge
  local pull_request=(PATH="$work:$PATH" GITHUB_BASE_REF=staging)
  commit_port 70
  git -C checkout update-ref refs/remotes/origin/main HEAD
  commit_port 80
  step 1 report "${pull_request[@]}"
  holds 'fetch-depth: 0' log
  holds 'could not be made' summary

  git -C checkout update-ref refs/remotes/origin/staging HEAD
  step 0 report "${pull_request[@]}"
  holds changed=false outputs
  step 0 report "${pull_request[@]}" GITHUB_BASE_REF=
  holds changed=true outputs

  commit_port 90
  step 0 report "${pull_request[@]}"
  holds changed=true outputs
  holds 'port: 80' "$(sed -n 's/^report=//p' outputs)"
  step 0 report "${pull_request[@]}" DIFF_ARGUMENTS=$'--base origin/main\n--ignore Service'
  holds changed=false outputs

  commit_port 99999
  step 1 report "${pull_request[@]}"
  holds '::error file=cluster/web.yaml,line=1' log
  holds 'port: 99999' summary
  holds 'The check failed' summary
  expect "$(git -C checkout status --porcelain)" ''
}

test_the_action_keeps_one_comment_of_its_own() {
  start_forge
  jq -n '[range(150) | {id: ., user: {login: "other", type: "User"}, body: "<!-- kubectl-apptemplate diff -->"}]' >comments.json
  echo first >report.md
  step 0 comment TOKEN=of-workflow
  step 0 comment TOKEN=of-workflow NAME=staging
  step 0 comment TOKEN=of-person
  printf '"second"\\\n' >report.md
  step 0 comment TOKEN=of-workflow
  step 0 comment TOKEN=of-person
  expect "$(jq -r '[.[].body | split("\n")[1] // empty] | join(" ")' comments.json)" '"second"\ first "second"'\\
  expect "$(jq length comments.json)" 153

  step 0 comment TOKEN=read-only
  holds '::warning::' log
  step 1 comment TOKEN=expired
  holds 'answered with 401' log
  lacks expired log runner
}

test_only_the_step_that_comments_gets_the_token() {
  apptemplate render --ytt "$root/action.yml" --as-deployed=false -o json >action.json
  expect "$(jq -c '[.items[0].runs.steps[] | select(tojson | test("token"; "i")) | .name]' action.json)" '["Comment"]'
}

test_the_pre_commit_hook_refuses_a_mistake() {
  start_forge
  local entry
  read -ra entry < <(sed -n 's/^  entry: //p' "$root/.pre-commit-hooks.yaml")
  commit_port 80
  env -C checkout PATH="$work:$PATH" "${entry[@]}"
  sed -i s/80/99999/ checkout/cluster/web.yaml
  if env -C checkout PATH="$work:$PATH" "${entry[@]}" >findings; then return 1; fi
  holds cluster/web.yaml:1 findings
}
