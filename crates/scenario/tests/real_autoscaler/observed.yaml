# What cluster-autoscaler 1.34.3 did with each variant of scenario.yaml.
# `nodes`: the seconds at which a group's Nodes changed. `events`: its Events, with `*` for what differs from run to run or is
# the provider's or Go's own wording.
# `scaleUp`: the states that a group went through in the status ConfigMap.
up-and-down:
  nodes:
    a added: [13.1, 13.2, 13.2]
    a unneeded: [20.3, 20.4, 22.4]
    a tainted: [30.5, 30.5, 32.6]
    a removed: [33.6, 33.6, 35.6]
  scaleUp: {a: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 3 instead of 0 (max: 5)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 3 instead of 0 (max: 5)"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 0->3 (max: 5)}]"
gpus-from-zero:
  nodes:
    gpu added: [39.4, 39.5]
    gpu unneeded: [46.7, 48.8]
    a added: [53.8]
    gpu tainted: [57.2, 59.3]
    gpu removed: [60.2, 62.3]
  scaleUp: {a: [NoActivity, InProgress, NoActivity], gpu: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node gpu-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "gpu-*"'
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 1 instead of 0 (max: 5)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group gpu size set to 2 instead of 0 (max: 5)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 1 instead of 0 (max: 5)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group gpu size to 2 instead of 0 (max: 5)"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 0->1 (max: 5)}]"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{gpu 0->2 (max: 5)}]"
least-waste:
  nodes:
    wide added: [11.1, 11.1]
  scaleUp: {narrow: [NoActivity], wide: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group wide size set to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group wide size to 2 instead of 0 (max: 9)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{wide 0->2 (max: 9)}]"
most-pods:
  nodes:
    wide added: [7.1, 7.1]
  scaleUp: {narrow: [NoActivity], wide: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group wide size set to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group wide size to 2 instead of 0 (max: 9)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{wide 0->2 (max: 9)}]"
priority:
  nodes:
    spot added: [11.3, 11.4, 11.4]
    ondemand added: [13.7]
  scaleUp: {ondemand: [NoActivity, InProgress, NoActivity], spot: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group ondemand size set to 1 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group spot size set to 3 instead of 0 (max: 3)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group ondemand size to 1 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group spot size to 3 instead of 0 (max: 3)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{ondemand 0->1 (max: 9)}]"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{spot 0->3 (max: 3)}]"
balancing:
  nodes:
    b added: [11.5, 11.5, 11.6, 11.6]
    a added: [11.5]
  scaleUp: {a: [NoActivity, InProgress, NoActivity], b: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 3 instead of 2 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group b size set to 4 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 3 instead of 2 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group b size to 4 instead of 0 (max: 9)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{b 0->4 (max: 9)} {a 2->3 (max: 9)}]"
max-nodes-total:
  nodes:
    a added: [11.1, 11.1]
  scaleUp: {a: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 3 instead of 1 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 3 instead of 1 (max: 9)"
    - "ConfigMap Warning MaxNodesTotalReached Max total nodes in cluster reached: 3"
    - "Pod Normal NotTriggerScaleUp pod didn't trigger scale-up: max total nodes in cluster reached"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 1->3 (max: 9)}]"
cores-total:
  nodes:
    a added: [11.1]
  scaleUp: {a: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 2 instead of 1 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 2 instead of 1 (max: 9)"
    - "Pod Normal NotTriggerScaleUp pod didn't trigger scale-up: 1 max cluster cpu limit reached"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 1->2 (max: 9)}]"
