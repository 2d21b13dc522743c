# Two bursts of work, the first while the provider has no spot Nodes. Which expander copes best?
#
#   towtank run examples/stock-out/scenario.yaml
duration: 3h
load: [workloads.yaml]
seeds: 8 # the random expander depends on luck

nodeGroups:
  - {name: spot, min: 0, max: 10, bootTime: 90s, pricePerHour: 0.07, allocatable: {cpu: 4, memory: 16Gi}}
  - {name: on-demand, min: 0, max: 10, bootTime: 90s, pricePerHour: 0.38, allocatable: {cpu: 8, memory: 32Gi}}

steps:
  - {at: 0s, outOfStock: spot, for: 1h}
  - {at: 5m, scale: deployment/worker, replicas: 12}
  - {at: 45m, scale: deployment/worker, replicas: 0}
  - {at: 1h30m, scale: deployment/worker, replicas: 12}
  - {at: 2h30m, scale: deployment/worker, replicas: 0}

variants:
  least-nodes: {autoscaler: {expander: least-nodes}}
  priority: {autoscaler: {expander: priority}}
  random: {autoscaler: {expander: random}}

expect:
  - {figure: cost, variants: priority, below: {variant: least-nodes}}
  - {figure: worstWait, atMost: 5m}
  - {figure: pendingPods, equals: 0}
