# SPDX-License-Identifier: MIT
apiVersion: v1
kind: Namespace
metadata:
  name: gpupeer
  labels:
    # No container is privileged, but this is the only level that admits a hostPath volume.
    pod-security.kubernetes.io/enforce: privileged
