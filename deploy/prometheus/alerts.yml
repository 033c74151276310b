# `page` means that callers are being failed; `ticket` can wait for the morning.
groups:
  - name: vantage3d
    rules:
      - alert: Vantage3dDown
        expr: max(up{job="vantage3d"}) < 1
        for: 2m
        labels: {severity: page}
        annotations: {summary: No replica answers.}
      - alert: Vantage3dFailing
        expr: (sum(rate(vantage3d_errors_total{status=~"5.."}[5m])) / sum(rate(vantage3d_requests_total{route!~"/health/.*|/metrics"}[5m]))) > 0.05
        for: 10m
        labels: {severity: page}
        annotations: {summary: More than 5% of requests end in a 5xx.}
      - alert: Vantage3dOverloaded
        expr: (sum(rate(vantage3d_errors_total{status="429"}[5m])) / sum(rate(vantage3d_requests_total{route!~"/health/.*|/metrics"}[5m]))) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: More than 5% of requests are turned away. Add replicas.}
      - alert: Vantage3dQueueSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(vantage3d_stage_seconds_bucket{stage="queue"}[5m]))) > 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: One question in twenty waits more than a second for the models. Add replicas.}
      - alert: Vantage3dRedisDown
        expr: min(vantage3d_redis_up) < 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A replica cannot reach Redis: scenes are not shared and cannot be deleted."}
      - alert: Vantage3dLlmFallingBack
        expr: (sum(rate(vantage3d_expansions_total{source="fallback"}[5m])) / sum(rate(vantage3d_expansions_total[5m]))) > 0.5
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: The LLM is of no use for most utterances; the dictionary stands in.}
      - alert: Vantage3dReloadRefused
        expr: sum(increase(vantage3d_reloads_total{result="refused"}[30m])) > 0
        labels: {severity: ticket}
        annotations: {summary: New models were refused; the old ones keep serving. The log says why.}
