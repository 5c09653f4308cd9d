# Four pods that act as one worker, for the Kubeflow MPI operator. It fits a release called akin with workers.enabled,
# in the same namespace. Replace the two images. The ranks take jobs until none has come for ten minutes.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: akin-mpi
spec:
  slotsPerWorker: 1
  sshAuthMountPath: /home/akin/.ssh
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      # When a rank dies, mpirun fails, and the server queues the job again.
      restartPolicy: OnFailure
      template:
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: &user
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: launcher
              image: akin-worker:0.1.0
              command: [mpirun, --bind-to, none, akin-worker]
              # Flags, since SSH does not pass the environment on. The files are read in the ranks' pods.
              args:
                - --server=akin:7450
                - --token-file=/etc/akin/token
                - --tls-ca=/etc/akin/ca.crt
                - --exit-when-idle=600
                - --log-format=json
              # Without these, it takes minutes to notice that a pod has vanished.
              env:
                - {name: OMPI_MCA_oob_tcp_keepalive_time, value: "30"}
                - {name: OMPI_MCA_oob_tcp_keepalive_intvl, value: "5"}
              securityContext: &restricted
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              resources:
                requests: {cpu: 100m, memory: 256Mi}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: tmp, emptyDir: {}}
    Worker:
      replicas: 4
      restartPolicy: OnFailure
      template:
        metadata:
          # The chart's NetworkPolicy lets pods with these labels call the server.
          labels:
            app.kubernetes.io/name: akin
            app.kubernetes.io/instance: akin
            app.kubernetes.io/component: mpi
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *user
          containers:
            - name: rank
              image: akin-worker:0.1.0
              command: [/usr/sbin/sshd, -De]
              securityContext: *restricted
              resources:
                limits: {cpu: "8", memory: 16Gi}
              volumeMounts:
                - {name: scratch, mountPath: /tmp}
                - {name: credentials, mountPath: /etc/akin, readOnly: true}
          volumes:
            # It holds the rank's share of the rows.
            - {name: scratch, emptyDir: {}}
            - name: credentials
              projected:
                defaultMode: 288 # 0440
                sources:
                  - secret: {name: akin-tokens, items: [{key: worker-token, path: token}]}
                  - secret: {name: akin-tls, items: [{key: ca.crt, path: ca.crt}]}
