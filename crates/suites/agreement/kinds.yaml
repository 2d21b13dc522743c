# The kinds that objects are generated for. An object starts as the least that values.yaml allows, merged with:
#
#   base           what else makes it valid
#   status         the same for a write of its status
#   apiVersion     where a kind has several; its row is then named KIND.ANYTHING
#   namespace      for a kind that would limit the others in `default`
#   alone          its objects take names or addresses that no other may hold meanwhile
#   dryIf          a write that contains this text would disturb the server, and is a dry run
#   until          the server's own controller writes this text: wait for it, and make later writes dry runs
#   subresources   a change inside this field mostly goes to that subresource
#   rarely         fields that this kind forbids, and that only its broken objects get
#   before         requests that go first, and `request`, the method and path in place of a create

setup: |
  POST /api/v1/namespaces {"metadata":{"name":"limited"}}
  POST /api/v1/namespaces/default/serviceaccounts {"metadata":{"name":"default"}}
  POST /api/v1/namespaces/default/serviceaccounts {"metadata":{"name":"runner"}}
  POST /apis/node.k8s.io/v1/runtimeclasses {"metadata":{"name":"sandbox"},"handler":"sandbox","overhead":{"podFixed":{"cpu":"100m"}}}
  POST /api/v1/namespaces/default/secrets {"metadata":{"name":"bound"}}
  GET /version pause

kinds:
  Pod:
    base: {spec: &pod {containers: [{name: main, image: "app:1"}]}}
    subresources: {ephemeralcontainers: ephemeralContainers, resize: resources}
  PodTemplate: {base: {template: &template {metadata: {labels: {app: web}}, spec: *pod}}}
  ReplicationController: {base: {spec: {template: *template}}, status: &counts {replicas: 3, readyReplicas: 2}}
  ReplicaSet: {base: &workload {spec: {selector: {matchLabels: {app: web}}, template: *template}}, status: *counts}
  Deployment: {base: *workload, status: *counts}
  StatefulSet: {base: *workload, status: *counts}
  DaemonSet: {base: *workload}
  ControllerRevision: {base: {data: {a: 1}}}
  Job: {base: {spec: {template: *template}}}
  CronJob: {base: {spec: {schedule: "0 * * * *", jobTemplate: {spec: {template: *template}}}}}
  HorizontalPodAutoscaler:
    base: &scaler {spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
  HorizontalPodAutoscaler.v1: {apiVersion: autoscaling/v1, base: *scaler}
  PodDisruptionBudget: {}

  Binding:
    base: {target: {kind: Node, name: alpha}}
    before: &a-pod |
      POST /api/v1/namespaces/default/pods quiet {"metadata":{"name":"$name"},"spec":{"containers":[{"name":"main","image":"app:1"}]}}
  Eviction: {before: *a-pod, request: [POST, /api/v1/namespaces/default/pods/$name/eviction]}
  Scale:
    before: |
      POST /apis/apps/v1/namespaces/default/deployments quiet from-yaml
        {metadata: {name: $name}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: app}]}}}}
    request: [PUT, /apis/apps/v1/namespaces/default/deployments/$name/scale]
  TokenRequest:
    before: |
      POST /api/v1/namespaces/default/serviceaccounts quiet {"metadata":{"name":"$name"}}
    request: [POST, /api/v1/namespaces/default/serviceaccounts/$name/token]

  ConfigMap: {}
  Secret: {}
  ServiceAccount: {}
  Namespace: {}
  Node: {}
  Lease: {}
  LimitRange: {namespace: limited}
  ResourceQuota: {namespace: limited}
  PriorityClass: {dryIf: '"globalDefault":true'}
  RuntimeClass: {}
  Event: {base: {involvedObject: {kind: Pod, name: alpha, namespace: default}}}
  Event.events:
    apiVersion: events.k8s.io/v1
    base: {reportingController: example.com/reporter, reportingInstance: alpha, action: Act, reason: Because, type: Normal, regarding: {namespace: default}}

  Service: {alone: true, base: {spec: {ports: [{port: 80}]}}}
  Endpoints: {}
  EndpointSlice: {}
  Ingress: {base: {spec: {defaultBackend: {service: {name: alpha, port: {number: 80}}}}}}
  IngressClass: {base: {spec: {controller: example.com/first}}}
  NetworkPolicy: {}
  IPAddress: {alone: true, base: {metadata: {name: 192.0.2.44}, spec: {parentRef: {resource: widgets, name: alpha}}}}
  ServiceCIDR: {alone: true, base: {spec: {cidrs: [172.30.0.0/24]}}}

  PersistentVolume: {base: {spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /srv}}}}
  PersistentVolumeClaim: {}
  StorageClass: {}
  VolumeAttributesClass: {base: {parameters: {speed: fast}}}
  VolumeAttachment:
    base: {spec: {source: {persistentVolumeName: alpha}}}
    # An inline volume may have no source but `csi`.
    rarely: [gcePersistentDisk, awsElasticBlockStore, hostPath, glusterfs, nfs, rbd, iscsi, cinder, cephfs, fc, flocker, flexVolume, azureFile, vsphereVolume, quobyte, azureDisk, photonPersistentDisk, portworxVolume, scaleIO, local, storageos, claimRef, nodeAffinity]
  CSIDriver: {}
  CSINode: {}
  CSIStorageCapacity: {}

  DeviceClass: {}
  ResourceClaim: {base: {spec: &devices {devices: {requests: [{name: gpu, exactly: {deviceClassName: alpha}}]}}}}
  ResourceClaimTemplate: {base: {spec: {spec: *devices}}}
  ResourceSlice: {base: {spec: {nodeName: alpha}}}

  Role: {}
  ClusterRole: {}
  RoleBinding: {}
  ClusterRoleBinding: {}
  CertificateSigningRequest: {base: {spec: {usages: [client auth]}}, subresources: {approval: conditions}}
  TokenReview: {base: {spec: {token: alpha}}}
  SelfSubjectReview: {}
  SelfSubjectRulesReview: {base: {spec: {namespace: default}}}
  SelfSubjectAccessReview: {base: {metadata: {name: null}, spec: {resourceAttributes: {verb: get}}}}
  SubjectAccessReview: {base: &review {metadata: {name: null}, spec: {user: nobody, resourceAttributes: {namespace: default}}}}
  LocalSubjectAccessReview: {base: *review}

  FlowSchema: {until: Dangling, base: {spec: {priorityLevelConfiguration: {name: absent}}}}
  PriorityLevelConfiguration: {base: {spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}}
  MutatingWebhookConfiguration: {}
  ValidatingWebhookConfiguration: {}
  ValidatingAdmissionPolicy:
    base:
      spec:
        validations: [{expression: "true"}]
        matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [nothing.example.com], apiVersions: [v9], resources: [widgets]}]}
  ValidatingAdmissionPolicyBinding: {base: {spec: {policyName: absent, validationActions: [Deny]}}}
  APIService:
    dryIf: '"service"'
    base: {metadata: {name: v1.$name.example.com}, spec: {group: $name.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10}}
    until: Local
  CustomResourceDefinition:
    until: InitialNamesAccepted
    base:
      metadata: {name: widgets.$name.example.com}
      spec: {versions: [{schema: {openAPIV3Schema: {}}}]}
