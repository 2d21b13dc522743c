# A control plane and two shapes. One name tries to break out of its line.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: boss
      uid: node-0
      labels: {node-role.kubernetes.io/control-plane: ""}
    status: &ready {allocatable: {cpu: 4, memory: 15Gi, pods: 110}, conditions: &conditions [{type: Ready, status: "True"}]}
  - metadata:
      name: small-1
      uid: node-1
      labels: {}
    status: *ready
  - metadata:
      name: small-2
      uid: node-2
      labels: {}
    status: {allocatable: {cpu: 4, memory: 15728000Ki, pods: 110}, conditions: *conditions}
  - metadata:
      name: "large\"]\nduration: 1s #"
      uid: node-3
      labels: {}
    status: {allocatable: {cpu: 8, memory: 31Gi, pods: 110}, conditions: *conditions}
