# SPDX-License-Identifier: MIT
# What node-problem-detector may do: read a node, and patch the status of the one that it runs on.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gpupeer
  namespace: gpupeer
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpupeer
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpupeer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gpupeer
subjects:
  - kind: ServiceAccount
    name: gpupeer
    namespace: gpupeer
---
# A role cannot say "its own node", but a pod's token names that node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpupeer-own-node
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes/status]
        operations: [UPDATE]
  matchConditions:
    - name: is-gpupeer
      expression: request.userInfo.username == "system:serviceaccount:gpupeer:gpupeer"
  validations:
    - expression: >-
        object.metadata.name in
        request.userInfo.?extra["authentication.kubernetes.io/node-name"].orValue([])
      message: gpupeer may report only on the node that its pod runs on
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpupeer-own-node
spec:
  policyName: gpupeer-own-node
  validationActions: [Deny]
