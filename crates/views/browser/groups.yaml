- { name: web, min: 6, max: 12, zones: [a, b, c], pricePerHour: 0.19, allocatable: { cpu: 4, memory: 16Gi } }
- name: gpu
  min: 0
  max: 4
  zones: [a]
  bootTime: 1s
  pricePerHour: 3.06
  allocatable: { cpu: 2, memory: 16Gi, nvidia.com/gpu: 1 }
  taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]
