# SPDX-License-Identifier: MIT
# Prometheus rules for the metrics of "gpupeer-diagnose --prometheus".
groups:
  - name: gpupeer
    rules:
      - alert: GpuPeerProblem
        expr: gpupeer_finding{severity="problem"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "GPU peer-to-peer on {{ $labels.instance }}: {{ $labels.code }}"
          description: Run gpupeer-diagnose on the node for the cause and the fix.

      # Silence must not pass for health, but a node that is at work is no cause for alarm.
      - alert: GpuPeerUndecided
        expr: gpupeer_doubt{reason!="busy"} == 1 and ignoring (reason) gpupeer_status == 3
        for: 3h
        labels:
          severity: info
        annotations:
          summary: "gpupeer cannot judge {{ $labels.instance }}: {{ $labels.reason }}"
          description: Often the module is not built for a new kernel. Run gpupeer-diagnose there.

      - alert: GpuPeerStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?gpupeer\\.prom"} > 3 * 3600
        labels:
          severity: info
        annotations:
          summary: "gpupeer has not checked {{ $labels.instance }} for three hours"
          description: See systemctl status gpupeer-check.timer gpupeer-check.service.
