groups:
  - name: pianofi
    rules:
      - alert: PianofiDown
        expr: up{job="pianofi"} == 0 or pianofi_ready == 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: "A gateway does not answer, or its services are not running." }
      - alert: PianofiInternalErrors
        expr: sum(rate(pianofi_requests_total{status="INTERNAL"}[10m])) / sum(rate(pianofi_requests_total[10m])) > 0.01
        for: 10m
        labels: { severity: page }
        annotations: { summary: "Over 1% of calls fail inside the server. The log has each traceback." }
      - alert: PianofiDegraded
        expr: sum(rate(pianofi_degraded_results_total[15m])) / sum(rate(pianofi_expert_wins_total[15m])) > 0.05
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: "Over 5% of covers are chosen without every expert." }
      - alert: PianofiSaturated
        expr: avg_over_time(pianofi_queue_depth[30m]) / pianofi_queue_limit > 0.9
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: "A gateway is nearly always full. Add replicas to the slowest stage." }
