apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy: {type: MostAllocated}
    plugins:
      score:
        enabled: [{name: NodeResourcesFit, weight: 5}]
        # By default a Deployment's Pods are spread over Nodes and zones, which works against packing.
        disabled: [{name: PodTopologySpread}]
