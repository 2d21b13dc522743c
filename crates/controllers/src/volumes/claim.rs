//! Where a claim stands, and the binder's next write for it.

use towtank_model::views::Pod;
use towtank_model::views::storage::{BIND_COMPLETED, BOUND_BY_CONTROLLER, Claim, StorageClass, Volume, default_class};
use towtank_model::volumes::{driver, free_for, is_meant_for, mismatch, reserved_for, take};
use towtank_model::{Object, Part, Resource, Value, Write};
use towtank_store::Mirror;

use super::users::path;
use super::{Binder, PROVISIONER, annotation, find_class, volume_key};
use crate::edit::update_if_changed;
use crate::{Event, Step};

pub enum Standing<'a> {
    /// Bound to this volume, or about to be.
    Bound(&'a Object),
    /// Imported as Bound, without its volume.
    LeftOut,
    /// It names a volume that does not exist yet.
    AwaitsVolume,
    /// It is about to get the default class.
    TakesClass(&'a str),
    AwaitsProvisioner(&'a str),
    Pending(Event),
    Lost(Event),
}

impl Binder {
    pub(super) fn standing<'a>(&'a self, object: &'a Object, cluster: &'a Mirror) -> Standing<'a> {
        let claim: Claim = object.view();
        let lost = |reason, message| Standing::Lost(Event::warning(object, reason, message));
        let was_bound = annotation(object, BIND_COMPLETED).is_some();
        let Some(volume) = cluster.get(&volume_key(claim.volume_name())) else {
            return match (was_bound, claim.volume_name()) {
                (false, "") => self.search(object, cluster),
                (true, "") => {
                    lost("ClaimLost", "Bound claim has lost reference to PersistentVolume. Data on the volume is lost!")
                }
                _ if self.imported.contains(object.key()) => Standing::LeftOut,
                (true, _) => {
                    lost("ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
                }
                (false, _) => Standing::AwaitsVolume,
            };
        };
        let (view, name) = (volume.view::<Volume>(), volume.name());
        let refuse = |reason, message: String| Standing::Pending(Event::warning(object, reason, message));
        match (view.claim(), mismatch(view, claim).filter(|_| !was_bound)) {
            (None, Some(cause)) => {
                refuse("VolumeMismatch", format!("Cannot bind to requested volume {name:?}: {cause}"))
            }
            (None, None) => Standing::Bound(volume),
            _ if is_meant_for(view, object) => Standing::Bound(volume),
            _ if was_bound => {
                lost("ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
            }
            _ => refuse("FailedBinding", format!("volume {name:?} already bound to a different claim.")),
        }
    }

    /// For a claim that names no volume.
    fn search<'a>(&'a self, object: &'a Object, cluster: &'a Mirror) -> Standing<'a> {
        let claim: Claim = object.view();
        let class = find_class(claim.class(), cluster).map(Object::view::<StorageClass>);
        let is_delayed = class.is_some_and(StorageClass::waits_for_consumer);
        // The scheduler chooses among the free volumes for a claim that waits for its consumer.
        let free = free_for(self.free.get(claim.class()).take_while(|_| !is_delayed), claim);
        let excess = |volume: &&Object| (volume.view::<Volume>().access_modes().len(), volume.view::<Volume>().size());
        let reserved = reserved_for(self.reserved.get(&path(object.key())), object);
        if let Some(volume) = reserved.or_else(|| free.min_by_key(excess)) {
            return Standing::Bound(volume);
        }
        let default =
            default_class(cluster.list(&Resource::STORAGE_CLASSES, "")).filter(|_| claim.takes_default_class());
        let fail = |message: String| Standing::Pending(Event::warning(object, "ProvisioningFailed", message));
        match (class, default) {
            (_, Some(default)) => Standing::TakesClass(default.name()),
            _ if is_delayed && claim.selected_node().is_none() => Standing::Pending(self.await_consumer(object)),
            (Some(class), ..) => match driver(class.provisioner()) {
                Some(driver) => Standing::AwaitsProvisioner(driver),
                None => fail(format!("no volume plugin matched name: {}", class.provisioner())),
            },
            _ if claim.class().is_empty() => {
                let message = "no persistent volumes available for this claim and no storage class is set";
                Standing::Pending(Event::normal(object, "FailedBinding", message))
            }
            _ => fail(format!("storageclass.storage.k8s.io {:?} not found", claim.class())),
        }
    }

    fn await_consumer(&self, claim: &Object) -> Event {
        let pods = self.users.of(claim.key()).map(Object::view::<Pod>);
        let names: Vec<&str> =
            pods.filter(|pod| pod.node_name().is_empty() && !pod.is_terminal()).map(|pod| pod.meta().name()).collect();
        if names.is_empty() {
            return Event::normal(
                claim,
                "WaitForFirstConsumer",
                "waiting for first consumer to be created before binding",
            );
        }
        let noun = if names.len() == 1 { "pod" } else { "pods" };
        Event::normal(claim, "WaitForPodScheduled", format!("waiting for {noun} {} to be scheduled", names.join(",")))
    }
}

