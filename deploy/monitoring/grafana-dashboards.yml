apiVersion: 1
providers:
  - { name: pianofi, type: file, options: { path: /etc/grafana/dashboards } }
