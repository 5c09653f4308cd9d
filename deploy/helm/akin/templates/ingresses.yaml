{{- $page := include "akin.pagePath" . }}
{{- if and .Values.ingress.http.host (eq .Values.ingress.http.host .Values.ingress.grpc.host) (not $page) }}
{{- fail "gRPC takes the root of its host. Give the page another ingress.http.host, or a path such as /akin." }}
{{- end }}
{{- /* There are two, since the protocol of the backend is an annotation. */}}
{{- range $kind := list "grpc" "http" }}
{{- $ingress := get $.Values.ingress $kind }}
{{- if $ingress.host }}
{{- $grpc := eq $kind "grpc" }}
{{- /* Uploads are large, and watches are long and quiet. */}}
{{- $defaults := dict
      "nginx.ingress.kubernetes.io/backend-protocol" (print (upper $kind) (ternary "S" "" $.Values.tls.enabled))
      "nginx.ingress.kubernetes.io/proxy-body-size" "0"
      "nginx.ingress.kubernetes.io/proxy-buffering" "off"
      "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
      "nginx.ingress.kubernetes.io/proxy-read-timeout" "3600"
      "nginx.ingress.kubernetes.io/proxy-send-timeout" "3600"
      "traefik.ingress.kubernetes.io/router.tls" "true" }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "akin.name" $ }}-{{ $kind }}
  labels: {{- include "akin.labels" (list $ "server") | nindent 4 }}
  annotations: {{- merge (dict) $ingress.annotations $defaults | toYaml | nindent 4 }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ required "An Ingress needs ingress.tlsSecret, so that tokens are not sent in clear." $.Values.ingress.tlsSecret | quote }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: {{ ternary "/" ($page | default "/") $grpc }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "akin.name" $ }}{{ ternary "" "-http" $grpc }}
                port: {name: {{ $kind }}}
{{- end }}
{{- end }}
