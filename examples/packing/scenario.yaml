# The same Pods under two scheduler configurations, with the cluster autoscaler at its defaults.
#
#   towtank run examples/packing/scenario.yaml
duration: 1h
load: [services.yaml]

nodeGroups:
  - name: general
    min: 0
    max: 12
    size: 6
    zones: [a, b, c]
    bootTime: 90s
    pricePerHour: 0.19
    allocatable: {cpu: 4, memory: 16Gi}

steps:
  # Each of these Pods needs a Node almost to itself. Spreading has left none; packing has.
  - {at: 5m, scale: deployment/trainer, replicas: 2}

variants:
  spreading: {}
  packing: {schedulerConfig: packing.yaml}

expect:
  - {figure: cost, variants: packing, below: {variant: spreading}}
  - {figure: evictions, variants: packing, equals: 0}
