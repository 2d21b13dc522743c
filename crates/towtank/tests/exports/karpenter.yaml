# One pool with two types of machine.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: ip-10-0-1-1
      uid: node-0
      labels: {karpenter.sh/nodepool: default, node.kubernetes.io/instance-type: m5.xlarge, karpenter.sh/capacity-type: spot}
    status: &ready {allocatable: {cpu: 4, memory: 15Gi, pods: 110}, conditions: &conditions [{type: Ready, status: "True"}]}
  - metadata:
      name: ip-10-0-1-2
      uid: node-1
      labels: {karpenter.sh/nodepool: default, node.kubernetes.io/instance-type: c5.xlarge, karpenter.sh/capacity-type: spot}
    status: *ready
