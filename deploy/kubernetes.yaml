# A stress campaign as an Indexed Job: one shard per pod, all writing to one
# shared volume. Set the image to one whose entry point is the lockstep binary.
# When the Job has ended, run `lockstep merge /campaign --out /campaign/merged`
# wherever the volume is mounted. docs/nightly.md has the details.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lockstep-campaign
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: lockstep-stress
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A pod that is evicted or killed is replaced, and resumes from its folder.
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # Violated (1), could not run (2) and inconclusive (3) are answers, and a retry would
      # take the whole budget anew. An evicted pod exits 3 too, so this rule must come
      # after the one above: the first rule that matches decides.
      - action: FailIndex
        onExitCodes:
          containerName: stress
          operator: In
          values: [1, 2, 3]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: stress
          image: registry.example/lockstep:latest
          args: [stress, --budget=8h, --workers=4, "--out=/campaign/shard-$(JOB_COMPLETION_INDEX)"]
          env:
            # Declared here so that the arguments can name it.
            - name: JOB_COMPLETION_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            # Kubernetes does not tell a pod how many there are. Keep this equal to completions.
            - name: LOCKSTEP_SHARDS
              value: "8"
          resources:
            requests: { cpu: "4", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: campaign
              mountPath: /campaign
      volumes:
        - name: campaign
          persistentVolumeClaim:
            claimName: lockstep-campaign
