# What generated objects hold. A key is `Struct.field`, `field` or `(type)`, tried in that order, and one entry may have
# several keys. Where two structs share a name, write `rbac.v1.Subject`.
#
# Nothing here may make a server call out: URLs name a closed loopback port, Services do not exist, and webhooks and
# policies match only a group and a version that nobody serves.

# Choices for a field, or for its items. A field that is not listed takes its enumeration, or its type's choices.
plausible:
  (string): [alpha, beta, gamma-1]
  (bool): [true, true, false]
  (int): [1, 2, 5]
  (float): [1.5]
  (bytes): [aGVsbG8=, AAEC]
  (time): ["2020-01-02T03:04:05Z", "2020-06-07T08:09:10Z"]
  (microtime): ["2020-01-02T03:04:05.000006Z", "2020-06-07T08:09:10.500000Z"]
  (quantity): ["1", 1500m, 2Gi, 3]
  (intorstring): [1, 2, 25%]
  (raw): [{a: 1}, {kind: Thing, apiVersion: example.com/v1, size: [1, 2]}]
  (string-map): [{tier: front}, {example.com/role: db, tier: back}]
  (quantity-map): [{cpu: 500m}, {cpu: "1", memory: 1Gi}, {memory: 128Mi, ephemeral-storage: 1G}]

  # Metadata and references
  ObjectMeta.name: [$name]
  ObjectMeta.namespace: [default]
  ObjectMeta.resourceVersion: [""]
  ObjectMeta.labels: [{app: web, tier: front}, {app: web, example.com/role: db}]
  ObjectMeta.finalizers: [example.com/keep, example.com/keep, orphan]
  generateName: [made-]
  uid: [11111111-2222-4333-8444-555555555555]
  apiVersion: [v1, apps/v1]
  apiGroup: [example.com]
  ManagedFieldsEntry.operation: [Update, Apply]
  fieldsType: [FieldsV1]
  fieldsV1: [{"f:metadata": {"f:labels": {"f:old": {}}}}]
  OwnerReference.kind ObjectReference.kind CrossVersionObjectReference.kind: [Deployment, Pod]
  ObjectReference.namespace: [default]
  LabelSelectorRequirement.operator FieldSelectorRequirement.operator: [In, NotIn, Exists]
  LabelSelectorRequirement.key: [app]
  LabelSelectorRequirement.values: [web]
  matchLabels ReplicationControllerSpec.selector: [{app: web}]
  status: ["True", "False", Unknown]
  ModifyVolumeStatus.status: [Pending, InProgress, Infeasible]
  reason: [Because, Other]
  ip podIP hostIP loadBalancerIP externalIPs nameservers addresses: [192.0.2.1, 192.0.2.7]

  # Pods
  Container.name: [side, helper]
  EphemeralContainer.name: [debug]
  containerName targetContainerName ContainerStatus.name: [main]
  image reference: [busybox, "example.com/app:1.2", "app:latest"]
  containerPort hostPort port endPort number: [80, 8080]
  NetworkPolicyPort.endPort: [9000]
  HTTPGetAction.port TCPSocketAction.port targetPort: [80, http]
  Container.restartPolicy EphemeralContainer.restartPolicy: [Always]
  ContainerResizePolicy.resourceName: [cpu, memory]
  ContainerResizePolicy.restartPolicy: [NotRequired]
  ContainerRestartRule.action: [Restart]
  ContainerRestartRuleOnExitCodes.operator: [In, NotIn]
  ResourceRequirements.limits: [{cpu: "2"}, {cpu: "2", memory: 2Gi}, {example.com/gpu: 1}, {memory: 2Gi, hugepages-2Mi: 4Mi}]
  core.v1.ResourceClaim.name PodResourceClaim.name PodResourceClaimStatus.name: [gpu]
  ObjectFieldSelector.apiVersion: [v1]
  ObjectFieldSelector.fieldPath: [metadata.name, metadata.namespace, "metadata.labels['app']"]
  ResourceFieldSelector.resource: [limits.cpu, requests.memory]
  divisor: ["1"]
  VolumeMount.name: [scratch]
  VolumeDevice.name: [disk]
  mountPath: [/data, /var/cache]
  devicePath: [/dev/xvda]
  recursiveReadOnly: [Disabled, IfPossible, Enabled]
  successThreshold: [1]
  mode defaultMode: [256, 420]
  medium: [Memory]
  HostPathVolumeSource.path NFSVolumeSource.path LocalVolumeSource.path HTTPGetAction.path HTTPIngressPath.path ServiceReference.path NonResourceAttributes.path: [/srv, /srv/data]
  iqn initiatorName: ["iqn.2001-04.com.example:storage"]
  registry targetPortal: ["192.0.2.1:3260"]
  diskURI: ["https://disks.example/a.vhd"]
  AzureDiskVolumeSource.kind: [Shared, Dedicated]
  driver driverName attacher provisioner controller: [example.com, disk.example.com]
  IngressClassSpec.controller managedBy loadBalancerClass signerName: [example.com/first, example.com/second]
  keyType: [ED25519]
  expirationSeconds maxExpirationSeconds progressDeadlineSeconds: [3600, 7200]
  Sysctl.name: [kernel.shm_rmid_forced, net/ipv4/tcp_syncookies]
  seLinuxChangePolicy: [Recursive]
  PodOS.name: [linux, linux, windows]
  PodSpec.restartPolicy: [Always]
  serviceAccountName PodSpec.serviceAccount: [default, runner]
  priorityClassName: [system-cluster-critical]
  PodSpec.priority: [0]
  PodSpec.preemptionPolicy: [PreemptLowerPriority]
  runtimeClassName: [sandbox]
  PodSpec.overhead: [{cpu: 100m}]
  matchFields: [[{key: metadata.name, operator: In, values: [alpha]}]]
  NodeSelectorRequirement.operator: [In, NotIn, Exists, DoesNotExist]
  NodeSelectorRequirement.key: [metadata.name]
  NodeSelectorRequirement.values: [[alpha], [beta]]
  mismatchLabelKeys: [tenant]
  PodCondition.type: [Ready, PodScheduled, example.com/gate]
  qosClass: [BestEffort, Burstable]
  ResourceStatus.name: ["claim:gpu", cpu]
  health: [Healthy, Unhealthy]

  # Workloads
  whenDeleted whenScaled: [Retain, Delete]
  replicas: [3, 5]
  readyReplicas availableReplicas updatedReplicas fullyLabeledReplicas currentReplicas: [1, 2]
  schedule: ["*/5 * * * *", "@hourly", "0 3 1 JAN mon"]
  timeZone: [Etc/UTC, Europe/Berlin]
  PodFailurePolicyRule.action: [FailJob, Ignore, Count]
  succeededIndexes completedIndexes: ["0", "0-1"]
  failedIndexes: ["2"]
  maxFailedIndexes succeededCount JobStatus.ready: [1]
  dryRun: [All]
  propagationPolicy: [Background, Foreground, Orphan]
  JobCondition.type: [Suspended, Suspended, FailureTarget, SuccessCriteriaMet, Complete]
  maxReplicas: [5, 10]
  MetricSpec.type MetricStatus.type: [Resource]
  MetricTarget.type: [AverageValue]
  ResourceMetricSource.name ContainerResourceMetricSource.name ResourceMetricStatus.name: [cpu, memory]
  HPAScalingPolicy.type: [Pods, Percent]
  selectPolicy: [Max, Min, Disabled]

  # Storage, Nodes and policy
  accessModes: [ReadWriteOnce, ReadOnlyMany, ReadWriteMany]
  VolumeResourceRequirements.requests VolumeResourceRequirements.limits PersistentVolumeSpec.capacity PersistentVolumeClaimStatus.capacity PersistentVolumeClaimStatus.allocatedResources: [{storage: 1Gi}, {storage: 5G}]
  allocatedResourceStatuses: [{storage: NodeResizePending}]
  volumeLifecycleModes: [Persistent, Ephemeral]
  fsGroupPolicy: [File, None, ReadWriteOnceWithFSType]
  nodeAllocatableUpdatePeriodSeconds: [10, 60]
  podCIDR podCIDRs: [10.244.1.0/24]
  NodeAddress.type: [InternalIP, ExternalIP, Hostname]
  NodeCondition.type: [Ready, MemoryPressure]
  ConfigMapNodeConfigSource.resourceVersion: ["7"]
  NamespaceSpec.finalizers: [kubernetes, example.com/keep]
  ConfigMap.data stringData: [{mode: fast}, {a.conf: "x = 1\n", B_2: ""}]
  Secret.type: [Opaque, example.com/own, kubernetes.io/tls, kubernetes.io/basic-auth, kubernetes.io/dockerconfigjson]
  LimitRangeItem.type: [Container]
  LimitRangeItem.max: [{cpu: "4", memory: 4Gi}]
  LimitRangeItem.default: [{cpu: "2"}]
  LimitRangeItem.min: [{cpu: 100m}]
  maxLimitRequestRatio: [{cpu: "4"}]
  hard used: [{pods: "10"}, {requests.cpu: "2", limits.memory: 1Gi}]
  scopeName: [PriorityClass, NotBestEffort, Terminating]
  ScopedResourceSelectorRequirement.operator: [Exists]
  scopes: [[NotBestEffort], [Terminating, PriorityClass]]
  Event.type: [Normal, Warning]
  EventSeries.count: [2, 9]
  LeaseSpec.strategy: [OldestEmulationVersion]
  usages: [client auth, digital signature]
  CertificateSigningRequestCondition.type: [Approved, Denied, Failed, Other]
  CertificateSigningRequestCondition.status: ["True"]
  CertificateSigningRequestSpec.request: [LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHUU1FUUNBUUF3RVRFUE1BMEdBMVVFQXd3R2RHVnpkR1Z5TUNvd0JRWURLMlZ3QXlFQXBXV2pQUVg5N0lqYQptSGVlalhNUWk0YS9SdkF1SzlWTnFxckpOQmlkVEs2Z0FEQUZCZ01yWlhBRFFRQWFIR0xqZ1ArZGFPN3B1ZVhXClZxUlBvc3lSeGttdGgvbXVNc0tKS3FXaWJWOVY1MHE2b1NHU3VuQy8raWlLelZpN242Zk9LRDUxUGYyUEF5M3AKT0c4RQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K]
  certificate caBundle: [LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJPRENCNjZBREFnRUNBaFI4bnBseUpLSEVKQkVReUd4Tmdsalg1V0RZL2pBRkJnTXJaWEF3RVRFUE1BMEcKQTFVRUF3d0dkR1Z6ZEdWeU1DQVhEVEkyTVRJeU5URTNNakV3TkZvWUR6SXhNall4TWpBeE1UY3lNVEEwV2pBUgpNUTh3RFFZRFZRUUREQVowWlhOMFpYSXdLakFGQmdNclpYQURJUUNsWmFNOUJmM3NpTnFZZDU2TmN4Q0xocjlHCjhDNHIxVTJxcXNrMEdKMU1ycU5UTUZFd0hRWURWUjBPQkJZRUZQbnROWXJTMmxlMFlKZDJWRVd5TTRqZGVJN2gKTUI4R0ExVWRJd1FZTUJhQUZQbnROWXJTMmxlMFlKZDJWRVd5TTRqZGVJN2hNQThHQTFVZEV3RUIvd1FGTUFNQgpBZjh3QlFZREsyVndBMEVBcUFXeFA1L2VRVUs0SkpOTXExWGRaOTN3MzZ2b3lqVlNHUHA5SVhIODRqU2pqbUtWClBDbU1kRk00STZnTEc2YUxxL05SZFFKZDNqNDBpam05aW11WEFBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=]

  # Networks. These addresses and ports lie in the bands that are allocated last.
  clusterIP: [10.96.0.50, None]
  clusterIPs: [[10.96.0.50]]
  ipFamilies: [[IPv4]]
  ipFamilyPolicy: [SingleStack, PreferDualStack]
  nodePort: [30010, 30011]
  healthCheckNodePort: [30020]
  externalName IngressRule.host hosts: [shop.example.com, www.example.org]
  loadBalancerSourceRanges cidr: [192.0.2.0/24]
  except: [192.0.2.128/25]
  cidrs: [[172.30.0.0/24], [172.30.0.0/24, "fd00:30::/112"]]
  trafficDistribution: [PreferClose, PreferSameZone, PreferSameNode]
  ipMode: [VIP, Proxy]
  addressType: [IPv4]
  error: [example.com/Failed]
  IngressClassParametersReference.scope: [Cluster, Namespace]
  NetworkPolicyPort.port: [80, 8080]

  # Access
  verbs verb: [get, list]
  nonResourceURLs: [/nothing, /nothing/*]
  RoleRef.apiGroup: [rbac.authorization.k8s.io]
  RoleRef.kind: [ClusterRole]
  rbac.v1.Subject.kind: [User, Group, ServiceAccount]
  rbac.v1.Subject.apiGroup: [rbac.authorization.k8s.io]
  flowcontrol.v1.Subject.kind: [User]
  FlowDistinguisherMethod.type: [ByUser, ByNamespace]
  matchingPrecedence: [500, 9000]
  PriorityLevelConfigurationSpec.type: [Limited]
  LimitResponse.type: [Reject, Queue]
  queues: [16, 64]
  ResourceAttributes.namespace: [default]
  rawSelector: [a=b]
  BoundObjectReference.kind: [Secret]
  BoundObjectReference.name: [bound]

  # Extensions
  url: ["https://127.0.0.1:1/hook"]
  ServiceReference.name: [absent]
  ServiceReference.namespace: [default]
  MutatingWebhook.name ValidatingWebhook.name: [first.example.com, second.example.com]
  sideEffects: [None, NoneOnDryRun]
  admissionReviewVersions conversionReviewVersions: [v1, v1beta1]
  reinvocationPolicy: [Never, IfNeeded]
  operations: [CREATE, UPDATE, DELETE]
  apiGroups: [nothing.example.com]
  apiVersions: [v9]
  scope: [Namespaced, Cluster]
  expression: ["true", "object.metadata.name != 'a'"]
  messageExpression valueExpression: ["'no'", "'for ' + string(object.metadata.name)"]
  Validation.reason: [Invalid, Forbidden]
  Variable.name: [first, second]
  ParamKind.apiVersion: [nothing.example.com/v9]
  parameterNotFoundAction: [Allow, Deny]
  validationActions: [[Deny], [Warn, Audit]]
  fieldRef: ["spec.validations[0].expression"]
  APIServiceSpec.group: [$name.example.com]
  APIServiceSpec.version: [v1]
  CustomResourceDefinitionSpec.group: [$name.example.com]
  CustomResourceDefinitionVersion.name: [v1, v2beta1]
  CustomResourceDefinitionVersion.storage: [true]
  CustomResourceDefinitionNames.kind: [Widget, Gadget]
  listKind: [Widgets]
  plural: [widgets]
  storedVersions: [[v1]]
  preserveUnknownFields: [false]
  CustomResourceConversion.strategy: [None]
  CustomResourceColumnDefinition.type: [string, integer, date]
  CustomResourceColumnDefinition.format: [int32, byte]
  jsonPath specReplicasPath labelSelectorPath: [.spec.first, .spec.second]
  statusReplicasPath: [.status.first]

  # Devices
  CELDeviceSelector.expression: ["true", "device.driver == 'example.com'"]
  DeviceRequest.name DeviceRequestAllocationResult.request DeviceConstraint.requests DeviceClaimConfiguration.requests DeviceAllocationConfiguration.requests: [gpu]
  allocationMode: [ExactCount, All]
  matchAttribute distinctAttribute extendedResourceName: [example.com/model]
  DeviceAttribute.version: [1.2.3]
  DeviceAllocationConfiguration.source: [FromClass, FromClaim]
  AllocatedDeviceStatus.driver DeviceRequestAllocationResult.driver: [example.com]
  AllocatedDeviceStatus.pool DeviceRequestAllocationResult.pool device: [alpha]
  shareID: [11111111-2222-4333-8444-555555555555]
  ips: [192.0.2.1/24]
  allNodes perDeviceNodeSelection: [true]

# Choices for a field that is to be wrong. It may also be left out, given another type or denied what it needs, and a
# list's item may be repeated.
broken:
  (string): ["", "Not Valid!", UPPER, -dash, a.b, a/b/c, ../up, /root, "*", "7", é, "${64*a}", "${254*a}"]
  (bool): [false, true]
  (int): [-1, -1, 0, 0, 101, 65536, 2147483647, 2147483648]
  (bytes): ["", "not base64", bm90IFBFTQ==]
  (time) (microtime): [yesterday, "2020-01-02", null, "1999-01-02T03:04:05+02:00"]
  (quantity): ["-1", "0", 1x, 0.0001, 1e30]
  (intorstring): [-1, 0, 0%, 101%, "5", Not Valid, 70000, ""]
  (raw): [7, text, [], null]
  (list): [[], null]
  (struct): [{}, {}, {unknown: 1}, null]
  (struct-map) (time-map) (list-map): [{}, {"Not Valid!": null}]
  (string-map): [{}, {"Not Valid!": a}, {a: "Not Valid!"}, {"": ""}, {a/b/c: d}, {a: "${64*a}"}, {a: null}]
  (bytes-map): [{"Not Valid!": YQ==}, {..: YQ==}, {a: "!"}, {mode: YQ==}]
  (quantity-map): [{}, {cpu: "-1"}, {cpu: "900"}, {cpu: 0.0001}, {memory: 1m}, {unknown: "1"}, {example.com/gpu: 500m}, {"Not Valid!": "1"}, {hugepages-2Mi: 3Mi}, {storage: "0"}, {pods: "1.5"}]
  ObjectMeta.name: [$name.a, $name_A, "$name:a", $name-, 1$name, "$name${45*a}", "$name${60*a}", "$name${250*a}", $name/a, ""]
  ip podIP hostIP loadBalancerIP clusterIP: [127.0.0.1, 0.0.0.0, 224.0.0.1, 192.0.02.1, "2001:DB8::1", "::ffff:192.0.2.1", 192.0.2, 192.0.2.1/24]
  cidr podCIDR: [192.0.2.1/24, 192.0.02.0/24, 192.0.2.0/33, 192.0.2.0, "2001:DB8::/64"]
  schedule: ["* * * *", "61 * * * *", "TZ=UTC * * * * *", "@every 1x", ""]
  timeZone: [Local, Mars/Olympus, "", ../UTC]
  url: ["http://127.0.0.1:1", "https://127.0.0.1:1/?a=b", "https://user@127.0.0.1:1/#part", "https://"]
  expression messageExpression valueExpression: ["1 +", "7", "unknown.field", " ", "'text'"]
  jsonPath: [spec.first, ".spec[", .metadata.name, .spec.absent]

# What a struct must hold besides the fields that the table of facts calls required.
least:
  PodTemplateSpec: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "app:1"}]}}
  Container EphemeralContainer: {image: "app:1"}
  LabelSelector: {matchLabels: {app: web}}
  NodeSelectorTerm: {matchExpressions: [{key: zone, operator: Exists}]}
  Probe LifecycleHandler: {exec: {command: [ls]}}
  ExecAction: {command: [ls]}
  # Left to the server, the time would make a repeated write a change only if a second had begun in between.
  CertificateSigningRequestCondition: {lastUpdateTime: "2020-06-07T08:09:10Z"}
  EnvFromSource: {configMapRef: {name: alpha}}
  EnvVarSource DownwardAPIVolumeFile: {fieldRef: {fieldPath: metadata.name}}
  ResourceFieldSelector: {containerName: main}
  ConfigMapEnvSource SecretEnvSource ConfigMapKeySelector SecretKeySelector ConfigMapVolumeSource ConfigMapProjection SecretProjection LocalObjectReference ClusterTrustBundleProjection PodDNSConfigOption: {name: alpha}
  SecretReference: {name: alpha, namespace: default}
  ObjectReference: {kind: Pod, name: alpha, namespace: default}
  SecretVolumeSource: {secretName: alpha}
  FCVolumeSource: {wwids: [alpha]}
  FlockerVolumeSource: {datasetName: alpha}
  ScaleIOVolumeSource ScaleIOPersistentVolumeSource StorageOSVolumeSource StorageOSPersistentVolumeSource: {volumeName: alpha}
  ImageVolumeSource: {reference: "app:1"}
  EphemeralVolumeSource: {volumeClaimTemplate: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  PersistentVolumeClaimSpec: *claim
  PersistentVolumeClaim: {metadata: {name: data}, spec: *claim}
  PersistentVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: alpha}}
  VolumeNodeAffinity: {required: &somewhere {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}
  TypedLocalObjectReference TypedObjectReference: {apiGroup: example.com}
  PodResourceClaim: {resourceClaimName: alpha}
  Toleration DeviceToleration: {key: alpha}
  TopologySelectorTerm: {matchLabelExpressions: [{key: zone, values: [east]}]}
  PodFailurePolicyRule: {onExitCodes: {operator: In, values: [1]}}
  SuccessPolicyRule: {succeededCount: 1}
  JobTemplateSpec: {spec: {template: {spec: {containers: [{name: main, image: "app:1"}]}}}}
  MetricSpec: {resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  MetricTarget: {averageValue: "1"}
  CrossVersionObjectReference: {apiVersion: apps/v1}
  NodeConfigSource: {configMap: {namespace: default, name: alpha, kubeletConfigKey: kubelet}}
  EndpointSubset: {addresses: [{ip: 192.0.2.9}], ports: [{port: 80}]}
  IngressBackend: {service: {name: alpha, port: {number: 80}}}
  IngressServiceBackend: {port: {number: 80}}
  NetworkPolicyPeer: {podSelector: {}}
  PolicyRule: {apiGroups: [nothing.example.com], resources: [widgets]}
  AggregationRule: {clusterRoleSelectors: [{matchLabels: {app: web}}]}
  flowcontrol.v1.Subject: {user: {name: nobody}}
  PolicyRulesWithSubjects: {nonResourceRules: [{verbs: [get], nonResourceURLs: [/nothing]}]}
  ResourcePolicyRule: {namespaces: [alpha]}
  FlowSchemaCondition PriorityLevelConfigurationCondition: {type: Other, status: "True"}
  WebhookClientConfig: {url: "https://127.0.0.1:1/hook"}
  ServiceReference: {name: absent, namespace: default}
  RuleWithOperations NamedRuleWithOperations: {operations: [CREATE], apiGroups: [nothing.example.com], apiVersions: [v9], resources: [widgets]}
  BoundObjectReference: {kind: Secret, name: bound}
  ParamKind: {apiVersion: nothing.example.com/v9, kind: Widget}
  ParamRef: {name: alpha, parameterNotFoundAction: Deny}
  ManagedFieldsEntry: {manager: earlier, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:metadata": {"f:labels": {"f:old": {}}}}}
  DeviceRequest: {exactly: {deviceClassName: alpha}}
  DeviceSelector: {cel: {expression: "true"}}
  DeviceConstraint: {matchAttribute: example.com/model}
  DeviceClassConfiguration DeviceClaimConfiguration DeviceAllocationConfiguration: {opaque: {driver: example.com, parameters: {a: 1}}}
  DeviceAttribute: {bool: true}
  WebhookConversion: {clientConfig: {url: "https://127.0.0.1:1/hook"}}

# Fields of which a struct may have only one.
unions:
  Volume PersistentVolumeSpec: [hostPath, emptyDir, gcePersistentDisk, awsElasticBlockStore, gitRepo, secret, nfs, iscsi, glusterfs, persistentVolumeClaim, rbd, flexVolume, cinder, cephfs, flocker, downwardAPI, fc, azureFile, configMap, vsphereVolume, quobyte, azureDisk, photonPersistentDisk, projected, portworxVolume, scaleIO, storageos, csi, ephemeral, image, local]
  VolumeProjection: [secret, downwardAPI, configMap, serviceAccountToken, clusterTrustBundle, podCertificate]
  Probe LifecycleHandler: [exec, httpGet, tcpSocket, grpc, sleep]
  EnvVar: [value, valueFrom]
  EnvFromSource: [configMapRef, secretRef]
  EnvVarSource DownwardAPIVolumeFile: [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef]
  VolumeMount: [subPath, subPathExpr]
  FCVolumeSource: [targetWWNs, wwids]
  FlockerVolumeSource: [datasetName, datasetUUID]
  PodResourceClaim: [resourceClaimName, resourceClaimTemplateName]
  PodSpec: [nodeName, schedulingGates]
  ContainerState: [waiting, running, terminated]
  PersistentVolumeClaimSpec: [dataSource, dataSourceRef]
  PodFailurePolicyRule: [onExitCodes, onPodConditions]
  PodDisruptionBudgetSpec: [minAvailable, maxUnavailable]
  MetricTarget: [value, averageValue]
  MetricSpec MetricStatus: [object, pods, resource, containerResource, external]
  IngressBackend: [service, resource]
  ServiceBackendPort: [name, number]
  NetworkPolicyPeer: [podSelector, ipBlock]
  flowcontrol.v1.Subject: [user, group, serviceAccount]
  PriorityLevelConfigurationSpec: [limited, exempt]
  SubjectAccessReviewSpec SelfSubjectAccessReviewSpec: [resourceAttributes, nonResourceAttributes]
  FieldSelectorAttributes LabelSelectorAttributes: [rawSelector, requirements]
  WebhookClientConfig: [url, service]
  ParamRef: [name, selector]
  VolumeAttachmentSource: [persistentVolumeName, inlineVolumeSpec]
  DeviceRequest: [exactly, firstAvailable]
  DeviceAttribute: [int, bool, string, version]
  ResourceSliceSpec: [nodeName, nodeSelector, allNodes, perDeviceNodeSelection]

# What a field, or a field with one value, needs in its own struct (`self`) or in the nearest one of some name. These
# are merge patches, but an item with a name is added to its list, and one without is merged into the first item.
needs:
  operator=In operator=NotIn: {LabelSelectorRequirement: {values: [web]}, NodeSelectorRequirement: {values: [alpha]}, FieldSelectorRequirement: {values: [web]}}
  LabelSelectorRequirement.values NodeSelectorRequirement.values: {self: {operator: In}}
  ScopedResourceSelectorRequirement.values: {self: {operator: In, scopeName: PriorityClass}}
  Container.volumeMounts EphemeralContainer.volumeMounts: {PodSpec: {volumes: [{name: scratch, emptyDir: {}}]}}
  volumeDevices: {PodSpec: {volumes: [{name: disk, persistentVolumeClaim: {claimName: alpha}}]}}
  ResourceRequirements.claims: {PodSpec: {resourceClaims: [{name: gpu, resourceClaimName: alpha}]}}
  VolumeMount.recursiveReadOnly: {self: {readOnly: true, mountPropagation: null}}
  mountPropagation=Bidirectional: {Container: &privileged {securityContext: {privileged: true}}, EphemeralContainer: *privileged}
  procMount=Unmasked: {PodSpec: {hostUsers: false}}
  hostProcess=true: {PodSpec: {hostNetwork: true}}
  localhostProfile: {self: {type: Localhost}}
  type=Localhost: {self: {localhostProfile: alpha}}
  dnsPolicy=None: {self: {dnsConfig: {nameservers: [192.0.2.1]}}}
  readinessProbe: {self: {readinessProbe: {terminationGracePeriodSeconds: null}}}
  tolerationSeconds: {self: {effect: NoExecute}}
  minDomains: {self: {whenUnsatisfiable: DoNotSchedule}}
  matchLabelKeys mismatchLabelKeys: {self: {labelSelector: {matchLabels: {app: web}}}}
  PodSpec.overhead: {self: {runtimeClassName: sandbox}}
  targetWWNs: {self: {lun: 1}}
  chapAuthDiscovery chapAuthSession: {self: {secretRef: {name: alpha}}}
  PersistentVolumeSpec.local: {self: {nodeAffinity: {required: *somewhere}}}
  JobSpec.template: {self: {template: {spec: {restartPolicy: Never}}}}
  JobSpec.selector manualSelector=true: {Job: {spec: {manualSelector: true, selector: {matchLabels: {app: web}}}}}
  successPolicy backoffLimitPerIndex completionMode=Indexed: {self: {completionMode: Indexed, completions: 3}}
  maxFailedIndexes: {self: {backoffLimitPerIndex: 1}}
  JobStatus.ready: {self: {active: 2}}
  JobStatus.completionTime: {self: {startTime: "2020-01-01T00:00:00Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}}
  MetricSpec.object MetricStatus.object: {self: {type: Object}}
  MetricSpec.pods MetricStatus.pods: {self: {type: Pods}}
  MetricSpec.containerResource MetricStatus.containerResource: {self: {type: ContainerResource}}
  MetricSpec.external MetricStatus.external: {self: {type: External}}
  MetricTarget.averageUtilization: {ResourceMetricSource: &share {target: {type: Utilization, averageValue: null}}, ContainerResourceMetricSource: *share}
  NodeStatus.config: {self: {config: {assigned: &known {configMap: {namespace: default, name: alpha, kubeletConfigKey: kubelet, uid: u, resourceVersion: "7"}}, active: *known, lastKnownGood: *known}}}
  type=kubernetes.io/tls: {self: {data: {tls.crt: YQ==, tls.key: Yg==}}}
  type=kubernetes.io/basic-auth: {self: {data: {username: YQ==}}}
  type=kubernetes.io/dockerconfigjson: {self: {data: {.dockerconfigjson: e30=}}}
  core.v1.Event.eventTime: {self: {reportingComponent: example.com/reporter, reportingInstance: alpha, action: Act, reason: Because}}
  nodePort externalTrafficPolicy loadBalancerSourceRanges allocateLoadBalancerNodePorts loadBalancerClass: {ServiceSpec: {type: LoadBalancer}}
  healthCheckNodePort: {self: {type: LoadBalancer, externalTrafficPolicy: Local}}
  ServiceSpec.type=ExternalName: {self: {externalName: shop.example.com}}
  ServiceSpec.clusterIPs: {self: {clusterIP: 10.96.0.50}}
  sessionAffinityConfig: {self: {sessionAffinity: ClientIP}}
  ipMode: {self: {ip: 192.0.2.1}}
  NetworkPolicyPort.endPort: {self: {port: 80}}
  IngressClassParametersReference.namespace: {self: {scope: Namespace}}
  IngressClassParametersReference.scope=Namespace: {self: {namespace: default}}
  PolicyRule.nonResourceURLs: {self: {apiGroups: null, resources: null, resourceNames: null}}
  rbac.v1.Subject.kind=ServiceAccount: {self: {namespace: default, apiGroup: null}}
  flowcontrol.v1.Subject.group: {self: {kind: Group}}
  flowcontrol.v1.Subject.serviceAccount: {self: {kind: ServiceAccount}}
  exempt: {self: {type: Exempt}}
  queuing: {self: {type: Queue}}
  LimitResponse.type=Queue: {self: {queuing: {}}}
  preferredHolder: {self: {strategy: OldestEmulationVersion}}
  deprecationWarning: {self: {deprecated: true}}
  CustomResourceConversion.webhook: {self: {strategy: Webhook}}
  selectableFields: {self: {schema: {openAPIV3Schema: {properties: {spec: {properties: {kind: {type: string}}}}}}, selectableFields: [{jsonPath: .spec.kind}]}}
  APIServiceSpec.caBundle insecureSkipTLSVerify: {APIServiceSpec: {service: {name: absent, namespace: default}}}
  ResourceClaimStatus.reservedFor ResourceClaimStatus.devices: {self: {allocation: {devices: {results: [{request: gpu, driver: example.com, pool: alpha, device: alpha}]}}}}
