global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: pianofi
    authorization:
      credentials_file: /run/secrets/pianofi_token
    static_configs:
      - targets: ["pianofi:9464"]