no-group-helps:
  nodes:
    a added: [7.0, 7.1]
  scaleUp: {a: [NoActivity, InProgress, NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 2 instead of 0 (max: 2)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 2 instead of 0 (max: 2)"
    - "Pod Normal NotTriggerScaleUp pod didn't trigger scale-up: 1 max node group size reached, 1 node(s) had untolerated taint(s)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 0->2 (max: 2)}]"
refusal:
  nodes:
    a added: [39.5, 39.5]
  scaleUp: {a: [NoActivity, Backoff, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 2 instead of 0 (max: 9)"
    - "ConfigMap Warning FailedToScaleUpGroup Scale-up failed for group a: *"
    - "Pod Normal NotTriggerScaleUp pod didn't trigger scale-up: 1 in backoff after failed scale-up"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 0->2 (max: 9)}]"
out-of-stock:
  nodes:
    ondemand added: [13.2, 13.2]
  scaleUp: {ondemand: [NoActivity, InProgress, NoActivity], spot: [NoActivity, InProgress, Backoff]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group ondemand size set to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group spot size set to 2 instead of 0 (max: 3)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group ondemand size to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group spot size to 2 instead of 0 (max: 3)"
    - "ConfigMap Warning ScaleUpFailed Failed adding 2 nodes to group spot due to OutOfResource.*; source errors: *"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{spot 0->2 (max: 3)}]"
never-registers:
  nodes:
    ondemand added: [29.5, 29.5]
  scaleUp: {ondemand: [NoActivity, InProgress, NoActivity], spot: [NoActivity, InProgress, Backoff]}
  events:
    - "ConfigMap Normal DeleteUnregistered Removed unregistered node spot-*"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group ondemand size set to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group spot size set to 2 instead of 0 (max: 3)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group ondemand size to 2 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group spot size to 2 instead of 0 (max: 3)"
    - "ConfigMap Warning ScaleUpTimedOut Nodes added to group spot failed to register within *"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{spot 0->2 (max: 3)}]"
anti-affinity:
  nodes:
    a unneeded: [2.1]
    a needed: [4.1]
    a added: [11.4, 11.4, 11.5]
  scaleUp: {a: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 4 instead of 1 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 4 instead of 1 (max: 9)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 1->4 (max: 9)}]"
zone-spread:
  nodes:
    a unneeded: [2.1]
    a needed: [4.2]
    b added: [11.3]
    c added: [13.5]
  scaleUp: {a: [NoActivity], b: [NoActivity, InProgress, NoActivity], c: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group b size set to 1 instead of 0 (max: 3)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: group c size set to 1 instead of 0 (max: 3)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group b size to 1 instead of 0 (max: 3)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group c size to 1 instead of 0 (max: 3)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{b 0->1 (max: 3)}]"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{c 0->1 (max: 3)}]"
new-pod-delay:
  nodes:
    wide added: [19.4]
  scaleUp: {narrow: [NoActivity], wide: [NoActivity, InProgress, NoActivity]}
  events:
    - "ConfigMap Normal ScaledUpGroup Scale-up: group wide size set to 1 instead of 0 (max: 9)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group wide size to 1 instead of 0 (max: 9)"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{wide 0->1 (max: 9)}]"
