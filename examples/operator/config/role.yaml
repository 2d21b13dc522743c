apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: page-operator
rules:
  - {apiGroups: [example.com], resources: [pages], verbs: [get, list, watch]}
  - {apiGroups: [example.com], resources: [pages/status, pages/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
