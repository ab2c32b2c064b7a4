rule_files: [alerts.yml]
tests:
  - name: a healthy filter raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="spamd"}', values: 1x60}
      - {series: 'spamd_messages_total{result="ham"}', values: 0+50x60}
      - {series: 'spamd_messages_total{result="deferred"}', values: 0+1x60}
      - {series: 'spamd_messages_total{result="unscored"}', values: 3x60}
      - {series: spamd_database_up, values: 1x60}
      - {series: spamd_database_faults_total, values: 0x30 1x30}
      - {series: 'spamd_recent_mistakes{kind="miss"}', values: 20x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 40m, exp_samples: []}

  - name: a dead next hop and a full disk are both noticed
    interval: 1m
    input_series:
      - {series: 'spamd_messages_total{result="ham"}', values: 100x60}
      - {series: 'spamd_messages_total{result="deferred"}', values: 0+10x60}
      - {series: spamd_database_up, values: 1x60}
      - {series: spamd_database_faults_total, values: 0+5x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="SpamdDefersMail"}', value: 1}
          - {labels: '{alertname="SpamdDatabaseFails"}', value: 1}
