apiVersion: v1
kind: Pod
metadata:
  name: NAME
  namespace: default
  labels:
    app: example
spec:
  containers:
    - name: main
      image: example
      resources:
        requests:
          cpu: 500m
          memory: 512Mi
---
apiVersion: v1
kind: Node
metadata:
  name: NAME
  labels:
    kubernetes.io/hostname: NAME
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: a
status:
  capacity:
    cpu: 4
    memory: 16Gi
    pods: 110
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: default
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: main
          image: example
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
  namespace: default
  annotations:
    service.kubernetes.io/topology-mode: Auto
spec:
  selector:
    app: web
  ports:
    - port: 80
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: NAME
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: NAME
spec:
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 10Gi
  hostPath:
    path: /data/NAME
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: NAME
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: NAME
value: 1000
---
apiVersion: v1
kind: Namespace
metadata:
  name: NAME
