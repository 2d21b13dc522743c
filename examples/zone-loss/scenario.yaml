# One of three zones is lost for twenty minutes. Play it with:
#
#   towtank run examples/zone-loss/scenario.yaml
duration: 40m
load: [services.yaml]

nodeGroups:
  - {name: a, size: 1, labels: {topology.kubernetes.io/zone: a}}
  - {name: b, size: 1, labels: {topology.kubernetes.io/zone: b}}
  - {name: c, size: 1, labels: {topology.kubernetes.io/zone: c}}

steps:
  # Kubernetes notices after 50s, and evicts the zone's Pods five minutes later. Their replacements start elsewhere.
  # Three endpoints cannot be shared fairly between two zones, so web loses its topology hints. Six can, so api does not.
  - {at: 10m, fail: zone/c}

  # The evicted Pods finish terminating and the hints come back, but no Pod moves back by itself.
  - {at: 30m, restore: zone/c}
