{{- define "name" }}{{ .s | upper | trunc 3 | quote }}{{ end -}}
{{ $d := dict "a" (list 1 2.5 'x') "b" .Values.m }}{{/* a comment */}}
name: {{ include "name" .Values }}
{{- range $i, $v := .Values.l }}{{ if eq $i 1 }}{{ continue }}{{ else if not $v }}{{ break }}{{ end }}
item{{ $i }}: {{ printf "%-5s|%03d" $v $i | toJson }}
{{- end }}
{{- with mergeOverwrite (deepCopy $d) .Values.m }}
map: {{- toYaml . | nindent 2 }}
{{- end }}
text: {{ tpl "{{ add .Values.n 1 }}" . | b64enc | sha256sum | substr 0 8 | quote }}
more: {{ list (regexReplaceAll "l+(o)" .Values.s "${1}") (semverCompare "^1.2" "1.3.0") (now | date "2006-01-02") | toJson }}
toml: {{ toToml $d | fromToml | toPrettyJson | fromJson | keys | sortAlpha | join "," | wrap 4 | squote | len }}
