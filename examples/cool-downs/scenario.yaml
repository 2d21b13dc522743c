# The night's training ends just as the morning's traffic begins to rise. By default each scale-up of the web Nodes
# holds back scale-down in the whole cluster, so the empty GPU Nodes stay. Is a cool-down for each group better?
#
#   towtank run examples/cool-downs/scenario.yaml
duration: 2h
load: [workloads.yaml]

nodeGroups:
  - {name: web, min: 1, max: 10, bootTime: 90s, pricePerHour: 0.19, allocatable: {cpu: 4, memory: 16Gi}}
  - name: gpu
    min: 0
    max: 4
    size: 4
    bootTime: 3m
    pricePerHour: 3.06
    allocatable: {cpu: 8, memory: 61Gi, nvidia.com/gpu: 1}
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]

steps:
  - {at: 10m, scale: deployment/trainer, replicas: 0}
  - {at: 15m, scale: deployment/web, replicas: 8}
  - {at: 23m, scale: deployment/web, replicas: 12}
  - {at: 31m, scale: deployment/web, replicas: 16}
  - {at: 39m, scale: deployment/web, replicas: 20}
  - {at: 47m, scale: deployment/web, replicas: 24}
  - {at: 55m, scale: deployment/web, replicas: 28}

variants:
  cluster-wide: {autoscaler: {scale-down-delay-type-local: false}}
  per-group: {autoscaler: {scale-down-delay-type-local: true}}

expect:
  - {figure: cost, variants: per-group, below: {variant: cluster-wide}}
  - {figure: worstWait, atMost: 2m}
