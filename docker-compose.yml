# docker compose up                          the service, Redis and Prometheus, on loopback
# docker compose --profile grafana up        adds the dashboard
# VANTAGE3D_LLM_URL=http://llm:8080/v1 VANTAGE3D_LLM_MODEL=local docker compose --profile llm up
# docker compose -f docker-compose.yml -f deploy/docker-compose.gpu.yml up
name: vantage3d

services:
  vantage3d:
    build: {context: ., target: cpu}
    # Set VANTAGE3D_API_KEY before you set VANTAGE3D_PUBLISH=0.0.0.0.
    ports: ["${VANTAGE3D_PUBLISH:-127.0.0.1}:8000:8000"]
    environment:
      VANTAGE3D_REDIS_URL: redis://redis:6379/0
      VANTAGE3D_API_KEY: ${VANTAGE3D_API_KEY:-}
      VANTAGE3D_ALLOWED_HOSTS: vantage3d,${VANTAGE3D_ALLOWED_HOSTS:-}  # the name by which other services reach it
      VANTAGE3D_ALLOWED_ORIGINS: ${VANTAGE3D_ALLOWED_ORIGINS:-}
      VANTAGE3D_LLM_URL: ${VANTAGE3D_LLM_URL:-}
      VANTAGE3D_LLM_MODEL: ${VANTAGE3D_LLM_MODEL:-}
      VANTAGE3D_LLM_API_KEY: ${VANTAGE3D_LLM_API_KEY:-}
      VANTAGE3D_LLM_TIMEOUT_S: ${VANTAGE3D_LLM_TIMEOUT_S:-60}  # the `llm` profile's model runs on the CPU
    depends_on: [redis]
    init: true
    restart: unless-stopped
    stop_grace_period: 11m  # past the deadline of an upload; it stops as soon as its requests are answered
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &logging
      driver: local

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --maxmemory, 1gb, --maxmemory-policy, noeviction, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
    restart: unless-stopped
    logging: *logging

  prometheus:
    image: prom/prometheus:v3.5.0
    # /metrics needs the API key, and Prometheus reads a key from a file but not from the environment.
    entrypoint: [/bin/sh, -c]
    command:
      - >-
        printf %s "$$VANTAGE3D_API_KEY" > /tmp/vantage3d_api_key &&
        exec prometheus --config.file=/etc/prometheus/prometheus.yml --storage.tsdb.path=/prometheus
    environment:
      VANTAGE3D_API_KEY: ${VANTAGE3D_API_KEY:-none}
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped
    logging: *logging

  grafana:
    profiles: [grafana]
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboard.json:ro
    depends_on: [prometheus]
    restart: unless-stopped
    logging: *logging

  llm:
    profiles: [llm]
    image: ghcr.io/ggml-org/llama.cpp:server
    command: [--hf-repo, Qwen/Qwen2.5-1.5B-Instruct-GGUF, --host, 0.0.0.0, --port, "8080", --parallel, "3"]
    environment: {LLAMA_CACHE: /models}
    volumes: ["llm:/models"]
    restart: unless-stopped
    logging: *logging

volumes:
  prometheus:
  llm:
