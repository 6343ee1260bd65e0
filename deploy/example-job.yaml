# Two pods of one GPU each, which start together and give way together.
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: team-b}
spec:
  parallelism: 2
  completions: 2
  # Without this, each eviction counts against backoffLimit.
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    metadata:
      annotations:
        giveway/gang: "2"
        giveway/restart-seconds: "120"
    spec:
      schedulingGates: [{name: giveway/admission}]
      restartPolicy: Never
      containers:
        - name: train
          image: busybox
          # The file is empty until the pod is warned, and then holds its deadline.
          command: [sh, -c, "until [ -s /etc/giveway/evict-at ]; do sleep 1; done; echo saving; sleep 3600"]
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: warning, mountPath: /etc/giveway}
      volumes:
        - name: warning
          downwardAPI:
            items:
              - path: evict-at
                fieldRef: {fieldPath: "metadata.annotations['giveway/evict-at']"}
