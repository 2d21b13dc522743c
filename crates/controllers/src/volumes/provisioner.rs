//! Stands in for every external provisioner: makes the volumes that claims wait for, grows them, and deletes released ones.

use towtank_model::views::storage::{Claim, Volume};
use towtank_model::views::{Read, ZONE_LABEL};
use towtank_model::volumes::claim_reference;
use towtank_model::{ApiError, Key, Object, Part, Quantity, Resource, Value, Write, names, value};
use towtank_store::{Change, Mirror};

use super::{PROVISIONED_BY, PROVISIONER, annotation, find_class, is_external, volume_key};
use crate::edit::release;
use crate::{Context, Controller, Event, Step};

/// What real provisioners leave on their volumes, and so on imported ones.
const FINALIZER: &str = "external-provisioner.volume.kubernetes.io/finalizer";

/// Its keys are claims and volumes.
pub struct Provisioner;

impl Controller for Provisioner {
    fn name(&self) -> &'static str {
        "simulated-provisioner"
    }

    fn manager(&self) -> &'static str {
        self.name()
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::PERSISTENT_VOLUME_CLAIMS || key.resource == Resource::PERSISTENT_VOLUMES {
            due.push(key.clone());
            due.extend(change.object().view::<Volume>().claim());
        } else if key.resource == Resource::STORAGE_CLASSES {
            let claims = cluster.list(&Resource::PERSISTENT_VOLUME_CLAIMS, "");
            due.extend(claims.filter(|claim| is_waiting(claim)).map(|claim| claim.key().clone()));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        Step::write_all(context.cluster.get(key).and_then(|object| {
            if key.resource == Resource::PERSISTENT_VOLUMES {
                dispose(object)
            } else {
                provision(object, context.cluster).or_else(|| grow(object, context.cluster))
            }
        }))
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        let claim = cluster.get(key).filter(|_| matches!(write, Write::Create { .. }))?;
        Some(match outcome {
            Ok(volume) => Event::normal(
                claim,
                "ProvisioningSucceeded",
                format!("Successfully provisioned volume {}", volume.name()),
            ),
            Err(error) => Event::warning(claim, "ProvisioningFailed", &error.message),
        })
    }
}

fn is_waiting(claim: &Object) -> bool {
    annotation(claim, PROVISIONER).is_some()
        && claim.view::<Claim>().volume_name().is_empty()
        && !claim.meta().is_deleting()
}

fn provision(object: &Object, cluster: &Mirror) -> Option<Write> {
    let (claim, name) = (object.view::<Claim>(), format!("pvc-{}", object.uid()));
    if !is_waiting(object) || cluster.get(&volume_key(&name)).is_some() {
        return None;
    }
    let (class, provisioner) = (find_class(claim.class(), cluster)?.tree(), annotation(object, PROVISIONER)?);
    // A provisioner's name may hold a slash, which a driver's may not.
    let driver =
        if provisioner.len() <= 63 && names::dns_subdomain(provisioner).is_empty() { provisioner } else { "towtank" };
    let mut spec = value!({
        "accessModes": claim.access_modes().iter().collect::<Value>(),
        "capacity": {"storage": claim.size()},
        "claimRef": claim_reference(object),
        "csi": {"driver": driver, "volumeHandle": &name},
        "persistentVolumeReclaimPolicy": &class["reclaimPolicy"],
        "storageClassName": claim.class(),
        "volumeMode": claim.mode(),
    });
    spec.set("mountOptions", &class["mountOptions"]);
    spec.set("nodeAffinity", affinity(object, class, cluster));
    spec.set("volumeAttributesClassName", Some(claim.attributes_class()).filter(|class| !class.is_empty()));
    let tree = value!({"metadata": {"name": name, "annotations": {PROVISIONED_BY: provisioner}}, "spec": spec});
    Some(Write::Create { resource: Resource::PERSISTENT_VOLUMES, tree })
}

/// A volume lies in the zone of its selected Node, or else wherever its class first allows.
fn affinity(claim: &Object, class: &Value, cluster: &Mirror) -> Option<Value> {
    let node = claim.view::<Claim>().selected_node().and_then(|name| cluster.get(&Resource::NODES.key("", name)));
    let is_in = |key: &Value, value: &Value| value!({"key": key, "operator": "In", "values": [value]});
    let terms: Value = match node {
        Some(node) => value!([is_in(&ZONE_LABEL.into(), node.meta().labels().get(ZONE_LABEL)?)]),
        None => {
            let labels = class["allowedTopologies"][0].get("matchLabelExpressions")?.items();
            labels.iter().map(|label| is_in(&label["key"], &label["values"][0])).collect()
        }
    };
    Some(value!({"required": {"nodeSelectorTerms": [{"matchExpressions": terms}]}}))
}

/// The volume first, and then the claim's account of it.
fn grow(object: &Object, cluster: &Mirror) -> Option<Write> {
    let (claim, granted) = (object.view::<Claim>(), object.tree()["status"]["capacity"].get("storage")?);
    let volume = cluster.get(&volume_key(claim.volume_name())).filter(|volume| is_external(volume))?;
    if claim.phase() != "Bound" || claim.size() <= Quantity::read(granted) {
        return None;
    }
    Some(match volume.view::<Volume>().size() {
        size if size < claim.size() => {
            Write::update(volume, Part::Main, |tree| tree["spec"]["capacity"].set("storage", claim.size()))
        }
        size => Write::update(object, Part::Status, |tree| tree["status"]["capacity"].set("storage", size)),
    })
}

fn dispose(object: &Object) -> Option<Write> {
    let volume: Volume = object.view();
    if volume.meta().is_deleting() {
        return (volume.phase() != "Bound" && volume.meta().has_finalizer(FINALIZER))
            .then(|| release(object, FINALIZER));
    }
    (volume.phase() == "Released" && volume.reclaim_policy() == "Delete" && is_external(object))
        .then(|| Write::delete(object))
}
