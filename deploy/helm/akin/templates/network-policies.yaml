{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "akin.name" . }}
  labels: {{- include "akin.labels" (list . "server") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "akin.selector" (list . "server") | nindent 6 }}
  policyTypes: [Ingress, Egress] # The server calls nobody.
  ingress:
    - ports: [{port: 7450}]
      from:
        {{- range list "backup" "worker" "mpi" }}
        - podSelector:
            matchLabels: {{- include "akin.selector" (list $ .) | nindent 14 }}
        {{- end }}
    {{- /* A rule with no peers would let everybody in. */}}
    {{- with .Values.networkPolicy.from }}
    - ports: [{port: 7450}, {port: 7451}]
      from: {{ toJson . }}
    {{- end }}
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports: [{port: 7452}]
      from: {{ toJson . }}
    {{- end }}
{{- range list "backup" "worker" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "akin.name" $ }}-{{ . }}
  labels: {{- include "akin.labels" (list $ .) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "akin.selector" (list $ .) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 7450}]
      to:
        - podSelector:
            matchLabels: {{- include "akin.selector" (list $ "server") | nindent 14 }}
{{- end }}
{{- end }}
