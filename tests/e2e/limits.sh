# shellcheck shell=bash disable=SC2154,SC2016
# Past each limit comes a refusal, before the caps on memory and time are reached.

# The words of the message, and then the arguments.
capped() {
  local status=0
  # The allocator reserves more address space than it fills, so the cap is twice the default limit.
  (ulimit -v $((8 << 20)) && exec timeout 60 "$work/kubectl-apptemplate" render --offline "${@:2}") >out 2>message || status=$?
  head -c 2000 message
  expect "$status $(wc -c <out)" '1 0'
  grep -q -- "$1" message
}

template() {
  mkdir -p chart/templates
  echo '{apiVersion: v2, name: a, version: 1.0.0}' >chart/Chart.yaml
  echo "$2" >chart/templates/t.yaml
  capped "$1" --chart chart
}

program() {
  echo "$3" >"$1"
  echo "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: a}, spec: {template: [$4]}}" >app.yaml
  capped "$2" -f app.yaml --source .
}

test_limits_of_templates() {
  template '10000000' '{{ until 1000000000 }}'
  template '256 MiB' '{{ repeat 1000000000 "ab" }}'
  template '256 MiB' '{{ $s := "a" }}{{ range until 64 }}{{ $s = print $s $s }}{{ end }}'
  template '256 MiB' '{{ $s := repeat 1000000 "a" }}{{ range until 100000 }}{{ $s }}{{ end }}'
  template '10000000' '{{ $l := list 1 }}{{ range until 64 }}{{ $l = concat $l $l }}{{ end }}'
  template '256 MiB' '{{ $v := list }}{{ range until 60 }}{{ $v = list $v $v }}{{ end }}{{ toYaml $v }}'
  template 'deep' '{{ define "r" }}{{ include "r" . }}{{ end }}{{ include "r" . }}'
  template 'deep' "$(printf '{{ if 1 }}%.0s' {1..20000})"
}

test_limits_of_yaml() {
  { echo 'a0: &a0 [x, x]' && for n in {1..40}; do echo "a$n: &a$n [*a$((n - 1)), *a$((n - 1))]"; done; } >bomb.yaml
  capped 'aliases' -f bomb.yaml
  printf '[%.0s' {1..100000} >deep.yaml
  capped 'deep' -f deep.yaml
  truncate -s 20G huge.yaml
  capped '256 MiB' -f huge.yaml
}

test_limits_of_archives() {
  mkdir a
  echo '{apiVersion: v2, name: a, version: 1.0.0}' >a/Chart.yaml
  truncate -s 200M a/zeros
  tar -czf a.tgz a
  capped '100 MiB' --chart a.tgz
}

test_limits_of_other_languages() {
  program t.yml 'deep' $'#@ def f():\n#@   return f()\n#@ end\na: #@ f()' 'ytt: {paths: [t.yml]}'
  program t.yml '10000000' 'a: #@ list(range(1000000000))' 'ytt: {paths: [t.yml]}'
  program t.yml '256 MiB' 'a: #@ "ab" * 1000000000' 'ytt: {paths: [t.yml]}'
  program t.cue '10000000' $'import "list"\na: list.Range(0, 1e9, 1)' 'cue: {paths: [t.cue]}'
  program t.cue '256 MiB' $'import "strings"\na: strings.Repeat("ab", 1000000000)' 'cue: {paths: [t.cue]}'
  program t.jsonnet 'deep' 'local f(n) = f(n + 1) + 1; f(0)' 'jsonnet: {path: t.jsonnet}'
  program t.j2 'steps' '{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}' 'jinja: {paths: [t.j2]}'
}

test_limits_of_memory_and_stack() {
  program t.jsonnet 'stage 1 (jsonnet)' 'std.length(std.range(1, 1500000000))' 'jsonnet: {path: t.jsonnet}'
  program t.j2 'stage 1 (jinja)' '{{ "{:50000000000}".format(0) }}' 'jinja: {paths: [t.j2]}'
  program t.j2 'stage 1 (jinja)' '{% set ns = namespace() %}{% set ns.me = ns %}{{ ns | string }}' 'jinja: {paths: [t.j2]}'
  template '4 GiB of memory' '{{ $l := list }}{{ range until 200 }}{{ $l = append $l (repeat 50000000 "x") }}{{ end }}'
}
