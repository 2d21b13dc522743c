//! The binder's indexes, and what each change makes due.

use rustc_hash::FxHashSet;
use towtank_model::views::storage::{Claim, Volume};
use towtank_model::volumes::mismatch;
use towtank_model::{Key, Object, Resource};
use towtank_store::{Change, Index, Mirror};

use super::users::{Users, path};
use super::volume_key;
use crate::{Context, Controller, Explanation, Step};

/// Its keys are claims and volumes. A step makes one write, whose change brings on the next.
#[derive(Default)]
pub struct Binder {
    pub(super) users: Users,
    /// Volumes that no claim has, by class.
    pub(super) free: Index,
    /// Volumes, by the path of their `claimRef`.
    pub(super) reserved: Index,
    /// Claims that name no volume, by class.
    waiting: Index,
    /// Claims, by the volume that they name.
    naming: Index,
    /// What came into the cluster already Bound. An export may have left its other half out, which is no loss.
    pub(super) imported: FxHashSet<Key>,
}

impl Controller for Binder {
    fn name(&self) -> &'static str {
        "persistentvolume-binder-controller"
    }

    fn event_source(&self) -> &'static str {
        "persistentvolume-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        self.users.notice(change, due);
        let key = change.key();
        let others = if key.resource == Resource::PERSISTENT_VOLUME_CLAIMS {
            self.record_claim(change)
        } else if key.resource == Resource::PERSISTENT_VOLUMES {
            self.record_volume(change, due)
        } else if key.resource == Resource::STORAGE_CLASSES {
            return due.extend(keys(self.waiting.get(&key.name).chain(self.waiting.get(""))));
        } else {
            return;
        };
        match change {
            Change::Added(object) if object.tree()["status"]["phase"] == "Bound" => {
                _ = self.imported.insert(key.clone())
            }
            Change::Deleted { .. } => others.iter().chain([key]).for_each(|key| _ = self.imported.remove(key)),
            _ => {}
        }
        due.push(key.clone());
        due.extend(others);
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        match context.cluster.get(key) {
            Some(volume) if key.resource == Resource::PERSISTENT_VOLUMES => self.step_volume(volume, context.cluster),
            Some(claim) => self.standing(claim, context.cluster).step(claim),
            None => Step::idle(),
        }
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let is_claim = *object.resource() == Resource::PERSISTENT_VOLUME_CLAIMS;
        is_claim.then(|| self.explain_claim(object, context.cluster))
    }
}

fn keys<'a>(objects: impl Iterator<Item = &'a Object>) -> impl Iterator<Item = Key> {
    objects.map(|object| object.key().clone())
}

impl Binder {
    /// Returns the volumes that are tied to the claim.
    fn record_claim(&mut self, change: &Change) -> Vec<Key> {
        self.waiting.apply(change, |claim| {
            let claim: Claim = claim.view();
            Vec::from_iter(claim.volume_name().is_empty().then(|| claim.class().into()))
        });
        self.naming
            .apply(change, |claim| Vec::from_iter(claim.tree()["spec"].get("volumeName").map(|name| name.to_str())));
        let named = change.object().tree()["spec"]["volumeName"].as_str().map(volume_key);
        keys(self.reserved.get(&path(change.key()))).chain(named).collect()
    }

    /// Returns the claims that are tied to the volume, and makes due those that could take it.
    fn record_volume(&mut self, change: &Change, due: &mut Vec<Key>) -> Vec<Key> {
        self.free.apply(change, |volume| {
            Vec::from_iter(volume.view::<Volume>().is_free().then(|| volume.view::<Volume>().class().into()))
        });
        self.reserved.apply(change, |volume| Vec::from_iter(volume.view::<Volume>().claim().as_ref().map(path)));
        if let Some(volume) = change.after().map(Object::view::<Volume>).filter(|volume| volume.is_free()) {
            let waiting = self.waiting.get(volume.class());
            due.extend(keys(waiting.filter(|claim| mismatch(volume, claim.view()).is_none())));
        }
        let referenced = change.sides().filter_map(|volume| volume.view::<Volume>().claim());
        keys(self.naming.get(&change.key().name)).chain(referenced).collect()
    }
}
