# Each variant was also played against cluster-autoscaler 1.34.3; observed.yaml holds what that did.
duration: 30s
load: [workloads.yaml]
autoscaler:
  scan-interval: 2s
  scale-down-unneeded-time: 9s
  scale-down-delay-after-add: 0s
  unremovable-node-recheck-timeout: 7s
  node-delete-delay-after-taint: 3s
variants:
  up-and-down:
    duration: 42s
    load: [workloads.yaml, agent.yaml]
    nodeGroups: [{name: a, max: 5, bootTime: 7s}]
    steps:
      - {at: 3s, scale: deployment/small, replicas: 7}
      - {at: 19s, scale: deployment/small, replicas: 0}
  gpus-from-zero:
    duration: 68s
    nodeGroups:
      - {name: a, max: 5, bootTime: 5s}
      - name: gpu
        max: 5
        bootTime: 5s
        allocatable: {nvidia.com/gpu: 2}
        labels: {accelerator: t4}
        taints: [{key: gpu, effect: NoSchedule}]
    steps:
      - {at: 3s, scale: deployment/training, replicas: 3}
      - {at: 45s, scale: deployment/training, replicas: 0}
      - {at: 45s, scale: deployment/large, replicas: 1}
  least-waste:
    duration: 20s
    nodeGroups:
      - {name: narrow, max: 9, bootTime: 5s}
      - {name: wide, max: 9, bootTime: 5s, allocatable: {cpu: 6, memory: 8Gi}}
    steps: &four-large [{at: 3s, scale: deployment/large, replicas: 4}]
  most-pods:
    duration: 20s
    autoscaler: {expander: most-pods}
    nodeGroups:
      - {name: narrow, max: 9, bootTime: 5s, allocatable: {cpu: 2, memory: 2Gi}}
      - {name: wide, max: 9, bootTime: 5s, allocatable: {cpu: 16, memory: 64Gi}}
    steps:
      - {at: 0s, scale: deployment/large, replicas: 5}
      - {at: 0s, scale: deployment/small, replicas: 8}
  priority:
    duration: 24s
    load: &with-priorities [workloads.yaml, priorities.yaml]
    autoscaler: {expander: priority}
    nodeGroups: &spot-first
      - {name: ondemand, max: 9, bootTime: 5s}
      - {name: spot, max: 3, bootTime: 5s}
    steps: *four-large
  balancing:
    duration: 20s
    autoscaler: {balance-similar-node-groups: true}
    nodeGroups:
      - {name: a, min: 2, max: 9, bootTime: 5s, labels: {topology.kubernetes.io/zone: a}}
      - {name: b, max: 9, bootTime: 5s, labels: {topology.kubernetes.io/zone: b}}
    steps: [{at: 3s, scale: deployment/large, replicas: 7}]
  max-nodes-total:
    duration: 20s
    autoscaler: {max-nodes-total: 3}
    nodeGroups: &one-group [{name: a, min: 1, max: 9, bootTime: 5s}]
    steps: *four-large
  cores-total:
    duration: 20s
    autoscaler: {cores-total: "0:10"}
    nodeGroups: *one-group
    steps: *four-large
  no-group-helps:
    duration: 20s
    nodeGroups:
      - {name: a, max: 2, bootTime: 5s}
      - {name: b, max: 2, bootTime: 5s, taints: [{key: reserved, value: batch, effect: NoSchedule}]}
    steps:
      - {at: 0s, scale: deployment/on-a, replicas: 3}
      - {at: 0s, scale: deployment/huge, replicas: 1}
  refusal:
    duration: 48s
    autoscaler: {initial-node-group-backoff-duration: 9s}
    nodeGroups: [{name: a, max: 9, bootTime: 5s}]
    steps:
      - {at: 0s, refuse: a, for: 25s}
      - {at: 3s, scale: deployment/large, replicas: 2}
  out-of-stock:
    duration: 24s
    load: *with-priorities
    autoscaler: {expander: priority}
    nodeGroups: *spot-first
    steps:
      - {at: 0s, outOfStock: spot}
      - {at: 3s, scale: deployment/large, replicas: 2}
  never-registers:
    duration: 40s
    load: *with-priorities
    autoscaler: {expander: priority, max-node-provision-time: 15s}
    nodeGroups: *spot-first
    steps:
      - {at: 0s, neverDeliver: spot}
      - {at: 3s, scale: deployment/large, replicas: 2}
  anti-affinity:
    nodeGroups: [{name: a, size: 1, max: 9, bootTime: 5s}]
    steps: [{at: 3s, scale: deployment/apart, replicas: 4}]
  zone-spread:
    nodeGroups:
      - {name: a, size: 1, max: 3, bootTime: 5s, labels: {topology.kubernetes.io/zone: a}}
      - {name: b, max: 3, bootTime: 5s, labels: {topology.kubernetes.io/zone: b}}
      - {name: c, max: 3, bootTime: 5s, allocatable: {cpu: 8}, labels: {topology.kubernetes.io/zone: c}}
    steps: [{at: 3s, scale: deployment/spread, replicas: 3}]
  new-pod-delay:
    autoscaler: {new-pod-scale-up-delay: 12s, expander: least-nodes}
    nodeGroups:
      - {name: narrow, max: 9, bootTime: 5s}
      - {name: wide, max: 9, bootTime: 5s, allocatable: {cpu: 16, memory: 64Gi}}
    steps: *four-large
  needed-again:
    duration: 40s
    nodeGroups: [{name: a, size: 1, max: 1}]
    steps:
      - {at: 7s, scale: deployment/large, replicas: 1}
      - {at: 17s, scale: deployment/large, replicas: 0}
  threshold:
    load: [workloads.yaml, agent.yaml]
    autoscaler: {scale-down-utilization-threshold: 0.25}
    nodeGroups: [{name: a, size: 1, max: 1}, {name: b, size: 1, max: 1}, {name: spare, size: 1}]
    steps:
      - {at: 0s, scale: deployment/near-a, replicas: 1}
      - {at: 0s, scale: deployment/near-b, replicas: 2}
  minimum-cores:
    autoscaler: {cores-total: "7:100", node-delete-delay-after-taint: 1s}
    nodeGroups: [{name: a, size: 4, max: 4}]
    steps: [{at: 0s, patch: node/a-1, with: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}}}]
  drain:
    duration: 40s
    nodeGroups: [{name: a, size: 2, max: 2}, {name: spare, size: 1}]
    steps: [{at: 0s, scale: deployment/near-a, replicas: 4}]
  budget:
    duration: 56s
    load: [workloads.yaml, budget.yaml]
    nodeGroups: [{name: a, size: 1, max: 1}, {name: spare, size: 1}]
    steps:
      - {at: 0s, scale: deployment/near-a, replicas: 2}
      - {at: 13s, patch: pdb/near-a, with: {spec: {minAvailable: 0}}}
  eviction-refused:
    duration: 34s
    load: [workloads.yaml, budget.yaml]
    autoscaler: {max-pod-eviction-time: 5s}
    nodeGroups: [{name: a, size: 1, max: 1}, {name: spare, size: 1}]
    steps:
      - at: 0s
        patch: deployment/near-a
        with:
          spec: {replicas: 2, template: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}}}
  batches:
    duration: 40s
    autoscaler: {max-scale-down-parallelism: 2, node-deletion-batcher-interval: 4s}
    nodeGroups: [{name: a, min: 1, size: 5, max: 5}]
  blocking-pods:
    duration: 44s
    load: [blockers.yaml]
    autoscaler: {max-drain-parallelism: 5}
    nodeGroups:
      - {name: bare, size: 1, max: 1}
      - {name: disk, size: 1, max: 1}
      - {name: memory, size: 1, max: 1}
      - {name: safe, size: 1, max: 1}
      - {name: system, size: 1, max: 1}
      - {name: unsafe, size: 1, max: 1}
      - {name: spare, size: 1}
  after-add-global:
    duration: 48s
    autoscaler: {scale-down-delay-after-add: 21s}
    nodeGroups: &one-each
      - {name: a, size: 1, max: 5, bootTime: 5s}
      - {name: b, size: 1, max: 5, bootTime: 5s}
    steps: &a-grows-then-both-idle
      - {at: 0s, scale: deployment/on-a, replicas: 1}
      - {at: 0s, scale: deployment/on-b, replicas: 1}
      - {at: 3s, scale: deployment/on-a, replicas: 2}
      - {at: 7s, scale: deployment/on-b, replicas: 0}
      - {at: 15s, scale: deployment/on-a, replicas: 1}
  after-add-local:
    duration: 48s
    autoscaler: {scale-down-delay-after-add: 21s, scale-down-delay-type-local: true}
    nodeGroups: *one-each
    steps: *a-grows-then-both-idle
  after-delete-global:
    duration: 60s
    autoscaler: {scale-down-delay-after-delete: 20s}
    nodeGroups: &two-and-one [{name: a, size: 2, max: 5}, {name: b, size: 1, max: 5}]
    steps: &one-idles-then-all
      - {at: 0s, scale: deployment/on-a, replicas: 2}
      - {at: 0s, scale: deployment/on-b, replicas: 1}
      - {at: 3s, scale: deployment/on-a, replicas: 1}
      - {at: 13s, scale: deployment/on-a, replicas: 0}
      - {at: 13s, scale: deployment/on-b, replicas: 0}
  after-delete-local:
    duration: 60s
    autoscaler: {scale-down-delay-after-delete: 20s, scale-down-delay-type-local: true}
    nodeGroups: *two-and-one
    steps: *one-idles-then-all
  after-failure-global:
    duration: 60s
    autoscaler: {scale-down-delay-after-failure: 20s}
    nodeGroups: *one-each
    steps: &a-fails-once
      - {at: 0s, failDeletion: a, for: 23s}
      - {at: 0s, scale: deployment/on-a, replicas: 1}
      - {at: 0s, scale: deployment/on-b, replicas: 1}
      - {at: 3s, scale: deployment/on-a, replicas: 0}
      - {at: 13s, scale: deployment/on-b, replicas: 0}
  after-failure-local:
    duration: 60s
    autoscaler: {scale-down-delay-after-failure: 20s, scale-down-delay-type-local: true}
    nodeGroups: *one-each
    steps: *a-fails-once
