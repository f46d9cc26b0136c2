# SPDX-License-Identifier: MIT
# The full test of one drained node. Replace IMAGE and NODE, as docs/kubernetes.md does.
apiVersion: batch/v1
kind: Job
metadata:
  name: gpupeer-test
  namespace: gpupeer
spec:
  # A transfer that took the node down must not be tried again unasked.
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gpupeer
        app.kubernetes.io/component: test
    spec:
      # Naming the node goes past the scheduler, which would not choose a cordoned one.
      nodeName: NODE
      tolerations:
        - operator: Exists
      restartPolicy: Never
      automountServiceAccountToken: false
      runtimeClassName: nvidia
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: test
          image: IMAGE
          args: [--full]
          env:
            - name: NVIDIA_VISIBLE_DEVICES
              value: all
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: driver
              mountPath: /run/nvidia/driver
              readOnly: true
              mountPropagation: HostToContainer
      volumes:
        - name: driver
          hostPath: {path: /run/nvidia/driver, type: DirectoryOrCreate}
