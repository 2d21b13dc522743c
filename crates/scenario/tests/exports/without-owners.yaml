# Pods of each kind of controller, and of their owners only a Deployment.
apiVersion: v1
kind: NodeList
items:
  - {metadata: {name: one, uid: n1}, status: &ready {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}}
  - {metadata: {name: two, uid: n2}, status: *ready}
  - {metadata: {name: bare, uid: n3}, status: *ready}
  - {metadata: {name: gpu, uid: n4}, status: *ready}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, uid: d1}
spec:
  selector: {matchLabels: {app: shop}}
  template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: a, image: a}]}}
---
apiVersion: v1
kind: PodList
items:
  - metadata: {name: agent-a, uid: p1, labels: {controller-revision-hash: abc}, ownerReferences: &agent [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: o1, controller: true}]}
    spec: &on-one {nodeName: one, containers: &containers [{name: a, image: a}]}
    status: &running {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - metadata: {name: agent-b, uid: p2, ownerReferences: *agent}
    spec:
      nodeName: two
      containers: *containers
      priorityClassName: urgent
      priority: 7
      serviceAccountName: agent
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [two]}]}]}}}
    status: *running
  - metadata: {name: web-a, uid: p3, labels: {app: web}, ownerReferences: [{apiVersion: extensions/v1beta1, kind: ReplicaSet, name: web, uid: o2, controller: true}]}
    spec: *on-one
    status: *running
  - metadata: {name: web-lookalike, uid: p4, labels: {app: web}}
    spec: *on-one
    status: *running
  - metadata: {name: shop-5d8f-a, uid: p5, labels: {app: shop, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: shop-5d8f, uid: o3, controller: true}]}
    spec: *on-one
    status: *running
  - metadata: {name: db-1, uid: p6, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: o4, controller: true}]}
    spec: *on-one
    status: *running
  - metadata: {name: gappy-0, uid: p7, ownerReferences: &gappy [{apiVersion: apps/v1, kind: StatefulSet, name: gappy, uid: o5, controller: true}]}
    spec: *on-one
    status: *running
  - {metadata: {name: gappy-9, uid: p8, ownerReferences: *gappy}, spec: *on-one, status: *running}
  - metadata: {name: report-a, uid: p9, ownerReferences: &report [{apiVersion: batch/v1, kind: Job, name: report, uid: o6, controller: true}]}
    spec: &job {nodeName: one, restartPolicy: Never, containers: *containers}
    status: *running
  - {metadata: {name: report-b, uid: p10, ownerReferences: *report}, spec: *job, status: {phase: Succeeded}}
  - metadata: {name: old-a, uid: p11, ownerReferences: [{apiVersion: v1, kind: ReplicationController, name: old, uid: o7, controller: true}]}
    spec: *on-one
    status: *running
