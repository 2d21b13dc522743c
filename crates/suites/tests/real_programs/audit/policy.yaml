apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [Panic]
omitManagedFields: true
rules:
  - {level: None, users: ["system:apiserver"]}
  - {level: None, nonResourceURLs: ["/livez*", /version]}
  - {level: Metadata, userGroups: ["system:unauthenticated"]}
  - level: RequestResponse
    omitManagedFields: false
    resources: [{resources: [configmaps], resourceNames: [named]}]
  - {level: Metadata, resources: [{resources: [secrets]}], omitStages: [RequestReceived]}
  - {level: Request, resources: [{resources: ["*/status"]}]}
  - {level: Metadata, resources: [{resources: [pods]}], verbs: [get]}
  - {level: Request, resources: [{group: apps, resources: ["deployments/*"]}], verbs: [create, get]}
  - {level: None, resources: [{group: coordination.k8s.io}]}
  - {level: RequestResponse, namespaces: [shop]}
  - {level: Request, namespaces: [""], verbs: [create]}
  - {level: Metadata, verbs: [get, post]}
