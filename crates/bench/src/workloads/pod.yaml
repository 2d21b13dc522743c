# A Pod as a typical web service's Deployment would make it. Its requests are small enough to fill a Node's 110 places.
apiVersion: v1
kind: Pod
metadata:
  labels:
    app.kubernetes.io/name: booking
    app.kubernetes.io/version: 1.4.2
    pod-template-hash: 6c9f7b54d8
  annotations:
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
spec:
  securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
  containers:
    - name: server
      image: ferry.example/booking:1.4.2
      args: [--listen=:8080, --config=/etc/booking/config.yaml]
      ports:
        - {name: http, containerPort: 8080}
        - {name: metrics, containerPort: 9090}
      env:
        - {name: LOG_LEVEL, value: info}
        - {name: CACHE, value: "seats:6379"}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
      resources:
        requests: {cpu: 25m, memory: 64Mi}
        limits: {memory: 128Mi}
      readinessProbe:
        httpGet: {path: /ready, port: http}
      livenessProbe:
        httpGet: {path: /alive, port: http}
        initialDelaySeconds: 10
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
  volumes:
    - name: scratch
      emptyDir: {}
