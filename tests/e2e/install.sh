# shellcheck shell=bash disable=SC2154
# krew installs the archive, and what the plugin prints is applied to the API server.

example=(-f "$root/examples/shop/app.yaml" --source "$root/examples/shop")

test_krew_refuses_an_archive_that_was_changed() {
  cat "$work"/package/*.tar.gz <(echo) >changed.tar.gz
  if kubectl krew install --manifest "$work"/package/apptemplate.yaml --archive changed.tar.gz 2>refusal; then return 1; fi
  grep checksum refusal
}

test_krew_installs_the_archive() {
  kubectl krew install --manifest "$work"/package/apptemplate.yaml --archive "$work"/package/*.tar.gz
  kubectl apptemplate --help | grep 'Usage: kubectl apptemplate'
}

test_the_checksums_and_the_formula_are_those_of_the_archive() {
  (cd "$work/package" && sha256sum --check checksums.txt)
  grep "sha256 \"$(cut -c1-64 "$work/package/checksums.txt")\"" "$work/package/kubectl-apptemplate.rb"
  expect "$(grep -c '^ *url "file://' "$work/package/kubectl-apptemplate.rb")" 1
  if grep '@[A-Z_0-9]*@' "$work"/package/{kubectl-apptemplate.rb,apptemplate.yaml}; then return 1; fi
}

test_each_example_is_rendered_checked_and_compared_outside_the_checkout() {
  local line input count=0
  cp -r "$root/examples" .
  while read -r -u 3 line; do
    case $line in
      '$ cd '*) cd "${line#\$ cd }" || return ;;
      '$ kubectl apptemplate check '*)
        read -ra input <<<"${line#*check } --offline"
        kubectl apptemplate check "${input[@]}"
        kubectl apptemplate render "${input[@]}" >"$HOME/saved.yaml"
        grep -q '^kind:' "$HOME/saved.yaml"
        kubectl apptemplate diff "${input[@]}" --saved "$HOME/saved.yaml"
        count=$((count + 1))
        ;;
    esac
  done 3<examples/README.md
  expect "$count" "$(find "$root/examples" -mindepth 1 -maxdepth 1 -type d | wc -l)"
}

test_the_example_is_applied() {
  kubectl apptemplate render "${example[@]}" | kubectl apply -f -
  expect "$(kubectl get deployment shop -o 'jsonpath={.spec.replicas} {.metadata.labels.team}')" '3 checkout'
  expect "$(kubectl get configmap shop -o 'jsonpath={.data.greeting}')" 'Welcome to shop'
  expect "$(kubectl get secret shop -o 'jsonpath={.data.password}' | base64 -d)" only-an-example
}

test_json_and_the_output_folder_hold_the_same_objects() {
  kubectl apptemplate render "${example[@]}" -o json | kubectl apply -f - >from-json
  expect "$(grep -c unchanged from-json)" 3
  kubectl apptemplate render "${example[@]}" --output-dir rendered
  kubectl apply -R -f rendered >from-folder
  expect "$(grep -c unchanged from-folder)" 3
}

test_a_failed_render_applies_nothing() {
  if kubectl apptemplate render other --chart "$root/examples/shop/chart" --set 'replicas=a: b' | kubectl apply -f -; then
    return 1
  fi
  expect "$(kubectl get configmap other --ignore-not-found)" ''
}

test_the_clusters_own_list_of_apis_is_understood() {
  kubectl api-versions >apis
  kubectl apptemplate render --chart "$root/tests/e2e/chart" --api-versions @apis | kubectl apply -f -
  expect "$(kubectl get configmap apis -o 'jsonpath={.data.aggregation}')" true
}

test_openssl_accepts_the_generated_certificates() {
  kubectl apptemplate render --chart "$root/tests/e2e/chart" --set 'signers={rsa,ecdsa,ed25519}' | kubectl apply -f -
  for signer in rsa ecdsa ed25519; do
    for key in ca.crt tls.crt tls.key; do
      kubectl get secret "$signer" -o "go-template={{index .data \"$key\" | base64decode}}" >"$signer.$key"
    done
    openssl verify -CAfile "$signer.ca.crt" -purpose sslserver -verify_hostname hook.default.svc -verify_ip 10.0.0.7 "$signer.tls.crt"
    expect "$(openssl pkey -in "$signer.tls.key" -pubout)" "$(openssl x509 -in "$signer.tls.crt" -noout -pubkey)"
  done
  kubectl get secret dsa -o 'go-template={{.data.key | base64decode}}' | openssl pkey -check -noout
}

test_kubectl_completes_the_plugins_flags() {
  kubectl apptemplate completion kubectl >kubectl_complete-apptemplate
  chmod +x kubectl_complete-apptemplate
  PATH=$PWD:$PATH kubectl __complete apptemplate render --rec | grep '^--recursive'
}

test_bash_completes_the_flags() {
  # shellcheck source=/dev/null
  source <(kubectl apptemplate completion bash)
  COMP_WORDS=(kubectl-apptemplate render --rec) COMP_CWORD=2
  "$(complete -p kubectl-apptemplate | sed 's/.*-F \([^ ]*\).*/\1/')" kubectl-apptemplate --rec render
  expect "${COMPREPLY[*]}" --recursive
}

test_the_binary_needs_only_the_c_libraries() {
  ldd "$work/kubectl-apptemplate" | awk '{ print $1 }' >needed
  grep libc.so needed
  if grep -vE '^(linux-vdso|libc|libm|libgcc_s|/lib.*/ld-linux.*)\.so' needed; then return 1; fi
}

test_a_full_disk_changes_nothing() {
  mkdir small
  unshare --map-root-user --mount bash -eus -- "${example[@]}" <<'SCRIPT'
mount -t tmpfs -o size=64k none small
kubectl apptemplate render "$@" --output-dir small/out
kubectl apptemplate lock "$@" --lock-file small/lock.yaml
if cat /dev/zero >small/rest; then exit 1; fi
cp -r small before
if kubectl apptemplate render "$@" --set replicas=9 --output-dir small/out 2>refusals; then exit 1; fi
if kubectl apptemplate lock "$@" --lock-file small/lock.yaml 2>>refusals; then exit 1; fi
diff -r before small
SCRIPT
  expect "$(grep -c 'No space left' refusals)" 2
}

test_the_comparison_with_helm_agrees_or_says_what_differs() {
  export APPTEMPLATE=$work/kubectl-apptemplate RUNS=1
  "$root/scripts/compare" helm "$root/examples/flux/charts/web" | grep 'The objects agree'
  cp -r "$root/examples/flux/charts/web" chart
  echo '{kind: Note, metadata: {name: a}, text: {{ randAlpha 9 }}}' >chart/templates/random.yaml
  if "$root/scripts/compare" helm chart >report; then return 1; fi
  grep 'The objects differ' report
}

test_the_scaling_benchmark_renders_each_of_its_shapes() {
  APPTEMPLATE=$work/kubectl-apptemplate RUNS=1 "$root/scripts/scaling" 2 >table
  expect "$(grep -c 'x$' table)" $((8 * $(grep -c '^shape_' "$root/scripts/shapes.sh")))
}
