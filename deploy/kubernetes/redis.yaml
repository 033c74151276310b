apiVersion: apps/v1
kind: Deployment
metadata: {name: vantage3d-redis}
spec:
  selector:
    matchLabels: {app: vantage3d-redis}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app: vantage3d-redis}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999}
      containers:
        - name: redis
          image: redis:7.4-alpine
          args: [--maxmemory, 1gb, --maxmemory-policy, noeviction, --save, "", --appendonly, "no"]
          ports: [{name: redis, containerPort: 6379}]
          resources:
            requests: {cpu: 100m, memory: 1280Mi}
            limits: {memory: 1536Mi}
          readinessProbe:
            exec: {command: [redis-cli, ping]}
---
apiVersion: v1
kind: Service
metadata: {name: vantage3d-redis}
spec:
  selector: {app: vantage3d-redis}
  ports: [{port: 6379, targetPort: redis}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: vantage3d-redis}
spec:
  podSelector:
    matchLabels: {app: vantage3d-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: vantage3d}
