apiVersion: apps/v1
kind: Deployment
metadata: {name: disk}
spec:
  replicas: 1
  selector: {matchLabels: {app: disk}}
  template:
    metadata: {labels: {app: disk}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      volumes: [{name: cache, emptyDir: {}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [disk]}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: safe}
spec:
  replicas: 1
  selector: {matchLabels: {app: safe}}
  template:
    metadata: {labels: {app: safe}, annotations: {towtank/stop-after: 1s, cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      volumes: [{name: cache, emptyDir: {}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [safe]}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unsafe}
spec:
  replicas: 1
  selector: {matchLabels: {app: unsafe}}
  template:
    metadata: {labels: {app: unsafe}, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [unsafe]}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: memory}
spec:
  replicas: 1
  selector: {matchLabels: {app: memory}}
  template:
    metadata: {labels: {app: memory}, annotations: {towtank/stop-after: 1s}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      volumes: [{name: cache, emptyDir: {medium: Memory}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [memory]}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: system, namespace: kube-system}
spec:
  replicas: 1
  selector: {matchLabels: {app: system}}
  template:
    metadata: {labels: {app: system}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: towtank/node-group, operator: In, values: [system]}]}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec: {nodeName: bare-1, containers: [{name: main, image: app}]}
