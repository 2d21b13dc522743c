//! The Pods that use each claim.

use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource, Str, volumes};
use towtank_store::{Change, Index};

#[derive(Default)]
pub struct Users(Index);

/// What indexes know a claim by.
pub fn path(claim: &Key) -> Str {
    format!("{}/{}", claim.namespace, claim.name).into()
}

fn claims_of(pod: &Object) -> impl Iterator<Item = Key> {
    volumes::claims_of(pod.view()).map(|claim| claim.key)
}

impl Users {
    /// Makes due the claims of a Pod that came, went, got its Node or was deleted.
    pub fn notice(&mut self, change: &Change, due: &mut Vec<Key>) {
        if change.key().resource != Resource::PODS || claims_of(change.object()).next().is_none() {
            return;
        }
        self.0.apply(change, |pod| claims_of(pod).map(|claim| path(&claim)).collect());
        if change.alters(|pod| (pod.view::<Pod>().node_name(), pod.meta().deletion_grace_seconds())) {
            due.extend(claims_of(change.object()));
        }
    }

    pub fn of(&self, claim: &Key) -> impl Iterator<Item = &Object> + use<'_> {
        self.0.get(&path(claim))
    }
}
