# The same Pods under two scheduler configurations. Play both with:
#
#   towtank run examples/packing/scenario.yaml
duration: 10m
load: [services.yaml]

nodeGroups:
  - {name: a, size: 2, allocatable: {cpu: 4, memory: 16Gi}, labels: {topology.kubernetes.io/zone: a}}
  - {name: b, size: 2, allocatable: {cpu: 4, memory: 16Gi}, labels: {topology.kubernetes.io/zone: b}}
  - {name: c, size: 2, allocatable: {cpu: 4, memory: 16Gi}, labels: {topology.kubernetes.io/zone: c}}

steps:
  # Each of these Pods needs a Node almost to itself. Spreading has left none; packing has.
  - {at: 5m, scale: deployment/trainer, replicas: 2}

variants:
  spreading: {}
  packing: {schedulerConfig: packing.yaml}
