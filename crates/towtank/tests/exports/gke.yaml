# A pool in two zones, and the status as autoscalers before 1.30 write it.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: gke-shop-main-1a2b3c4d-x7k2
      uid: node-0
      labels: {cloud.google.com/gke-nodepool: main, topology.kubernetes.io/zone: eu-a}
    status: &ready {allocatable: {cpu: 4, memory: 15Gi, pods: 110}, conditions: &conditions [{type: Ready, status: "True"}]}
  - metadata:
      name: gke-shop-main-5e6f7a8b-p9q1
      uid: node-1
      labels: {cloud.google.com/gke-nodepool: main, topology.kubernetes.io/zone: eu-b}
    status: *ready
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-status, namespace: kube-system, uid: status}
data:
  status: |
    Cluster-autoscaler status at 2024-01-05 10:00:00 +0000 UTC:
    NodeGroups:
      Name:        projects/shop/zones/eu-a/instanceGroups/gke-shop-main-1a2b3c4d-grp
      Health:      Healthy (ready=1 unready=0 cloudProviderTarget=1 (minSize=1, maxSize=5))
      Name:        projects/shop/zones/eu-b/instanceGroups/gke-shop-main-5e6f7a8b-grp
      Health:      Healthy (ready=1 unready=0 cloudProviderTarget=1 (minSize=1, maxSize=6))
