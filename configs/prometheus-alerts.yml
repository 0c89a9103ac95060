groups:
  - name: adit
    rules:
      - alert: AditRigDown
        expr: up{job="adit"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: AditNoPool
        expr: adit_pool_connected == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} reaches none of its pools"

      - alert: AditEarnsNothing
        expr: adit_healthy == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} earns nothing: its /healthz says why"

      - alert: AditDeviceNotMining
        expr: adit_device_mining == 0 and on (instance, group) adit_pool_connected == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} is not mining"

      - alert: AditDeviceSlow
        expr: (adit_device_rate > 0) < 0.85 * quantile_over_time(0.5, adit_device_rate[6h])
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} is 15% or more under its usual rate"

      - alert: AditDeviceHot
        expr: adit_device_temperature_celsius > 85
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} is at {{ $value }} °C"

      - alert: AditSharesLost
        expr: |
          (sum by (instance) (increase(adit_shares_total{outcome!="accepted"}[30m])) >= 5)
            / sum by (instance) (increase(adit_shares_total[30m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} loses more than 5% of its shares"

      - alert: AditWrongResults
        expr: increase(adit_device_invalid_results_total[30m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} gives wrong results: lower its clocks"

      - alert: AditDeviceRestarting
        expr: increase(adit_device_restarts_total[1h]) >= 3
        labels: { severity: warning }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} keeps crashing or hanging"
