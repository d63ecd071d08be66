# For the Prometheus Operator. Its Prometheus takes only the monitors that its serviceMonitorSelector
# matches, which for the kube-prometheus-stack chart is the label below with your release's name.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: scaudit-metrics
  labels: {release: kube-prometheus-stack}
spec:
  selector:
    matchLabels: {app: scaudit-metrics}
  endpoints:
    - {port: metrics, interval: 15s}
