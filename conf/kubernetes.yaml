# crawlgate between an Ingress and the Service `app`. Point the Ingress at the Service `crawlgate`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: crawlgate
data:
  crawlgate.yaml: |
    origin: http://app:80
    listen: 0.0.0.0:8080
    admin: 0.0.0.0:9810
    trusted_proxies: [private]
    access_log: stdout
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crawlgate
spec:
  replicas: 1
  selector:
    matchLabels: {app: crawlgate}
  template:
    metadata:
      labels: {app: crawlgate}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9810"}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 90
      containers:
        - name: crawlgate
          image: registry.example.org/crawlgate:0.1.0
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9810}
          readinessProbe:
            httpGet: {path: /healthz, port: admin}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
          lifecycle:
            # Lets the Ingress drop this pod before SIGTERM closes the port.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/crawlgate, readOnly: true}
      volumes:
        - name: config
          configMap: {name: crawlgate}
---
apiVersion: v1
kind: Service
metadata:
  name: crawlgate
spec:
  selector: {app: crawlgate}
  ports:
    - {name: http, port: 80, targetPort: http}
