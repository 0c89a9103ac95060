# This has Prometheus watch any number of rigs. Start each miner with `--api 0.0.0.0:4067`, and list it below.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - prometheus-alerts.yml

scrape_configs:
  - job_name: adit
    static_configs:
      - targets:
          - 127.0.0.1:4067
          # - rig2.example:4067
