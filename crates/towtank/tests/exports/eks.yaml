# One group over two zones, a spot group whose name starts with the first's, and one without Nodes.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: ip-10-0-1-1
      uid: node-0
      labels: {eks.amazonaws.com/nodegroup: web, topology.kubernetes.io/zone: eu-1a}
    status: &ready {allocatable: {cpu: 4, memory: 15Gi, pods: 110}, conditions: &conditions [{type: Ready, status: "True"}]}
  - metadata:
      name: ip-10-0-2-1
      uid: node-1
      labels: {eks.amazonaws.com/nodegroup: web, topology.kubernetes.io/zone: eu-1b}
    status: *ready
  - metadata:
      name: ip-10-0-2-2
      uid: node-2
      labels: {eks.amazonaws.com/nodegroup: web-spot, eks.amazonaws.com/capacityType: SPOT}
    status: *ready
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-status, namespace: kube-system, uid: status}
data:
  status: |
    nodeGroups:
    - {name: eks-web-1ec5a7b2-0000, health: {minSize: 2, maxSize: 9}}
    - {name: eks-web-spot-2ec5a7b2-0000, health: {minSize: 1, maxSize: 4}}
    - {name: eks-web-large-3ec5a7b2-0000, health: {minSize: 0, maxSize: 50}}
