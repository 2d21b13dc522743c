apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 9
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: main, image: web, resources: { requests: { cpu: 1, memory: 2Gi } } }]
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80 }], trafficDistribution: PreferClose }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: search }
spec:
  replicas: 4
  selector: { matchLabels: { app: search } }
  template:
    metadata: { labels: { app: search } }
    spec:
      containers: [{ name: main, image: search, resources: { requests: { cpu: 1500m, memory: 9Gi } } }]
---
apiVersion: v1
kind: Pod
# The autoscaler waits before it acts on new Pods if one needs a GPU.
metadata: { name: trainer, uid: trainer, creationTimestamp: "2020-01-01T00:00:00Z" }
spec:
  tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
  containers: [{ name: main, image: trainer, resources: { requests: { cpu: 1 }, limits: { nvidia.com/gpu: 1 } } }]
---
apiVersion: v1
kind: Pod
metadata: { name: analytics }
spec:
  containers: [{ name: main, image: analytics, resources: { requests: { cpu: 1, memory: 24Gi } } }]
