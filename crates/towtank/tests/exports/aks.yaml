# Pools with names that YAML would read as a truth value and a number.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: aks-no-123-vmss000000
      uid: node-0
      labels: {kubernetes.azure.com/agentpool: "no"}
    status: &ready {allocatable: {cpu: 4, memory: 15Gi, pods: 110}, conditions: &conditions [{type: Ready, status: "True"}]}
  - metadata:
      name: aks-010-456-vmss000000
      uid: node-1
      labels: {agentpool: "010", kubernetes.azure.com/scalesetpriority: spot}
    status: *ready
