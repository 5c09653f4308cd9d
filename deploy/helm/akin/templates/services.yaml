{{- /* Metrics and health are in neither Service: they need no token, and a Service may be public. */}}
{{- range $kind, $service := .Values.service }}
{{- $grpc := eq $kind "grpc" }}
{{- $secure := $.Values.tls.enabled }}
{{- $defaults := dict }}
{{- if (get $.Values.ingress $kind).host }}
{{- $defaults = dict "traefik.ingress.kubernetes.io/service.serversscheme" (ternary "https" (ternary "h2c" "http" $grpc) $secure) }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "akin.name" $ }}{{ ternary "" "-http" $grpc }}
  labels: {{- include "akin.labels" (list $ "server") | nindent 4 }}
  annotations: {{ merge (dict) $service.annotations $defaults | toJson }}
spec:
  type: {{ $service.type }}
  selector: {{- include "akin.selector" (list $ "server") | nindent 4 }}
  ports:
    - name: {{ $kind }}
      port: {{ ternary 7450 7451 $grpc }}
      targetPort: {{ $kind }}
      appProtocol: {{ ternary "https" (ternary "kubernetes.io/h2c" "http" $grpc) $secure }}
{{- end }}
