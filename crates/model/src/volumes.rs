//! The rules of storage that the scheduler and the binder share: a Pod's claims, and which volumes will do for one.

use crate::selector::LabelSelector;
use crate::views::Pod;
use crate::views::storage::{BOUND_BY_CONTROLLER, Claim, Volume};
use crate::{Key, Map, Object, Part, Resource, Value, Write, value};

/// The prefix of the provisioners that were once built into Kubernetes.
pub const BUILT_IN: &str = "kubernetes.io/";

/// A provisioner that was built in, and the driver that has taken over.
pub struct BuiltInDriver {
    provisioner: &'static str,
    pub driver: &'static str,
    /// The field of a volume that is of this kind, and the field within it that tells volumes apart.
    pub source: &'static str,
    pub handle: &'static str,
}

const fn built_in([provisioner, driver, source, handle]: [&'static str; 4]) -> BuiltInDriver {
    BuiltInDriver { provisioner, driver, source, handle }
}

pub const BUILT_IN_DRIVERS: [BuiltInDriver; 7] = [
    built_in(["aws-ebs", "ebs.csi.aws.com", "awsElasticBlockStore", "volumeID"]),
    built_in(["azure-disk", "disk.csi.azure.com", "azureDisk", "diskURI"]),
    built_in(["azure-file", "file.csi.azure.com", "azureFile", "shareName"]),
    built_in(["cinder", "cinder.csi.openstack.org", "cinder", "volumeID"]),
    built_in(["gce-pd", "pd.csi.storage.gke.io", "gcePersistentDisk", "pdName"]),
    built_in(["portworx-volume", "pxd.portworx.com", "portworxVolume", "volumeID"]),
    built_in(["vsphere-volume", "csi.vsphere.vmware.com", "vsphereVolume", "volumePath"]),
];

/// The driver that answers for a class's provisioner.
pub fn driver(provisioner: &str) -> Option<&str> {
    let Some(name) = provisioner.strip_prefix(BUILT_IN) else { return Some(provisioner) };
    BUILT_IN_DRIVERS.iter().find(|old| old.provisioner == name).map(|old| old.driver)
}

pub struct PodClaim {
    pub key: Key,
    /// It is made for the Pod, from a template.
    pub is_ephemeral: bool,
}

pub fn claims_of(pod: Pod<'_>) -> impl Iterator<Item = PodClaim> {
    pod.spec().volumes().iter().filter_map(move |volume| {
        let claim = |name: &str, is_ephemeral| PodClaim {
            key: Resource::PERSISTENT_VOLUME_CLAIMS.key(pod.meta().namespace(), name),
            is_ephemeral,
        };
        let generated = |_| claim(&format!("{}-{}", pod.meta().name(), volume["name"].text()), true);
        let named = volume["persistentVolumeClaim"]["claimName"].as_str().map(|name| claim(name, false));
        named.or_else(|| volume.get("ephemeral").map(generated))
    })
}

/// An ephemeral volume may use only a claim that was made for its Pod.
pub fn check_owner(claim: Claim, pod: Pod) -> Result<(), String> {
    if claim.meta().controller().is_some_and(|owner| owner.uid() == pod.meta().uid()) {
        return Ok(());
    }
    let (namespace, claim, pod) = (pod.meta().namespace(), claim.meta().name(), pod.meta().name());
    Err(format!("PVC {namespace}/{claim} was not created for pod {namespace}/{pod} (pod is not owner)"))
}

/// Why the volume cannot serve the claim, in Kubernetes' words. A volume that is reserved for it may be of any class.
pub fn mismatch(volume: Volume, claim: Claim) -> Option<String> {
    let cause = if volume.meta().is_deleting() {
        return Some(format!("the volume is marked for deletion {:?}", volume.meta().name()));
    } else if volume.size() < claim.size() {
        "requested PV is too small"
    } else if volume.class() != claim.class() && volume.is_free() {
        "storageClassName does not match"
    } else if volume.attributes_class() != claim.attributes_class() {
        "volumeAttributesClassName does not match"
    } else if volume.mode() != claim.mode() {
        "incompatible volumeMode"
    } else if !claim.access_modes().iter().all(|mode| volume.access_modes().contains(mode)) {
        "incompatible accessMode"
    } else {
        return None;
    };
    Some(cause.into())
}

/// Whether the volume is bound to this very claim, or reserved for its name.
pub fn is_meant_for(volume: Volume, claim: &Object) -> bool {
    volume.claim().as_ref() == Some(claim.key()) && ["", claim.uid()].contains(&volume.claim_uid())
}

/// The first of these volumes that is meant for the claim and can serve it.
pub fn reserved_for<'a>(mut volumes: impl Iterator<Item = &'a Object>, claim: &Object) -> Option<&'a Object> {
    volumes.find(|volume| is_meant_for(volume.view(), claim) && mismatch(volume.view(), claim.view()).is_none())
}

/// Those of these volumes that the claim could take.
pub fn free_for<'a>(volumes: impl Iterator<Item = &'a Object>, claim: Claim) -> impl Iterator<Item = &'a Object> {
    let selector = LabelSelector::from_value(&claim.0["spec"]["selector"]).unwrap_or_default();
    volumes.filter(move |object| {
        let volume: Volume = object.view();
        volume.is_free() && selector.matches(volume.meta().labels()) && mismatch(volume, claim).is_none()
    })
}

pub fn claim_reference(claim: &Object) -> Value {
    value!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "namespace": claim.namespace(),
        "name": claim.name(),
        "uid": claim.uid(),
        "resourceVersion": claim.revision().to_string(),
    })
}

/// The write that gives the volume to the claim, unless it has it.
pub fn take(volume: &Object, claim: &Object) -> Option<Write> {
    let edit = |tree: &mut Value| {
        if volume.view::<Volume>().is_free() {
            tree["metadata"]["annotations"].set(BOUND_BY_CONTROLLER, "yes");
        }
        tree["spec"].set("claimRef", claim_reference(claim));
    };
    (volume.view::<Volume>().claim_uid() != claim.uid()).then(|| Write::update(volume, Part::Main, edit))
}

/// The Nodes whose labels match any of these.
pub struct Reach(pub Vec<LabelSelector>);

impl Reach {
    pub fn everywhere() -> Reach {
        Reach(vec![LabelSelector::default()])
    }

    /// Where a volume can be used. As in Kubernetes, `matchFields` holds for every Node, and an empty term for none.
    pub fn of(volume: Volume) -> Reach {
        let Some(required) = volume.0["spec"]["nodeAffinity"].get("required") else { return Reach::everywhere() };
        let terms = required["nodeSelectorTerms"].items().iter();
        let terms = terms.filter(|term| !term.entries().values().all(Value::is_zero));
        Reach(terms.filter_map(LabelSelector::from_value).collect())
    }

    pub fn includes(&self, node_labels: &Map) -> bool {
        self.0.iter().any(|selector| selector.matches(node_labels))
    }
}