needed-again:
  nodes:
    a unneeded: [2.1, 18.4]
    a needed: [8.2]
    a tainted: [28.6]
    a removed: [31.6]
  scaleUp: {a: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
threshold:
  nodes:
    a unneeded: [2.1]
    a tainted: [12.5]
    a removed: [20.7]
  scaleUp: {a: [NoActivity], b: [NoActivity], spare: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDown Scale-down: node a-* removed with drain"
    - "ConfigMap Normal ScaleDown Scale-down: removing node a-*, utilization: *0.25*, pods to reschedule: near-a-*"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal ScaleDown deleting pod for node scale down"
minimum-cores:
  nodes:
    a unneeded: [2.1, 2.2, 2.2]
    a tainted: [12.7, 12.7]
    a removed: [13.7, 13.8]
  scaleUp: {a: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
drain:
  nodes:
    a unneeded: [2.0, 2.0]
    a tainted: [12.3, 20.6]
    a removed: [20.4, 28.7]
  scaleUp: {a: [NoActivity], spare: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDown Scale-down: node a-* removed with drain"
    - "ConfigMap Normal ScaleDown Scale-down: removing node a-*, utilization: *0.25*, pods to reschedule: near-a-*,near-a-*"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal ScaleDown deleting pod for node scale down"
budget:
  nodes:
    a unneeded: [18.4]
    a tainted: [28.7]
    a removed: [37.5]
  scaleUp: {a: [NoActivity], spare: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDown Scale-down: node a-* removed with drain"
    - "ConfigMap Normal ScaleDown Scale-down: removing node a-*, utilization: *0.25*, pods to reschedule: near-a-*,near-a-*"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal ScaleDown deleting pod for node scale down"
eviction-refused:
  nodes:
    a unneeded: [2.0]
    a tainted: [12.3]
    a untainted: [25.4]
  scaleUp: {a: [NoActivity], spare: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDown Scale-down: removing node a-*, utilization: *0.25*, pods to reschedule: near-a-*,near-a-*"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Node Warning ScaleDownFailed failed to drain and delete node: *failed to evict * within allowed timeout*"
    - "Pod Normal ScaleDown deleting pod for node scale down"
    - "Pod Warning ScaleDownFailed failed to delete pod for ScaleDown"
batches:
  nodes:
    a unneeded: [2.1, 2.1, 2.1, 2.1, 4.3]
    a tainted: [13.0, 13.0, 21.6, 21.6]
    a removed: [20.1, 20.1, 28.6, 28.7]
    a needed: [29.8]
  scaleUp: {a: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
blocking-pods:
  nodes:
    safe unneeded: [2.2]
    memory unneeded: [2.2]
    safe tainted: [12.9]
    memory tainted: [12.9]
    safe removed: [21.0]
    memory removed: [21.0]
  scaleUp: {bare: [NoActivity], disk: [NoActivity], memory: [NoActivity], safe: [NoActivity], system: [NoActivity], unsafe: [NoActivity], spare: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDown Scale-down: node memory-* removed with drain"
    - "ConfigMap Normal ScaleDown Scale-down: node safe-* removed with drain"
    - "ConfigMap Normal ScaleDown Scale-down: removing node memory-*, utilization: *0.0625*, pods to reschedule: memory-*"
    - "ConfigMap Normal ScaleDown Scale-down: removing node safe-*, utilization: *0.0625*, pods to reschedule: safe-*"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal ScaleDown deleting pod for node scale down"
after-add-global:
  nodes:
    b unneeded: [8.2]
    a added: [11.2]
    a unneeded: [16.5]
    a tainted: [28.7]
    b tainted: [28.7]
    b removed: [31.8]
    a removed: [31.8]
  scaleUp: {a: [NoActivity, InProgress, NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node b-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "b-*"'
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 2 instead of 1 (max: 5)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 2 instead of 1 (max: 5)"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 1->2 (max: 5)}]"
after-add-local:
  nodes:
    b unneeded: [8.3]
    a added: [11.2]
    b tainted: [18.6]
    b removed: [21.6]
    a unneeded: [28.7]
    a tainted: [38.9]
    a removed: [41.9]
  scaleUp: {a: [NoActivity, InProgress, NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node b-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "b-*"'
    - "ConfigMap Normal ScaledUpGroup Scale-up: group a size set to 2 instead of 1 (max: 5)"
    - "ConfigMap Normal ScaledUpGroup Scale-up: setting group a size to 2 instead of 1 (max: 5)"
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Pod Normal TriggeredScaleUp pod triggered scale-up: [{a 1->2 (max: 5)}]"
after-delete-global:
  nodes:
    a unneeded: [4.1, 14.3]
    a tainted: [14.3, 34.6]
    b unneeded: [14.3]
    a removed: [17.3, 37.6]
    b tainted: [34.6]
    b removed: [37.6]
  scaleUp: {a: [NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node b-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "b-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
after-delete-local:
  nodes:
    a unneeded: [4.2, 14.7, 39.3]
    a tainted: [14.7, 49.6]
    b unneeded: [14.7]
    a removed: [17.7, 52.6]
    a needed: [18.8]
    b tainted: [25.0]
    b removed: [28.0]
  scaleUp: {a: [NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node b-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "b-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
after-failure-global:
  nodes:
    a unneeded: [4.1]
    a tainted: [14.3, 28.7]
    b unneeded: [14.3]
    a untainted: [17.3]
    b tainted: [24.5]
    b removed: [27.6]
    a removed: [31.7]
  scaleUp: {a: [NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node b-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "b-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Node Warning ScaleDownFailed failed to delete empty node: *"
after-failure-local:
  nodes:
    a unneeded: [4.1, 38.7]
    a tainted: [14.3, 49.0]
    b unneeded: [14.3]
    a untainted: [17.4]
    a needed: [18.4]
    b tainted: [24.5]
    b removed: [27.5]
    a removed: [52.0]
  scaleUp: {a: [NoActivity], b: [NoActivity]}
  events:
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node a-* removed"
    - "ConfigMap Normal ScaleDownEmpty Scale-down: empty node b-* removed"
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "a-*"'
    - 'ConfigMap Normal ScaleDownEmpty Scale-down: removing empty node "b-*"'
    - "Node Normal ScaleDown marked the node as toBeDeleted/unschedulable"
    - "Node Warning ScaleDownFailed failed to delete empty node: *"
