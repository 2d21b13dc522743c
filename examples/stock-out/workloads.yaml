apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 0
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - {name: worker, image: "shop/worker:1", resources: {requests: {cpu: 2, memory: 8Gi}}}
---
# The priority expander takes the group with the highest number that can grow.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
data:
  priorities: |
    20: [spot]
    10: [on-demand]