impl Standing<'_> {
    pub fn step(self, claim: &Object) -> Step {
        let edit = |edit: &dyn Fn(&mut Value)| {
            let mut tree = claim.tree().clone();
            edit(&mut tree);
            Step::write_all(update_if_changed(claim, Part::Main, tree))
        };
        match self {
            Standing::Bound(volume) => Step::write_all(next_in_binding(volume, claim)),
            Standing::LeftOut => Step::idle(),
            Standing::AwaitsVolume => Step::write_all(report_unbound(claim, "Pending")),
            Standing::TakesClass(class) => edit(&|tree| tree["spec"].set("storageClassName", class)),
            Standing::AwaitsProvisioner(driver) => {
                let message = format!(
                    "Waiting for a volume to be created either by the external provisioner '{driver}' or manually by \
                     the system administrator. If volume creation is delayed, please verify that the provisioner is \
                     running and correctly registered."
                );
                let keys = [PROVISIONER, "volume.beta.kubernetes.io/storage-provisioner"];
                let step = edit(&|tree| keys.iter().for_each(|key| tree["metadata"]["annotations"].set(key, driver)));
                Step { events: vec![Event::normal(claim, "ExternalProvisioning", message)], ..step }
            }
            Standing::Pending(event) => {
                Step { events: vec![event], ..Step::write_all(report_unbound(claim, "Pending")) }
            }
            Standing::Lost(event) => match report_unbound(claim, "Lost") {
                Some(write) => Step { events: vec![event], ..Step::write(write) },
                None => Step::idle(),
            },
        }
    }
}

fn report_unbound(claim: &Object, phase: &str) -> Option<Write> {
    let mut tree = claim.tree().clone();
    tree["status"].set("phase", phase);
    for field in ["accessModes", "capacity", "currentVolumeAttributesClassName"] {
        tree["status"].remove(field);
    }
    update_if_changed(claim, Part::Status, tree)
}

/// The volume is taken first, so that of two claims only one can have it.
fn next_in_binding(volume: &Object, claim: &Object) -> Option<Write> {
    let (offered, mut tree) = (&volume.tree()["spec"], claim.tree().clone());
    if let Some(write) = take(volume, claim) {
        return Some(write);
    }
    if annotation(claim, BIND_COMPLETED).is_none() {
        return Some(Write::update(claim, Part::Main, |tree| {
            if tree["spec"]["volumeName"].is_null() {
                tree["metadata"]["annotations"].set(BOUND_BY_CONTROLLER, "yes");
            }
            tree["metadata"]["annotations"].set(BIND_COMPLETED, "yes");
            tree["spec"].set("volumeName", volume.name());
        }));
    }
    let status = &mut tree["status"];
    status.set("accessModes", &offered["accessModes"]);
    if status["phase"] != "Bound" {
        status.set("phase", "Bound");
        status.set("capacity", &offered["capacity"]);
        status.set("currentVolumeAttributesClassName", &offered["volumeAttributesClassName"]);
    }
    update_if_changed(claim, Part::Status, tree)
}
