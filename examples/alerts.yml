# Prometheus rules for squeakd. Add this file to rule_files.
groups:
  - name: squeakd
    rules:
      - alert: SqueakdCageIsDeaf
        # Every state in which calls are missed, even if it keeps changing among them.
        expr: >
          count without (state)
          (squeakd_cage_state{state!~"ok|clipping|overrun|overloaded|disk_.*|output_failed|type_missing"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Cage {{ $labels.cage }} is not being heard. Run squeakd status."
      - alert: SqueakdTriggerFails
        expr: >
          count without (state) (squeakd_trigger_state{state=~"output_failed|type_missing"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Trigger {{ $labels.trigger }} cannot act. Run squeakd status."
      - alert: SqueakdDiskIsFilling
        expr: >
          squeakd_disk_free_bytes < 1e9
          or predict_linear(squeakd_disk_free_bytes[6h], 2 * 86400) < 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The disk of {{ $labels.host }} is nearly full, or will be in two days."
      - alert: SqueakdIsDown
        expr: up{job="squeakd"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer."
