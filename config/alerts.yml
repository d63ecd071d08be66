groups:
  - name: scaudit-fleet
    rules:
      - alert: ScauditRedisDown
        expr: scaudit_redis_up == 0 or absent(scaudit_redis_up)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis, or `scaudit-fleet metrics`, does not answer.

      - alert: ScauditQueueUnserved
        expr: scaudit_queue_depth > 0 and scaudit_workers == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Work is waiting on the {{ $labels.queue }} queue, and no worker serves it.

      - alert: ScauditNoProgress
        expr: max(scaudit_oldest_unit_seconds) > 900 unless sum(increase(scaudit_units_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A job is waiting, and no unit has ended in 15 minutes. Run `scaudit-fleet doctor`.

      - alert: ScauditJobFailed
        expr: increase(scaudit_jobs_ended_total{state="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A job failed. `scaudit-fleet jobs` lists it, and `status` gives the reason.

      - alert: ScauditManyRetries
        expr: sum(increase(scaudit_retries_total{cause="attempt"}[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Units keep being run again. Workers may be running out of memory.
