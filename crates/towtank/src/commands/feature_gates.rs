//! `--feature-gates`. towtank has every gate of Kubernetes 1.34 at its default.

/// On by default. Switching one off would change the API's answers, or Kubernetes forbids it.
const ON: &str = "APIServerIdentity APIServerTracing AggregatedDiscoveryRemoveBetaType \
    AllowParsingUserUIDFromCertAuth AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors \
    AuthorizeWithSelectors BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting CSIMigrationPortworx \
    ComponentSLIs ConsistentListFromCache CronJobsScheduledAnnotation CustomResourceFieldSelectors DRAAdminAccess \
    DRAPrioritizedList DRAResourceClaimDeviceStatus DeclarativeValidation DynamicResourceAllocation \
    ExternalServiceAccountTokenSigner HonorPVReclaimPolicy InPlacePodVerticalScaling JobBackoffLimitPerIndex \
    JobManagedBy JobPodReplacementPolicy JobSuccessPolicy KubeletCgroupDriverFromCRI KubeletFineGrainedAuthz \
    KubeletServiceAccountTokenForCredentialProviders KubeletTracing LoadBalancerIPMode LogarithmicScaleDown \
    MatchLabelKeysInPodAffinity MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge \
    MemoryManager MultiCIDRServiceAllocator NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread NodeSwap \
    OpenAPIEnums OrderedNamespaceDeletion PodDeletionCost PodIndexLabel PodLevelResources PodLifecycleSleepAction \
    PodLifecycleSleepActionAllowZero PodObservedGenerationTracking PodSchedulingReadiness \
    PreferSameTrafficDistribution PreventStaticPodAPIReferences ProbeHostPodSecurityStandards ProcMountType \
    RecoverVolumeExpansionFailure RecursiveReadOnlyMounts RelaxedDNSSearchValidation \
    RelaxedEnvironmentVariableValidation RemoteRequestHeaderUID ResilientWatchCacheInitialization RetryGenerateName \
    SELinuxChangePolicy SELinuxMountReadWriteOncePod SchedulerQueueingHints SeparateTaintEvictionController \
    ServiceAccountNodeAudienceRestriction ServiceAccountTokenJTI ServiceAccountTokenNodeBinding \
    ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo ServiceTrafficDistribution \
    SidecarContainers SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StorageVersionHash \
    StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StrictCostEnforcementForVAP \
    StrictCostEnforcementForWebhooks StructuredAuthenticationConfiguration \
    StructuredAuthenticationConfigurationEgressSelector StructuredAuthorizationConfiguration SupplementalGroupsPolicy \
    TokenRequestServiceAccountUIDValidation TopologyAwareHints UserNamespacesSupport VolumeAttributesClass WatchList \
    WinDSR WinOverlay";

/// The same for gates that are off.
const OFF: &str = "AllAlpha AllowInsecureKubeletCertificateSigningRequests AllowServiceLBStatusOnNonLB \
    AllowUnsafeMalformedObjectDeletion CBORServingAndStorage ClearingNominatedNodeNameAfterBinding ClusterTrustBundle \
    ClusterTrustBundleProjection ComponentFlagz ComponentStatusz ContainerRestartRules ContainerStopSignals \
    CoordinatedLeaderElection CrossNamespaceVolumeDataSource DRAConsumableCapacity DRADeviceBindingConditions \
    DRADeviceTaints DRAExtendedResource DRAPartitionableDevices DeclarativeValidationTakeover \
    DeploymentReplicaSetTerminatingReplicas EnvFiles GitRepoVolumeDriver HPAConfigurableTolerance HPAScaleToZero \
    HostnameOverride ImageVolume MaxUnavailableStatefulSet MutableCSINodeAllocatableCount MutatingAdmissionPolicy \
    PodCertificateRequest PodLogsQuerySplitStreams PodTopologyLabelsAdmission RelaxedServiceNameValidation \
    ResourceHealthStatus SELinuxMount StorageVersionAPI StorageVersionMigrator StrictIPCIDRValidation \
    UnknownVersionInteroperabilityProxy UserNamespacesPodSecurityStandards WatchFromStorageWithoutResourceVersion";

/// Gates of other programs, or of kube-apiserver's caches and transport, which no answer depends on.
const UNSEEN: &str = "APIResponseCompression APIServingWithRoutine AllowDNSOnlyNodeCSR \
    AllowOverwriteTerminationGracePeriodSeconds CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions \
    CSIVolumeHealth ClientsAllowCBOR ClientsPreferCBOR CloudControllerManagerWebhook ConcurrentWatchObjectDecode \
    ContainerCheckpoint ContextualLogging CustomCPUCFSQuotaPeriod DRASchedulerFilterTimeout DetectCacheInconsistency \
    DisableAllocatorDualWrite DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion EventedPLEG \
    ExecProbeTimeout GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority ImageMaximumGCAge InOrderInformers \
    InPlacePodVerticalScalingAllocatedStatus InPlacePodVerticalScalingExclusiveCPUs \
    InPlacePodVerticalScalingExclusiveMemory InTreePluginPortworxUnregister InformerResourceVersion KMSv1 \
    KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletInUserNamespace KubeletPSI \
    KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletPodResourcesListUseActivePods \
    KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC ListFromCacheSnapshot \
    LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions MemoryQoS NodeLogQuery \
    NominatedNodeNameForExpectation PodAndContainerStatsFromCRI PodReadyToStartContainersCondition \
    PortForwardWebsockets QOSReserved ReduceDefaultCrashLoopBackOffDecay ReloadKubeletServerCertificateFile \
    RotateKubeletServerCertificate RuntimeClassInImageCriApi SchedulerAsyncAPICalls SchedulerAsyncPreemption \
    SchedulerPopFromBackoffQ SeparateCacheWatchRPC SizeBasedListCostEstimate StatefulSetSemanticRevisionComparison \
    StorageCapacityScoring StorageNamespaceIndex SystemdWatchdog TopologyManagerPolicyAlphaOptions \
    TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions TranslateStreamCloseWebsocketRequests \
    UnauthenticatedHTTP2DOSMitigation WatchCacheInitializationPostStartHook WatchListClient \
    WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork";

pub fn check(name: &str, is_on: bool) -> Result<(), String> {
    // A gate may name its component.
    let name = name.strip_prefix("kube:").unwrap_or(name);
    let lists = |gates: &str| gates.split(' ').any(|gate| gate == name);
    if lists(UNSEEN) || lists(if is_on { ON } else { OFF }) {
        return Ok(());
    }
    // Some beta gates are on and some off, so either value of `AllBeta` is a change.
    if lists(ON) || lists(OFF) || name == "AllBeta" {
        return Err(format!("{name}={is_on} is not supported: towtank has every gate at its default"));
    }
    let known = [ON, OFF, UNSEEN].into_iter().flat_map(|gates| gates.split(' '));
    let (nearest, _) = towtank_model::names::nearest(name, known).unwrap_or_default();
    Err(format!("Kubernetes 1.34 has no gate named {name:?}; did you mean {nearest:?}?"))
}
