# A sound rig, and one that goes wrong in every way after an hour.
rule_files:
  - ../../../../configs/prometheus-alerts.yml

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="adit", instance="sound"}', values: 1x90 }
      - { series: 'adit_pool_connected{instance="sound"}', values: 1x88 0 1 }
      - { series: 'adit_healthy{instance="sound"}', values: 1x88 0 1 }
      - { series: 'adit_device_mining{instance="sound", device="0"}', values: 1x88 0 1 }
      - { series: 'adit_device_rate{instance="sound", device="0"}', values: 100x60 95x30 }
      - { series: 'adit_device_temperature_celsius{instance="sound", device="0"}', values: 80x90 }
      - { series: 'adit_shares_total{instance="sound", device="0", outcome="accepted"}', values: 0+100x90 }
      - { series: 'adit_shares_total{instance="sound", device="0", outcome="stale"}', values: 0+1x90 }
      - { series: 'adit_device_invalid_results_total{instance="sound", device="0"}', values: 0x90 }
      - { series: 'adit_device_restarts_total{instance="sound", device="0"}', values: 0x60 1x30 }

      - { series: 'up{job="adit", instance="down"}', values: 1x60 0x30 }
      - { series: 'adit_pool_connected{instance="cut off"}', values: 1x60 0x30 }
      - { series: 'adit_device_mining{instance="cut off", device="0"}', values: 1x60 0x30 }
      - { series: 'adit_healthy{instance="unpaid"}', values: 1x60 0x30 }
      - { series: 'adit_pool_connected{instance="sick"}', values: 1x90 }
      - { series: 'adit_device_mining{instance="sick", device="1"}', values: 1x60 0x30 }
      - { series: 'adit_device_rate{instance="sick", device="1"}', values: 100x60 0x30 }
      - { series: 'adit_device_rate{instance="sick", device="0"}', values: 100x60 70x30 }
      - { series: 'adit_device_temperature_celsius{instance="sick", device="0"}', values: 80x60 90x30 }
      - { series: 'adit_shares_total{instance="sick", device="0", outcome="accepted"}', values: 0+10x90 }
      - { series: 'adit_shares_total{instance="sick", device="0", outcome="rejected"}', values: 0x60 0+2x30 }
      - { series: 'adit_device_invalid_results_total{instance="sick", device="0"}', values: 0x80 1x10 }
      - { series: 'adit_device_restarts_total{instance="sick", device="0"}', values: 0x60 4x30 }

    promql_expr_test:
      - expr: ALERTS
        eval_time: 59m
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="AditRigDown", instance="down"}', value: 1 }
          - { labels: '{alertname="AditNoPool", instance="cut off"}', value: 1 }
          - { labels: '{alertname="AditEarnsNothing", instance="unpaid"}', value: 1 }
          - { labels: '{alertname="AditDeviceNotMining", instance="sick"}', value: 1 }
          - { labels: '{alertname="AditDeviceSlow", instance="sick"}', value: 1 }
          - { labels: '{alertname="AditDeviceHot", instance="sick"}', value: 1 }
          - { labels: '{alertname="AditSharesLost", instance="sick"}', value: 1 }
          - { labels: '{alertname="AditWrongResults", instance="sick"}', value: 1 }
          - { labels: '{alertname="AditDeviceRestarting", instance="sick"}', value: 1 }
