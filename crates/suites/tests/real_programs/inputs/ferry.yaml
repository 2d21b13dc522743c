# A ferry line's booking site: a gateway, two services behind it, and a cache.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: booking
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: routes
data:
  harbours: north,south,island
---
apiVersion: v1
kind: Secret
metadata:
  name: payments
stringData:
  merchant: ferry-line
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: booking
  labels: {app: booking}
spec:
  replicas: 3
  selector:
    matchLabels: {app: booking}
  template:
    metadata:
      labels: {app: booking}
    spec:
      serviceAccountName: booking
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      initContainers:
        - name: migrate
          image: ferry.example/migrate:1.0
      containers:
        - name: server
          image: ferry.example/booking:1.0
          ports:
            - {name: grpc, containerPort: 9000}
          env:
            - {name: CACHE, value: "seats:6379"}
            - name: MERCHANT
              valueFrom:
                secretKeyRef: {name: payments, key: merchant}
          readinessProbe:
            grpc: {port: 9000}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: {app: gateway}
spec:
  replicas: 2
  selector:
    matchLabels: {app: gateway}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: proxy
          image: ferry.example/gateway:1.0
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /alive, port: http}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
        - name: metrics
          image: ferry.example/metrics:1.0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seats
  labels: {app: seats}
spec:
  selector:
    matchLabels: {app: seats}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app: seats}
    spec:
      containers:
        - name: cache
          image: ferry.example/seats:1.0
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: timetable
  labels: {app: timetable}
spec:
  selector:
    matchLabels: {app: timetable}
  template:
    metadata:
      labels: {app: timetable}
    spec:
      containers:
        - name: server
          image: ferry.example/timetable:1.0
          envFrom:
            - configMapRef: {name: routes}
---
apiVersion: v1
kind: Service
metadata:
  name: booking
spec:
  selector: {app: booking}
  ports:
    - {name: grpc, port: 9000}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  type: LoadBalancer
  selector: {app: gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: seats
spec:
  clusterIP: None
  selector: {app: seats}
  ports:
    - port: 6379
