apiVersion: apps/v1
kind: Deployment
metadata: {name: small}
spec:
  replicas: 0
  selector: {matchLabels: {app: small}}
  template:
    metadata: {labels: {app: small}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 1, memory: 1Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: large}
spec:
  replicas: 0
  selector: {matchLabels: {app: large}}
  template:
    metadata: {labels: {app: large}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 3, memory: 1Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: huge}
spec:
  replicas: 0
  selector: {matchLabels: {app: huge}}
  template:
    metadata: {labels: {app: huge}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 64, memory: 1Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: on-a}
spec:
  replicas: 0
  selector: {matchLabels: {app: on-a}}
  template:
    metadata: {labels: {app: on-a}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 3, memory: 1Gi}}}]
      nodeSelector: {towtank/node-group: a}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: on-b}
spec:
  replicas: 0
  selector: {matchLabels: {app: on-b}}
  template:
    metadata: {labels: {app: on-b}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 3, memory: 1Gi}}}]
      nodeSelector: {towtank/node-group: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: training}
spec:
  replicas: 0
  selector: {matchLabels: {app: training}}
  template:
    metadata: {labels: {app: training}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 1}}}]
      tolerations: [{key: gpu, operator: Exists}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: near-a}
spec:
  replicas: 0
  selector: {matchLabels: {app: near-a}}
  template:
    metadata: {labels: {app: near-a}, annotations: {towtank/stop-after: 1s}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [a]}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: near-b}
spec:
  replicas: 0
  selector: {matchLabels: {app: near-b}}
  template:
    metadata: {labels: {app: near-b}, annotations: {towtank/stop-after: 1s}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [b]}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: apart}
spec:
  replicas: 0
  selector: {matchLabels: {app: apart}}
  template:
    metadata: {labels: {app: apart}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: apart}}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  replicas: 0
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      topologySpreadConstraints: [{maxSkew: 1, minDomains: 3, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}]
