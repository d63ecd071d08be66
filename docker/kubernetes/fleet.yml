# Needs a Redis set up as config/redis.conf is, and its URL in a secret:
#   kubectl create secret generic scaudit-fleet --from-literal=SCAUDIT_FLEET_REDIS=rediss://...
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scaudit-cpu
spec:
  selector:
    matchLabels: {app: scaudit-cpu}
  template:
    metadata:
      labels: {app: scaudit-cpu}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: cpu
          image: scaudit-fleet:cpu
          args: [worker, --queue, cpu, --concurrency, "2"]
          envFrom:
            - secretRef: {name: scaudit-fleet}
          resources:
            requests: {cpu: "2", memory: 2Gi}
          readinessProbe:
            exec:
              command: [scaudit-fleet, doctor, --quick, --queue, cpu]
            periodSeconds: 30
            timeoutSeconds: 15
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scaudit-gpu
spec:
  selector:
    matchLabels: {app: scaudit-gpu}
  template:
    metadata:
      labels: {app: scaudit-gpu}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: gpu
          image: scaudit-fleet:cuda
          args: [worker, --queue, gpu]
          envFrom:
            - secretRef: {name: scaudit-fleet}
          resources:
            requests: {cpu: "4", memory: 10Gi}
            limits: {nvidia.com/gpu: 1}
          readinessProbe:
            exec:
              command: [scaudit-fleet, doctor, --quick, --queue, gpu]
            periodSeconds: 30
            timeoutSeconds: 15
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        - {name: models, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scaudit-metrics
spec:
  replicas: 1
  selector:
    matchLabels: {app: scaudit-metrics}
  template:
    metadata:
      labels: {app: scaudit-metrics}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: metrics
          image: scaudit-fleet:cpu
          args: [metrics, --address, 0.0.0.0]
          envFrom:
            - secretRef: {name: scaudit-fleet}
          ports:
            - {name: metrics, containerPort: 9808}
---
apiVersion: v1
kind: Service
metadata:
  name: scaudit-metrics
  labels: {app: scaudit-metrics}
  # For a plain Prometheus. The Prometheus Operator ignores these, and needs monitor.yml.
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9808"}
spec:
  selector: {app: scaudit-metrics}
  ports:
    - {name: metrics, port: 9808}
