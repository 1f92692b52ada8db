{{- /* A StatefulSet's name must leave room for a suffix in a label. */ -}}
{{- define "variate.name" -}}
{{- ternary .Release.Name (printf "%s-variate" .Release.Name) (contains "variate" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "variate.selector" -}}
app.kubernetes.io/name: variate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "variate.metadata" -}}
name: {{ include "variate.name" . }}
labels:
  {{- include "variate.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}
