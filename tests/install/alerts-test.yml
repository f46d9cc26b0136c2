# SPDX-License-Identifier: MIT
rule_files:
  - ../../packaging/alerts.yml

tests:
  - interval: 1m
    input_series:
      - series: gpupeer_finding{instance="gpu03", code="acs-redirect", severity="problem"}
        values: 1x10
      - series: gpupeer_finding{instance="gpu01", code="cross-socket", severity="warning"}
        values: 1x200
      - series: gpupeer_status{instance="gpu01"}
        values: 0x200
      - series: gpupeer_status{instance="gpu02"}
        values: 3x200
      - series: gpupeer_doubt{instance="gpu02", reason="unknown-pairs"}
        values: 1x200
      - series: gpupeer_doubt{instance="gpu02", reason="busy"}
        values: 1x200
      # Only busy.
      - series: gpupeer_status{instance="gpu05"}
        values: 3x200
      - series: gpupeer_doubt{instance="gpu05", reason="busy"}
        values: 1x200
      # Its problem has an alert of its own.
      - series: gpupeer_status{instance="gpu03"}
        values: 1x200
      - series: gpupeer_doubt{instance="gpu03", reason="untested"}
        values: 1x200
      - series: node_textfile_mtime_seconds{instance="gpu01", file="/textfiles/gpupeer.prom"}
        values: 0+60x200
      - series: node_textfile_mtime_seconds{instance="gpu01", file="/textfiles/apt.prom"}
        values: 0x200
      - series: node_textfile_mtime_seconds{instance="gpu04", file="/textfiles/gpupeer.prom"}
        values: 0x200
    alert_rule_test:
      - alertname: GpuPeerProblem
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: gpu03, code: acs-redirect, severity: warning}
            exp_annotations:
              summary: "GPU peer-to-peer on gpu03: acs-redirect"
              description: Run gpupeer-diagnose on the node for the cause and the fix.
      - {alertname: GpuPeerProblem, eval_time: 30m, exp_alerts: []}
      - {alertname: GpuPeerUndecided, eval_time: 2h, exp_alerts: []}
      - alertname: GpuPeerUndecided
        eval_time: 190m
        exp_alerts:
          - exp_labels: {instance: gpu02, reason: unknown-pairs, severity: info}
            exp_annotations:
              summary: "gpupeer cannot judge gpu02: unknown-pairs"
              description: Often the module is not built for a new kernel. Run gpupeer-diagnose there.
      - {alertname: GpuPeerStale, eval_time: 2h, exp_alerts: []}
      - alertname: GpuPeerStale
        eval_time: 190m
        exp_alerts:
          - exp_labels: {instance: gpu04, file: /textfiles/gpupeer.prom, severity: info}
            exp_annotations:
              summary: gpupeer has not checked gpu04 for three hours
              description: See systemctl status gpupeer-check.timer gpupeer-check.service.
