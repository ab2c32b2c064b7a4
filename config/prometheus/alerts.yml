# Example alerts. The scrape job is assumed to be named "spamd".
# Check changes with: promtool test rules alerts_test.yml
groups:
  - name: spamd
    rules:
      - alert: SpamdDown
        expr: up{job="spamd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: spamd does not answer, so mail may be waiting. Run `spamd doctor`.

      - alert: SpamdDefersMail
        expr: >
          sum without (result) (rate(spamd_messages_total{result="deferred"}[10m]))
          > 0.1 * sum without (result) (rate(spamd_messages_total[10m]))
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Over a tenth of inbound mail is deferred. Check the next hop.

      - alert: SpamdDatabaseFails
        expr: spamd_database_up == 0 or increase(spamd_database_faults_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The database is down, locked or full. Mail flows, but reports wait.

      - alert: SpamdCannotScore
        expr: increase(spamd_messages_total{result="unscored"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Scoring failed, and mail went on untagged. The log has the cause.

      - alert: SpamdUntrained
        expr: spamd_model_ready == 0
        for: 3d
        labels: {severity: info}
        annotations:
          summary: The model is still not ready. `spamd stats` says what it needs.

      - alert: SpamdFalsePositives
        expr: spamd_recent_mistakes{kind="false_positive"} >= 5
        labels: {severity: warning}
        annotations:
          summary: Five or more reports of good mail being tagged, within a day.

      - alert: SpamdDrift
        expr: time() - spamd_last_drift_timestamp_seconds < 86400
        labels: {severity: info}
        annotations:
          summary: The error rate has risen. Review the least certain mail.
