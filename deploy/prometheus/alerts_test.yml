# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy service, with one replica of two down and some bad input, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="vantage3d", instance="a"}', values: 1x30}
      - {series: 'up{job="vantage3d", instance="b"}', values: 0x30}
      - {series: 'vantage3d_requests_total{route="/ground", status="200"}', values: 0+100x30}
      - {series: 'vantage3d_errors_total{code="invalid_input", status="422"}', values: 0+50x30}
      - {series: 'vantage3d_errors_total{code="internal_error", status="500"}', values: 0+1x30}
      - {series: 'vantage3d_errors_total{code="overloaded", status="429"}', values: 0+1x30}
      - {series: 'vantage3d_stage_seconds_bucket{stage="queue", le="0.1"}', values: 0+100x30}
      - {series: 'vantage3d_stage_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x30}
      - {series: 'vantage3d_expansions_total{source="llm"}', values: 0+90x30}
      - {series: 'vantage3d_expansions_total{source="fallback"}', values: 0+10x30}
      - {series: vantage3d_redis_up, values: 1x30}
      - {series: 'vantage3d_reloads_total{result="refused"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 25m, alertname: Vantage3dDown}
      - {eval_time: 25m, alertname: Vantage3dFailing}
      - {eval_time: 25m, alertname: Vantage3dOverloaded}
      - {eval_time: 25m, alertname: Vantage3dQueueSlow}
      - {eval_time: 25m, alertname: Vantage3dRedisDown}
      - {eval_time: 25m, alertname: Vantage3dLlmFallingBack}
      - {eval_time: 25m, alertname: Vantage3dReloadRefused}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="vantage3d", instance="a"}', values: 0x30}
      - {series: 'vantage3d_requests_total{route="/ground", status="200"}', values: 0+100x30}
      - {series: 'vantage3d_requests_total{route="/health/ready", status="200"}', values: 0+1000x30}
      - {series: 'vantage3d_errors_total{code="deadline_exceeded", status="504"}', values: 0+10x30}
      - {series: 'vantage3d_errors_total{code="overloaded", status="429"}', values: 0+10x30}
      - {series: 'vantage3d_stage_seconds_bucket{stage="queue", le="1"}', values: 0+10x30}
      - {series: 'vantage3d_stage_seconds_bucket{stage="queue", le="2.5"}', values: 0+100x30}
      - {series: 'vantage3d_stage_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x30}
      - {series: 'vantage3d_expansions_total{source="fallback"}', values: 0+100x30}
      - {series: vantage3d_redis_up, values: 0x30}
      - {series: 'vantage3d_reloads_total{result="refused"}', values: 0x10 1x20}
    alert_rule_test:
      - eval_time: 25m
        alertname: Vantage3dDown
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "No replica answers."}
      - eval_time: 25m
        alertname: Vantage3dFailing
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "More than 5% of requests end in a 5xx."}
      - eval_time: 25m
        alertname: Vantage3dOverloaded
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "More than 5% of requests are turned away. Add replicas."}
      - eval_time: 25m
        alertname: Vantage3dQueueSlow
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "One question in twenty waits more than a second for the models. Add replicas."}
      - eval_time: 25m
        alertname: Vantage3dRedisDown
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "A replica cannot reach Redis: scenes are not shared and cannot be deleted."}
      - eval_time: 25m
        alertname: Vantage3dLlmFallingBack
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "The LLM is of no use for most utterances; the dictionary stands in."}
      - eval_time: 25m
        alertname: Vantage3dReloadRefused
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "New models were refused; the old ones keep serving. The log says why."}
