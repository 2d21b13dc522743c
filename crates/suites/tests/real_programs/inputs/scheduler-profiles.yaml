apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: default-scheduler
  - schedulerName: packing
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
            resources: [{name: cpu, weight: 3}, {name: memory, weight: 1}, {name: example.com/gpu, weight: 5}]
      - name: InterPodAffinity
        args: {hardPodAffinityWeight: 40}
  - schedulerName: shaped
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: RequestedToCapacityRatio
            resources: [{name: cpu, weight: 2}, {name: memory, weight: 3}, {name: ephemeral-storage, weight: 1}]
            requestedToCapacityRatio:
              shape: [{utilization: 10, score: 0}, {utilization: 60, score: 10}, {utilization: 95, score: 3}]
      - name: NodeResourcesBalancedAllocation
        args:
          resources: [{name: cpu}, {name: memory}, {name: ephemeral-storage}, {name: example.com/gpu}]
      - name: InterPodAffinity
        args: {ignorePreferredTermsOfExistingPods: true}
  - schedulerName: weighted
    plugins:
      multiPoint:
        enabled: [{name: ImageLocality, weight: 7}, {name: PodTopologySpread, weight: 4}]
      score:
        enabled: [{name: PodTopologySpread, weight: 9}]
        disabled: [{name: NodeResourcesBalancedAllocation}]
    pluginConfig:
      - name: InterPodAffinity
        args: {hardPodAffinityWeight: 0}
      - name: NodeAffinity
        args:
          addedAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 30, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}
  - schedulerName: listed
    pluginConfig:
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints:
            - {topologyKey: topology.kubernetes.io/zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}
            - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
            - {topologyKey: kubernetes.io/hostname, maxSkew: 2, whenUnsatisfiable: ScheduleAnyway}
