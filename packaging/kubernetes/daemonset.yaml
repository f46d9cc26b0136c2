# SPDX-License-Identifier: MIT
# The passive check of every GPU node. One container checks and three report its result, so that
# the GPUs, the API token and the host's feature files are each in the hands of only one.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpupeer
  namespace: gpupeer
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gpupeer
      app.kubernetes.io/component: monitor
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gpupeer
        app.kubernetes.io/component: monitor
      annotations:
        kubectl.kubernetes.io/default-container: check
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
    spec:
      serviceAccountName: gpupeer
      automountServiceAccountToken: false
      runtimeClassName: nvidia
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            # The GPU Operator's label, and Node Feature Discovery's own for the two classes of GPU.
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: nvidia.com/gpu.present, operator: In, values: ["true"]}
              - matchExpressions:
                  - {key: feature.node.kubernetes.io/pci-0302_10de.present, operator: Exists}
              - matchExpressions:
                  - {key: feature.node.kubernetes.io/pci-0300_10de.present, operator: Exists}
      # A node that was tainted for its problem must still be seen to recover.
      tolerations:
        - operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile:
          type: RuntimeDefault

      initContainers:
        # A sidecar: the others start once there is a result to report.
        - name: check
          image: gpupeer
          restartPolicy: Always
          command: [/usr/local/libexec/gpupeer/monitor, /run/gpupeer]
          args: []
          env:
            - name: GPUPEER_INTERVAL
              value: "600"
            # This shows every GPU. A request for nvidia.com/gpu would take them from the jobs.
            - name: NVIDIA_VISIBLE_DEVICES
              value: all
          startupProbe:
            exec:
              command: [test, -e, /run/gpupeer/result]
            periodSeconds: 2
            failureThreshold: 150
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: result, mountPath: /run/gpupeer}
            - name: driver
              mountPath: /run/nvidia/driver
              readOnly: true
              mountPropagation: HostToContainer

      containers:
        - name: condition
          image: registry.k8s.io/node-problem-detector/node-problem-detector:v1.36.0
          command:
            - /node-problem-detector
            - --config.custom-plugin-monitor=/etc/gpupeer-detector/condition.json
            - --k8s-exporter-write-events=false
            - --port=0
            - --prometheus-port=0
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: result, mountPath: /run/gpupeer, readOnly: true}
            - {name: detector, mountPath: /etc/gpupeer-detector, readOnly: true}
            - name: token
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              readOnly: true

        - name: labels
          image: gpupeer
          command: [/usr/local/libexec/gpupeer/labels, /run/gpupeer/result, /features.d/gpupeer]
          resources:
            requests: {cpu: 1m, memory: 8Mi}
            limits: {memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            # Root owns the host's folder of feature files.
            runAsNonRoot: false
            runAsUser: 0
          volumeMounts:
            - {name: result, mountPath: /run/gpupeer, readOnly: true}
            - {name: features, mountPath: /features.d}

        - name: metrics
          image: quay.io/prometheus/node-exporter:v1.9.1
          args:
            - --collector.disable-defaults
            - --collector.textfile
            - --collector.textfile.directory=/run/gpupeer
            - --web.disable-exporter-metrics
          ports:
            - {name: metrics, containerPort: 9100}
          resources:
            requests: {cpu: 1m, memory: 16Mi}
            limits: {memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: result, mountPath: /run/gpupeer, readOnly: true}

      volumes:
        - name: result
          emptyDir: {medium: Memory, sizeLimit: 32Mi}
        - name: driver
          hostPath: {path: /run/nvidia/driver, type: DirectoryOrCreate}
        - name: features
          hostPath:
            path: /etc/kubernetes/node-feature-discovery/features.d
            type: DirectoryOrCreate
        - name: detector
          configMap: {name: gpupeer-detector, defaultMode: 0555}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
