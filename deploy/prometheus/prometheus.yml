global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: vantage3d
    authorization: {credentials_file: /tmp/vantage3d_api_key}
    static_configs:
      - targets: ["vantage3d:8000"]
