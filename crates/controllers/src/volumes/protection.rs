//! The finalizers that keep a deleted claim while a Pod uses it, a deleted volume while it is bound, and a deleted
//! VolumeAttributesClass while either names it.

use std::collections::BTreeMap;

use towtank_model::views::Pod;
use towtank_model::views::storage::{
    ATTRIBUTES_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION, Volume, attributes_classes,
};
use towtank_model::{Key, Object, Part, Resource, Str, Write};
use towtank_store::{Change, Mirror};

use super::users::Users;
use crate::edit::release;
use crate::{Context, Controller, Step};

#[derive(Default)]
pub struct ClaimProtection {
    users: Users,
}

impl Controller for ClaimProtection {
    fn name(&self) -> &'static str {
        "persistentvolumeclaim-protection-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        self.users.notice(change, due);
        if change.key().resource == Resource::PERSISTENT_VOLUME_CLAIMS {
            due.push(change.key().clone());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let is_used = |claim: &Object| self.users.of(key).any(|pod| holds(pod.view(), claim));
        Step::write_all(context.cluster.get(key).and_then(|claim| protect(claim, CLAIM_PROTECTION, is_used)))
    }
}

/// A Pod holds a claim from its binding until it is gone, but its own ephemeral claim only until it has stopped.
fn holds(pod: Pod, claim: &Object) -> bool {
    let is_named =
        pod.spec().volumes().iter().any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim.name().as_str());
    let is_own = claim.meta().controller().is_some_and(|owner| owner.uid() == pod.meta().uid());
    !pod.node_name().is_empty() && (is_named || is_own && pod.meta().deletion_grace_seconds() != Some(0))
}

pub struct VolumeProtection;

impl Controller for VolumeProtection {
    fn name(&self) -> &'static str {
        "persistentvolume-protection-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::PERSISTENT_VOLUMES {
            due.push(change.key().clone());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let is_bound = |volume: &Object| volume.view::<Volume>().phase() == "Bound";
        Step::write_all(context.cluster.get(key).and_then(|volume| protect(volume, VOLUME_PROTECTION, is_bound)))
    }
}

#[derive(Default)]
pub struct AttributesProtection {
    /// How often claims and volumes name each class.
    mentions: BTreeMap<Str, usize>,
}

impl Controller for AttributesProtection {
    fn name(&self) -> &'static str {
        "volumeattributesclass-protection-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let resource = &change.key().resource;
        if *resource == Resource::VOLUME_ATTRIBUTES_CLASSES {
            due.push(change.key().clone());
        } else if *resource == Resource::PERSISTENT_VOLUMES || *resource == Resource::PERSISTENT_VOLUME_CLAIMS {
            for class in change.after().map(Object::tree).into_iter().flat_map(attributes_classes) {
                *self.mentions.entry(class.into()).or_default() += 1;
            }
            for class in change.before().map(Object::tree).into_iter().flat_map(attributes_classes) {
                match self.mentions.remove(class) {
                    Some(count @ 2..) => _ = self.mentions.insert(class.into(), count - 1),
                    _ => due.push(Resource::VOLUME_ATTRIBUTES_CLASSES.key("", class)),
                }
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let is_used = |class: &Object| self.mentions.contains_key(class.name());
        Step::write_all(context.cluster.get(key).and_then(|class| protect(class, ATTRIBUTES_PROTECTION, is_used)))
    }
}

fn protect(object: &Object, finalizer: &str, is_used: impl Fn(&Object) -> bool) -> Option<Write> {
    match (object.meta().is_deleting(), object.meta().has_finalizer(finalizer)) {
        (false, false) => Some(Write::update(object, Part::Main, |tree| {
            tree["metadata"]["finalizers"].items_mut().push(finalizer.into())
        })),
        (true, true) if !is_used(object) => Some(release(object, finalizer)),
        _ => None,
    }
}
