{{/* Short enough for every suffix, since a CronJob's name may have only 52 characters. */}}
{{- define "akin.name" -}}
{{- $name := ternary .Release.Name (printf "%s-akin" .Release.Name) (contains "akin" .Release.Name) -}}
{{- if gt (len $name) 45 }}{{ trunc 36 $name }}-{{ sha256sum $name | trunc 8 }}{{ else }}{{ $name }}{{ end -}}
{{- end }}

{{- define "akin.host" }}{{ include "akin.name" . }}.{{ .Release.Namespace }}.svc{{ end }}
{{- define "akin.tokensSecret" }}{{ .Values.tokens.existingSecret | default (printf "%s-tokens" (include "akin.name" .)) }}{{ end }}
{{- define "akin.tlsSecret" }}{{ .Values.tls.existingSecret | default (printf "%s-tls" (include "akin.name" .)) }}{{ end }}
{{- define "akin.backupClaim" }}{{ .Values.backup.storage.existingClaim | default (printf "%s-backups" (include "akin.name" .)) }}{{ end }}
{{- define "akin.pagePath" }}{{ trimSuffix "/" .Values.ingress.http.path }}{{ end }}
{{- define "akin.tag" }}{{ .Values.image.tag | default .Chart.AppVersion }}{{ end }}

{{- define "akin.image" -}}
{{ required "Set image.repository to where you have pushed the image." .Values.image.repository }}:{{ include "akin.tag" . }}
{{- end }}

{{/* These two take (list $ COMPONENT). */}}
{{- define "akin.selector" -}}
app.kubernetes.io/name: akin
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "akin.labels" -}}
{{ include "akin.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* What every pod has. With akin.container, it meets the "restricted" Pod Security level. */}}
{{- define "akin.pod" -}}
automountServiceAccountToken: false
# A Service named akin would otherwise set AKIN_* variables, which the programs read as flags.
enableServiceLinks: false
securityContext:
  {{- /* With the default policy, each mount would open all data files to the group. */}}
  {{- $defaults := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") "fsGroupChangePolicy" "OnRootMismatch" }}
  {{- merge (dict) .Values.podSecurityContext $defaults | toYaml | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "akin.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes .Values.server or .Values.workers. */}}
{{- define "akin.placement" -}}
nodeSelector: {{ toJson .nodeSelector }}
tolerations: {{ toJson .tolerations }}
affinity: {{ toJson .affinity }}
{{- end }}

{{/* Takes a `storage` value. */}}
{{- define "akin.claim" -}}
accessModes: [ReadWriteOnce]
resources:
  requests: {storage: {{ quote .size }}}
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}

{{/* How backups and workers reach the server, with the files of akin.clientVolume in /etc/akin. */}}
{{- define "akin.clientArgs" -}}
- --server={{ include "akin.host" . }}:7450
- --token-file=/etc/akin/token
{{- if .Values.tls.enabled }}
- --tls-ca=/etc/akin/ca.crt
{{- end }}
{{- if .Values.tls.clientCaSecret }}
- --tls-cert=/etc/akin/tls.crt
- --tls-key=/etc/akin/tls.key
{{- end }}
{{- end }}

{{/* Takes (list $ TOKEN_KEY). A client gets its own token alone, and never the server's key. */}}
{{- define "akin.clientVolume" -}}
{{- $root := first . -}}
- name: credentials
  projected:
    defaultMode: 288 # 0440
    sources:
      - secret:
          name: {{ include "akin.tokensSecret" $root | quote }}
          items: [{key: {{ last . }}, path: token}]
      {{- if $root.Values.tls.enabled }}
      - secret:
          name: {{ include "akin.tlsSecret" $root | quote }}
          items: [{key: ca.crt, path: ca.crt}]
      {{- end }}
      {{- if $root.Values.tls.clientCaSecret }}
      - secret:
          name: {{ required "With mutual TLS, backups and workers need tls.clientSecret." $root.Values.tls.clientSecret | quote }}
          items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
      {{- end }}
{{- end }}

{{- define "akin.certificateNames" -}}
{{- $names := concat (list "localhost") .Values.tls.extraNames }}
{{- range $service := list (include "akin.name" .) (printf "%s-http" (include "akin.name" .)) }}
{{- range list "" (printf ".%s" $.Release.Namespace) (printf ".%s.svc" $.Release.Namespace) (printf ".%s.svc.cluster.local" $.Release.Namespace) }}
{{- $names = append $names (print $service .) }}
{{- end }}
{{- end }}
{{- join "," $names }}
{{- end }}
