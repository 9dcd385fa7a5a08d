# shellcheck shell=bash disable=SC2154
# Files that the real sops encrypts here, with keys from age-keygen and gpg.

# new_age_key NAME: writes NAME.key, and prints its recipient.
new_age_key() {
  age-keygen -o "$1.key" 2>/dev/null
  age-keygen -y "$1.key"
}

# new_pgp_key NAME ALGORITHM: writes NAME.asc, and prints its fingerprint.
new_pgp_key() {
  local gpg=(gpg --batch --quiet --pinentry-mode loopback --passphrase '')
  "${gpg[@]}" --quick-generate-key "$1@example.com" "$2" default never
  "${gpg[@]}" --armor --export-secret-keys "$1@example.com" >"$1.asc"
  gpg --with-colons -k "$1@example.com" | awk -F: '$1 == "fpr" {print $10; exit}'
}

# plaintext FILE METHOD [FLAGS]: the bytes that the stage makes of the file, as a later stage sees them.
plaintext() {
  local name=x.${1##*.}
  rm -rf source
  mkdir source
  cp "$1" "source/x.sops.${1##*.}"
  printf '%s\n' '#@ load("@ytt:data", "data")' '#@ load("@ytt:base64", "base64")' \
    "--- #@ base64.encode(data.read(\"$name\"))" >source/show.yml
  app '' "sops: {$2: {privateKeysSecretRef: {name: keys}}, paths: [x.sops.${1##*.}]}, ytt: {fileMarks: ['$name:type=data']}" |
    render -f - --source source --offline "${@:3}" | base64 -d
}

# agrees_with_sops FILE [SOPS'S FLAGS], with a new age key.
agrees_with_sops() {
  [[ -f own.key ]] || new_age_key own >/dev/null
  sops encrypt --age "$(age-keygen -y own.key)" "${@:2}" "$1" >"sealed-$1"
  secret keys "any=$(cat own.key)" >keys.yaml
  plaintext "sealed-$1" age -f keys.yaml >ours
  SOPS_AGE_KEY_FILE=own.key sops decrypt "sealed-$1" | diff ours -
}

test_every_format_gives_what_sops_gives() {
  cp "$root"/testdata/sops/* .
  head -c 300 /dev/urandom >sample.bin
  for file in sample.{yaml,json,env,ini,bin}; do
    agrees_with_sops "$file"
  done
}

test_every_selector_gives_what_sops_gives() {
  cp "$root"/testdata/sops/* .
  for option in --encrypted-suffix=word --unencrypted-suffix=s '--encrypted-regex=^(db|password)$' --unencrypted-regex=o; do
    for file in sample.{yaml,json,env,ini}; do
      agrees_with_sops "$file" "$option"
    done
  done
  for option in encrypted_comment_regex unencrypted_comment_regex encrypted_regex; do
    for only in true false; do
      echo "creation_rules: [{$option: 'marked|^db$', mac_only_encrypted: $only}]" >.sops.yaml
      agrees_with_sops sample.yaml
      agrees_with_sops sample.env
      holds "$option" sealed-sample.yaml
    done
  done
}

test_pgp_keys_of_both_kinds_open_a_file() {
  # The agent's socket needs a short path.
  export GNUPGHOME=$work/gpg
  mkdir -m 700 "$GNUPGHOME"
  trap 'gpgconf --kill all' EXIT
  local rsa curve
  rsa=$(new_pgp_key rsa rsa3072) curve=$(new_pgp_key curve future-default)
  gpg --batch --quiet --pinentry-mode loopback --passphrase '' --quick-add-key "$rsa" rsa3072 encr
  gpg --armor --export-secret-keys "$rsa" >rsa.asc
  echo 'password: opened' >plain.yaml
  secret keys "both=$(cat rsa.asc curve.asc)" >keys.yaml
  for fingerprint in "$rsa" "$curve"; do
    sops encrypt --pgp "$fingerprint" plain.yaml >sealed.yaml
    expect "$(plaintext sealed.yaml pgp -f keys.yaml)" "$(sops decrypt sealed.yaml)"
  done
  expect "$(GNUPGHOME=none plaintext sealed.yaml pgp --pgp-key curve.asc 2>message)" 'password: opened'
  holds 'your own keys (curve.asc)' message
  GNUPGHOME=none refused "pgp $curve" plaintext sealed.yaml pgp --pgp-key rsa.asc
}

test_key_groups_need_their_threshold() {
  local a b c other
  a=$(new_age_key a) b=$(new_age_key b) c=$(new_age_key c) other=$(new_age_key other)
  echo "creation_rules: [{shamir_threshold: 2, key_groups: [{age: [$other, $a]}, {age: [$b]}, {age: [$c]}]}]" >.sops.yaml
  echo 'password: opened' >plain.yaml
  echo 'PASSWORD=opened' >plain.env
  for file in plain.{yaml,env}; do
    sops encrypt "$file" >"sealed-$file"
    for pair in 'a b' 'c a' 'b c'; do
      secret keys "one=$(cat "${pair% *}.key")" "two=$(cat "${pair#* }.key")" >keys.yaml
      expect "$(plaintext "sealed-$file" age -f keys.yaml)" "$(cat "$file")"
    done
  done
  secret keys "one=$(cat a.key other.key)" >keys.yaml
  refused 'keys of 2 key groups' plaintext sealed-plain.yaml age -f keys.yaml
  holds "key group 2 was encrypted for age $b" message
}

test_a_file_that_was_tampered_with_is_refused() {
  local recipient
  recipient=$(new_age_key own)
  new_age_key other >/dev/null
  printf '%s\n' 'user: shop' 'password: hunter2' 'size_unencrypted: 3' >plain.yaml
  sops encrypt --age "$recipient" plain.yaml >sealed.yaml
  secret keys "any=$(cat own.key)" >keys.yaml
  edited() {
    sed "$2" sealed.yaml >edited.yaml
    refused "$1" plaintext edited.yaml age -f keys.yaml
    holds source/x.sops.yaml message
  }
  edited 'its MAC does not match' 's/size_unencrypted: 3/size_unencrypted: 4/'
  holds "encrypted for age $recipient" message
  edited 'its MAC does not match' '/^user:/d'
  edited 'was changed or moved' 's/^user:/name:/'
  edited 'should be encrypted' 's/^password:.*/password: hunter3/'
  edited 'cut off' '/lastmodified/,/version/d'
  edited 'cut off' '/^sops:/,/version/d'
  edited 'only a cloud service' 's/ age:/ kms:/; s/recipient: .*/arn: some-key/'
  holds 'kms some-key' message
  secret keys "any=$(cat other.key)" >keys.yaml
  refused 'no key in Secret default/keys[any] fits' plaintext sealed.yaml age -f keys.yaml
  holds "$recipient" message
}

test_the_users_own_keys_serve_without_the_secret() {
  echo 'password: opened' | sops encrypt --age "$(new_age_key own)" --filename-override x.yaml >sealed.yaml
  refused 'you have no key of your own' plaintext sealed.yaml age
  expect "$(SOPS_AGE_KEY=$(cat own.key) plaintext sealed.yaml age 2>message)" 'password: opened'
  holds 'your own keys (SOPS_AGE_KEY), because Secret default/keys' message
  expect "$(SOPS_AGE_KEY_FILE=own.key plaintext sealed.yaml age)" 'password: opened'
  install -D own.key home/.config/sops/age/keys.txt
  sed 's/$/\r/' sealed.yaml | iconv -t UTF-16 >saved-on-windows.yaml
  expect "$(plaintext saved-on-windows.yaml age)" 'password: opened'
}

test_an_encrypted_secret_among_the_files_is_decrypted() {
  local recipient
  recipient=$(new_age_key own)
  mkdir source
  printf '%s\n' '#@ load("@ytt:data", "data")' '--- #@ data.values' >source/show.yml
  app '' 'sops: {age: {privateKeysSecretRef: {name: keys}}}, ytt: {valuesFrom: [secretRef: {name: values}]}' >app.yaml
  secret keys "any=$(cat own.key)" >keys.yaml
  for regex in '^data$' .; do
    secret values 'a.yml=password: opened' |
      sops encrypt --age "$recipient" --encrypted-regex "$regex" --filename-override x.yaml >values.yaml
    expect "$({ cat app.yaml keys.yaml && echo --- && cat values.yaml; } | render -f - --source source)" 'password: opened'
    expect "$(SOPS_AGE_KEY_FILE=own.key render -f app.yaml -f values.yaml --source source)" 'password: opened'
    refused "$recipient" render -f app.yaml -f values.yaml --source source
  done
  # One that nothing uses needs no key.
  expect "$(app 'inline: {paths: {a.yml: "a: 1"}}' | render -f - -f values.yaml)" 'a: 1'
}

test_documents_of_the_stage_before_are_decrypted() {
  mkdir source
  echo 'kind: Plain' >source/a.yml
  printf '%s\n' 'kind: First' 'data: one' --- 'kind: Second' 'data: [two]' |
    sops encrypt --age "$(new_age_key own)" --encrypted-regex data --filename-override x.yaml >source/b.yml
  app '' 'ytt: {}, sops: {age: {}, paths: ["-"]}' | SOPS_AGE_KEY_FILE=own.key render -f - --source source >output
  printf '%s\n' 'kind: Plain' --- 'kind: First' 'data: one' --- 'kind: Second' 'data:' '    - two' | diff output -
}

test_plaintext_and_keys_reach_no_disk_and_no_message() {
  local word=never-to-be-seen
  printf '%s\n' "password: $word" 'pin: xq7' | sops encrypt --age "$(new_age_key own)" --filename-override x.yaml >sealed
  commit sealed values.sops.yml "$(cat sealed)"
  commit sealed good.yml $'#@ load("@ytt:data", "data")\n--- #@ data.values.password'
  commit sealed fails.yml $'#@ load("@ytt:data", "data")\n--- #@ fail("bad: " + data.values.password)'
  commit sealed schema.yml $'#@data/values-schema\n---\npassword: ""\npin: 0'
  mkdir tmp
  export TMPDIR=$PWD/tmp SOPS_AGE_KEY_FILE=$PWD/own.key
  chain() {
    app "git: {url: '$web/git/sealed', ref: main}" "sops: {age: {}}, ytt: {paths: [$1], valuesFrom: [path: values.yml]}" | render -f -
  }
  expect "$(chain good.yml 2>good.log)" "$word"
  refused 'bad: ***' chain fails.yml
  mv message fails.log
  refused 'pin: ***' chain schema.yml
  holds 'password: ENC[' <(cat home/.cache/kubectl-apptemplate/*/*)
  lacks "$word" home tmp ./*.log message
  lacks xq7 ./*.log message
  lacks "$(grep AGE-SECRET own.key)" home tmp ./*.log message
}

# sealed_for SOPS'S FLAGS: writes two encrypted objects into sealed/.
sealed_for() {
  mkdir -p sealed
  for name in a b; do
    printf '%s\n' 'apiVersion: v1' 'kind: ConfigMap' "metadata: {name: $name}" 'data: {word: opened}' |
      sops encrypt "$@" --encrypted-regex '^data$' --filename-override x.yaml >"sealed/$name.yaml"
  done
}

unseal() {
  render -f sealed --recursive --offline "$@"
}

# on_terminal COMMAND ANSWER...: types each answer once it is asked for, and leaves what was shown in `screen`.
on_terminal() {
  local asked=0
  : >screen
  # shellcheck disable=SC2094
  for answer in "${@:2}"; do
    asked=$((asked + 1))
    for _ in {1..600}; do
      (($(grep -oi 'passphrase[^:]*:' screen | wc -l) >= asked)) && break
      sleep 0.1
    done
    sleep 0.5
    echo "$answer"
  done | script -qec "$1" /dev/null >screen
}

test_ssh_keys_open_a_file() {
  mkdir home/.ssh
  for kind in ed25519 rsa; do
    ssh-keygen -qt "$kind" -N '' -f "$kind"
    sealed_for --age "$(cat "$kind.pub")"
    refused "age ssh-$kind" unseal
    holds opened <(SOPS_AGE_SSH_PRIVATE_KEY_FILE=$kind unseal)
    holds opened <(SOPS_AGE_SSH_PRIVATE_KEY_CMD="cat $kind" unseal)
    cp "$kind" "home/.ssh/id_$kind"
    holds opened <(unseal)
  done
}

test_a_key_command_runs_once_and_only_if_needed() {
  local recipient
  recipient=$(new_age_key own)
  sealed_for --age "$recipient"
  export SOPS_AGE_KEY_CMD='sh -c "printenv SOPS_AGE_RECIPIENT >>asked; cat own.key"'
  holds opened <(SOPS_AGE_KEY_FILE=own.key unseal)
  unseal --placeholder-secrets >/dev/null
  [[ ! -e asked ]]
  holds opened <(unseal)
  expect "$(cat asked)" "$recipient"
  SOPS_AGE_KEY_CMD='sh -c "echo the vault is locked >&2; exit 3"' refused 'the vault is locked' unseal
  sed -i 's/recipient: .*/recipient: age1; touch x/' sealed/*
  refused 'malformed recipient' unseal
  expect "$(cat asked)" "$recipient"
}

test_only_the_users_own_keys_name_an_age_plugin() {
  local identity=AGE-PLUGIN-MOCK-1QQQQQQQQG24CW7 recipient=age1mock1qqqqqqqqn0d0e8
  install -D "$root/tests/e2e/age-plugin-mock" bin/age-plugin-mock
  export MOCK_LOG=$PWD/runs
  PATH=$PWD/bin:$PATH sealed_for --age "$recipient"
  SOPS_AGE_KEY=$identity refused "age-plugin-mock\` is not on the PATH" unseal
  PATH=$PWD/bin:$PATH
  holds opened <(SOPS_AGE_KEY=$identity unseal)
  rm runs
  secret keys "any=$identity" >keys.yaml
  refused 'names an age plugin' plaintext sealed/a.yaml age -f keys.yaml
  [[ ! -e runs ]]
}

test_a_passphrase_is_asked_for_once_and_only_on_a_terminal() {
  local command="$work/kubectl-apptemplate render -f sealed --recursive --offline >output"
  opens_with_passphrase() {
    on_terminal "$1" sesame
    expect "$(grep -c opened output) $(grep -c 'Passphrase for' screen)" '2 1'
    lacks sesame screen
    refused 'only on a terminal' bash -c "$1"
    if on_terminal "$1" other; then false; fi
    holds 'the passphrase does not open' screen
  }
  ssh-keygen -qt ed25519 -a 1 -N sesame -f ssh
  sealed_for --age "$(cat ssh.pub)"
  opens_with_passphrase "SOPS_AGE_SSH_PRIVATE_KEY_FILE=ssh $command"

  sealed_for --age "$(new_age_key own)"
  on_terminal 'age -p -o own.age own.key' sesame sesame
  opens_with_passphrase "SOPS_AGE_KEY_FILE=own.age $command"

  local gpg=(gpg --homedir "$work/locked" --batch --quiet --pinentry-mode loopback --passphrase sesame)
  mkdir -m 700 "$work/locked"
  trap 'gpgconf --homedir "$work/locked" --kill all' EXIT
  "${gpg[@]}" --quick-generate-key locked@example.com future-default default never
  "${gpg[@]}" --armor --export-secret-keys >locked.asc
  GNUPGHOME=$work/locked sealed_for --pgp "$("${gpg[@]}" --with-colons -k | awk -F: '$1 == "fpr" {print $10; exit}')"
  opens_with_passphrase "$command --pgp-key locked.asc"
}

test_gpgs_agent_opens_a_file() {
  export GNUPGHOME=$work/agent
  mkdir -m 700 "$GNUPGHOME"
  trap 'gpgconf --kill all' EXIT
  local fingerprint
  fingerprint=$(new_pgp_key own future-default)
  sealed_for --pgp "$fingerprint"
  holds opened <(unseal 2>message)
  holds "gpg's keyring" message
  gpg --batch --yes --delete-secret-keys "$fingerprint"
  refused 'gpg has failed' unseal
}
