{{- /* Both are made once, and like the data they outlast the release. */}}
{{- if not .Values.tokens.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "akin.tokensSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "akin.tokensSecret" . }}
  labels: {{- include "akin.labels" (list . "server") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- range list "admin-token" "worker-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
{{- $names := include "akin.certificateNames" . }}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (include "akin.tlsSecret" .) }}
{{- $data := $secret.data | default dict }}
{{- if ne $names (dig "metadata" "annotations" "akin/names" "" $secret) }}
{{- /* New names get a new certificate from the same authority, which callers trust already. */}}
{{- $authority := "" }}
{{- if hasKey $data "ca.key" }}
{{- $authority = buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
{{- else }}
{{- $authority = genCA (printf "%s authority" (include "akin.name" .)) 3650 }}
{{- end }}
{{- $leaf := genSignedCert (include "akin.name" .) (list "127.0.0.1") (splitList "," $names | concat) 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "ca.key" (b64enc $authority.Key) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "akin.tlsSecret" . }}
  labels: {{- include "akin.labels" (list . "server") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    akin/names: {{ quote $names }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
