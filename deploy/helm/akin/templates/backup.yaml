{{- if .Values.backup.enabled }}
{{- if not .Values.backup.storage.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "akin.backupClaim" . }}
  labels: {{- include "akin.labels" (list . "backup") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec: {{- include "akin.claim" .Values.backup.storage | nindent 2 }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "akin.name" . }}-backup
  labels: {{- include "akin.labels" (list . "backup") | nindent 4 }}
spec:
  schedule: {{ quote .Values.backup.schedule }}
  timeZone: {{ quote .Values.backup.timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 4
      activeDeadlineSeconds: {{ int64 .Values.backup.deadlineSeconds }}
      template:
        metadata:
          labels: {{- include "akin.labels" (list . "backup") | nindent 12 }}
        spec:
          {{- include "akin.pod" . | nindent 10 }}
          restartPolicy: Never
          # It stays where the server may run, which is also where a restore needs the volume.
          {{- $placement := pick .Values.server "nodeSelector" "tolerations" }}
          {{- $_ := set $placement "affinity" (pick .Values.server.affinity "nodeAffinity") }}
          {{- if .Values.backup.restore }}
          {{- /* The server's pod holds the volume now, and only one node can. */}}
          {{- $term := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" (include "akin.selector" (list . "server") | fromYaml)) }}
          {{- $_ = set $placement.affinity "podAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" (list $term)) }}
          {{- end }}
          {{- include "akin.placement" $placement | nindent 10 }}
          containers:
            - name: backup
              image: {{ include "akin.image" . | quote }}
              {{- include "akin.container" . | nindent 14 }}
              command: [akin-rotate-backups, /backups, {{ int64 .Values.backup.keep | quote }}]
              args: {{- include "akin.clientArgs" . | nindent 16 }}
              resources: {{ toJson .Values.backup.resources }}
              volumeMounts:
                - {name: backups, mountPath: /backups}
                - {name: credentials, mountPath: /etc/akin, readOnly: true}
          volumes:
            {{- include "akin.clientVolume" (list . "admin-token") | nindent 12 }}
            - name: backups
              persistentVolumeClaim: {claimName: {{ include "akin.backupClaim" . | quote }}}
{{- end }}
