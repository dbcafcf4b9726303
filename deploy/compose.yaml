# PIANOFI_TOKEN=... GRAFANA_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# Ports are published on loopback only.
name: pianofi

services:
  pianofi:
    build: { context: .., dockerfile: deploy/Dockerfile }
    environment:
      PIANOFI_TOKEN: ${PIANOFI_TOKEN:?set PIANOFI_TOKEN}
    ports: ["127.0.0.1:50051:50051"]
    init: true
    shm_size: 3gb # Ray's object store
    stop_grace_period: 75s

  prometheus:
    image: prom/prometheus:v2.53.0
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
    secrets: [pianofi_token]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:11.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set GRAFANA_PASSWORD}
    volumes:
      - ./monitoring/grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./monitoring/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/pianofi.yml:ro
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/pianofi.json:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  pianofi_token:
    environment: PIANOFI_TOKEN
