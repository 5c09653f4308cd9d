{{- $workers := .Values.workers }}
{{- if $workers.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "akin.name" . }}-worker
  labels: {{- include "akin.labels" (list . "worker") | nindent 4 }}
spec:
  {{- if not $workers.autoscaling.enabled }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "akin.selector" (list . "worker") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "akin.labels" (list . "worker") | nindent 8 }}
    spec:
      {{- include "akin.pod" . | nindent 6 }}
      {{- include "akin.placement" $workers | nindent 6 }}
      containers:
        - name: worker
          {{- $repository := required "Set workers.image.repository to where you have pushed the worker's image." $workers.image.repository }}
          image: {{ printf "%s:%s" $repository ($workers.image.tag | default (include "akin.tag" .)) | quote }}
          {{- include "akin.container" . | nindent 10 }}
          args:
            {{- include "akin.clientArgs" . | nindent 12 }}
            - --scratch-dir=/tmp
            - --log-format=json
          env: {{ toJson $workers.env }}
          resources: {{ toJson $workers.resources }}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: credentials, mountPath: /etc/akin, readOnly: true}
      volumes:
        {{- include "akin.clientVolume" (list . "worker-token") | nindent 8 }}
        - name: scratch
          emptyDir: {sizeLimit: {{ quote $workers.scratchSize }}}
{{- with $workers.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "akin.name" $ }}-worker
  labels: {{- include "akin.labels" (list $ "worker") | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "akin.name" $ }}-worker}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: {{ quote .metric }}
          selector:
            matchLabels: {pod: {{ include "akin.name" $ }}-0}
        target: {type: AverageValue, averageValue: "1"}
  behavior:
    scaleDown: {stabilizationWindowSeconds: {{ .scaleDownSeconds }}}
{{- end }}
{{- end }}
{{- end }}
