apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy: {type: MostAllocated}
      # By default a Deployment's Pods are spread over Nodes and zones, which would outweigh the packing.
      - name: PodTopologySpread
        args: {defaultingType: List}
    plugins:
      score:
        enabled: [{name: NodeResourcesFit, weight: 5}]
