# SPDX-License-Identifier: MIT
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Where you pushed the image that packaging/container/Containerfile builds.
images:
  - name: gpupeer
    newName: registry.example.com/gpupeer
    newTag: latest

resources:
  - namespace.yaml
  - access.yaml
  - daemonset.yaml

# In condition.json, node-problem-detector gives the default reason to Unknown as well as to False,
# so it must not speak of health. Without skip_initial_status a node would be False before any check.
configMapGenerator:
  - name: gpupeer-detector
    namespace: gpupeer
    files:
      - condition
      - condition.json
