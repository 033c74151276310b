apiVersion: apps/v1
kind: Deployment
metadata: {name: vantage3d}
spec:
  selector:
    matchLabels: {app: vantage3d}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: vantage3d}
    spec:
      enableServiceLinks: false  # they would set VANTAGE3D_PORT to a URL
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 660
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: vantage3d
          image: vantage3d
          ports: [{name: http, containerPort: 8000}]
          env:
            - {name: VANTAGE3D_REDIS_URL, value: "redis://vantage3d-redis:6379/0"}
            - {name: VANTAGE3D_WORKERS, value: "1"}  # as many as the cores that it requests
            - name: VANTAGE3D_API_KEY
              valueFrom:
                secretKeyRef: {name: vantage3d, key: api-key}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 14Gi}  # the server, and two readers at their cap
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:  # keeps listening until the pod has left the Service
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: uploads, mountPath: /tmp}]
      volumes: [{name: uploads, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: vantage3d}
spec:
  selector: {app: vantage3d}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: vantage3d}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: vantage3d}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: vantage3d}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: vantage3d}
