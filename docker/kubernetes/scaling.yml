# By Prometheus, since KEDA's Redis scaler reads one list and a queue has one for each priority.
# One cpu worker always stays, to run the reconciler.
# If the metrics are not scraped, KEDA reports an error and keeps one replica, in place of reading 0.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: scaudit-cpu
spec:
  scaleTargetRef: {name: scaudit-cpu}
  minReplicaCount: 1
  maxReplicaCount: 16
  fallback: {failureThreshold: 3, replicas: 1}
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(scaudit_queue_depth{queue="cpu"})
        ignoreNullValues: "false"
        threshold: "8"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: scaudit-gpu
spec:
  scaleTargetRef: {name: scaudit-gpu}
  minReplicaCount: 0
  maxReplicaCount: 8
  fallback: {failureThreshold: 3, replicas: 1}
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(scaudit_queue_depth{queue="gpu"})
        ignoreNullValues: "false"
        threshold: "16"
