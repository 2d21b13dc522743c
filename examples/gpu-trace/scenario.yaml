# 149 days of an Alibaba GPU cluster: 8,152 tasks on up to 1,523 nodes. What does a shorter unneeded time save, and
# what does it cost in waiting?
#
# The data is not in this repository. Put the two files that are named below beside this one, from data/csv/ of
# https://github.com/hkust-adsl/kubernetes-scheduler-simulator
duration: 150d

demand:
  pool:
    nodes: openb_node_list_all_node.csv
    columns:
      allocatable: {cpu: cpu_milli * 1m, memory: memory_mib * 1Mi, nvidia.com/gpu: gpu}
      labels: {nvidia.com/gpu.product: model}
    # The trace has neither boot times nor prices. These are assumptions.
    group: {bootTime: 3m}
    pricePerHour: {cpu: 0.03, memory: 0.004, nvidia.com/gpu: 1}
  tasks:
    tasks: openb_pod_list_default.csv
    columns:
      name: name
      arrive: creation_time
      start: scheduled_time
      end: deletion_time
      # A task that shares a GPU in the trace takes a whole one here.
      requests: {cpu: cpu_milli * 1m, memory: memory_mib * 1Mi, nvidia.com/gpu: num_gpu}
      nodeLabels: {nvidia.com/gpu.product: gpu_spec}

variants:
  unneeded-10m: {}
  unneeded-2m: {autoscaler: {scale-down-unneeded-time: 2m}}
