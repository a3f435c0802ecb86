rule_files: [../../examples/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'squeakd_cage_state{cage="a1",state="ok"}', values: 1x4 stale }
      - { series: 'squeakd_cage_state{cage="a1",state="dead"}', values: _x5 1 stale }
      - { series: 'squeakd_cage_state{cage="a1",state="unplugged"}', values: _x6 1x5 }
      - { series: 'squeakd_cage_state{cage="a2",state="clipping"}', values: 1x10 }
      - { series: 'squeakd_cage_state{cage="a3",state="output_failed"}', values: 1x10 }
      - { series: 'squeakd_trigger_state{cage="a3",trigger="t",state="output_failed"}', values: 1x10 }
      - { series: 'squeakd_trigger_state{cage="a3",trigger="u",state="off_hours"}', values: 1x10 }
      - { series: 'squeakd_disk_free_bytes{host="filling"}', values: 20000000000-20000000x60 }
      - { series: 'squeakd_disk_free_bytes{host="steady"}', values: 20000000000-20000x60 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SqueakdCageIsDeaf }
      - eval_time: 7m
        alertname: SqueakdCageIsDeaf
        exp_alerts:
          - exp_labels: { cage: a1, severity: critical }
            exp_annotations: { summary: Cage a1 is not being heard. Run squeakd status. }
      - eval_time: 7m
        alertname: SqueakdTriggerFails
        exp_alerts:
          - exp_labels: { cage: a3, trigger: t, severity: critical }
            exp_annotations: { summary: Trigger t cannot act. Run squeakd status. }
      - eval_time: 40m
        alertname: SqueakdDiskIsFilling
        exp_alerts:
          - exp_labels: { host: filling, severity: warning }
            exp_annotations:
              summary: The disk of filling is nearly full, or will be in two days.
