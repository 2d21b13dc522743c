# In the shape that kube-scheduler-simulator's "Export" saves.
nodes:
  - metadata: {name: small}
    status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
  - metadata: {name: large}
    status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}}
pods:
  - metadata: {name: web, namespace: default}
    spec:
      containers: [{name: web, image: "web:1", resources: {requests: {cpu: "2", memory: 8Gi}}}]
pvs: []
pvcs: []
storageClasses: []
priorityClasses: []
namespaces: null
schedulerConfig:
  profiles:
    - schedulerName: default-scheduler
      pluginConfig:
        - name: NodeResourcesFit
          args: {scoringStrategy: {type: MostAllocated}}
