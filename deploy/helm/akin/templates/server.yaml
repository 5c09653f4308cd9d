{{- if and .Values.tls.clientCaSecret (not .Values.tls.enabled) }}
{{- fail "tls.clientCaSecret needs tls.enabled." }}
{{- end }}
{{- if and (eq (int .Values.server.jobs) 0) (not .Values.workers.enabled) }}
{{- fail "With server.jobs at 0, nothing would run jobs. Set workers.enabled." }}
{{- end }}
{{- $host := .Values.server.listenHost }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "akin.name" . }}
  labels: {{- include "akin.labels" (list . "server") | nindent 4 }}
spec:
  replicas: 1 # One server owns a data directory.
  serviceName: {{ include "akin.name" . }}
  # Otherwise an upgrade, such as a restore, would wait for the broken pod that it is meant to replace.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "akin.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "akin.labels" (list . "server") | fromYaml) .Values.server.podLabels | toYaml | nindent 8 }}
      {{- /* New names restart the server with its new certificate. */}}
      {{- $annotations := dict "prometheus.io/scrape" "true" "prometheus.io/port" "7452" "akin/names" (include "akin.certificateNames" . | sha256sum) }}
      annotations: {{- merge (dict) .Values.server.podAnnotations $annotations | toYaml | nindent 8 }}
    spec:
      {{- include "akin.pod" . | nindent 6 }}
      {{- include "akin.placement" .Values.server | nindent 6 }}
      {{- with .Values.backup.restore }}
      initContainers:
        - name: restore
          image: {{ include "akin.image" $ | quote }}
          {{- include "akin.container" $ | nindent 10 }}
          command: [akin-restore, /backups/{{ . }}, /var/lib/akin/data]
          resources: {{ toJson $.Values.backup.resources }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/akin}
            - {name: backups, mountPath: /backups, readOnly: true}
      {{- end }}
      containers:
        - name: server
          image: {{ include "akin.image" . | quote }}
          {{- include "akin.container" . | nindent 10 }}
          args:
            # Below the volume's root, which is not the server's own and may hold lost+found.
            - --data-dir=/var/lib/akin/data
            - --listen={{ $host }}:7450
            - --http-listen={{ $host }}:7451
            - --metrics-listen={{ $host }}:7452
            - --health-listen={{ $host }}:7453
            - --log-format=json
            - --jobs={{ .Values.server.jobs }}
            - --require-tokens
            - --admin-token-file=/etc/akin/admin-token
            {{- if .Values.workers.enabled }}
            - --worker-token-file=/etc/akin/worker-token
            {{- end }}
            {{- if .Values.tls.enabled }}
            - --tls-cert=/etc/akin/tls.crt
            - --tls-key=/etc/akin/tls.key
            {{- end }}
            {{- if .Values.tls.clientCaSecret }}
            - --tls-client-ca=/etc/akin/client-ca.crt
            {{- end }}
            {{- with .Values.ingress.http.host }}
            - --http-public-url=https://{{ . }}{{ include "akin.pagePath" $ }}
            {{- end }}
            {{- with .Values.server.httpOrigins }}
            - {{ printf "--http-origin=%s" (join "," .) | quote }}
            {{- end }}
          env: {{ toJson .Values.server.env }}
          ports:
            - {name: grpc, containerPort: 7450}
            - {name: http, containerPort: 7451}
            - {name: metrics, containerPort: 7452}
            - {name: health, containerPort: 7453}
          # The kubelet's gRPC probes speak no TLS, so health has a port of its own.
          startupProbe:
            grpc: {port: 7453}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 7453}
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 7453}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.server.resources }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/akin}
            - {name: credentials, mountPath: /etc/akin, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: credentials
          projected:
            defaultMode: 288 # 0440
            sources:
              - secret:
                  name: {{ include "akin.tokensSecret" . | quote }}
                  items:
                    - {key: admin-token, path: admin-token}
                    {{- if .Values.workers.enabled }}
                    - {key: worker-token, path: worker-token}
                    {{- end }}
              {{- if .Values.tls.enabled }}
              - secret:
                  name: {{ include "akin.tlsSecret" . | quote }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- end }}
              {{- with .Values.tls.clientCaSecret }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: ca.crt, path: client-ca.crt}]
              {{- end }}
        {{- if .Values.backup.restore }}
        - name: backups
          persistentVolumeClaim: {claimName: {{ include "akin.backupClaim" . | quote }}}
        {{- end }}
  {{- if .Values.storage.existingClaim }}
        - name: data
          persistentVolumeClaim: {claimName: {{ quote .Values.storage.existingClaim }}}
  {{- else }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "akin.claim" .Values.storage | nindent 8 }}
  {{- end }}
