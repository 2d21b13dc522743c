//! Writes attempts onto their Pods, as kube-scheduler-simulator does.
//!
//! The write is a step of its own, after the attempt's writes have ended, and no attempt starts while it is under way.
//! So it conflicts with neither a binding nor a condition, and its refusal changes no decision.

mod results;
mod room;

use std::collections::BTreeMap;

use towtank_model::views::Pod;
use towtank_model::{Key, Part, Timestamp, Write};
use towtank_store::Mirror;

use crate::{Decision, Scheduler};

/// A conflict with another writer passes, but a webhook's refusal may never.
const MOST_TRIES: u8 = 8;

#[derive(Default)]
pub struct Annotator {
    /// The Pods that do not show their last attempt yet.
    owed: BTreeMap<Key, Debt>,
    /// Those whose other writes have ended, each since when.
    due: BTreeMap<Key, Timestamp>,
    pub writing: Option<Key>,
}

struct Debt {
    profile: usize,
    tries: u8,
}

impl Annotator {
    pub fn attempted(&mut self, pod: &Key, profile: usize) {
        self.owed.insert(pod.clone(), Debt { profile, tries: 0 });
    }

    /// Says whether the write that ended was one of annotations.
    pub fn written(&mut self, pod: &Key, succeeded: bool, now: Timestamp) -> bool {
        let is_own = self.writing.take_if(|key| key == pod).is_some();
        if let Some(debt) = self.owed.get_mut(pod) {
            debt.tries += u8::from(is_own);
            if is_own && (succeeded || debt.tries == MOST_TRIES) {
                self.owed.remove(pod);
            } else {
                self.due.insert(pod.clone(), now);
            }
        }
        is_own
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        self.due.values().next().copied()
    }
}

impl Scheduler {
    pub(crate) fn next_annotation(&mut self, cluster: &Mirror) -> Option<Decision> {
        while let Some((key, _)) = self.annotator.due.pop_first() {
            // The end of its wait for volumes makes it due again.
            if self.reservations.awaited(&key, cluster).is_some() {
                continue;
            }
            if let Some(write) = self.annotation(&key, cluster) {
                self.annotator.writing = Some(key.clone());
                return Some(Decision { pod: key, writes: vec![write], failure: None });
            }
            self.annotator.owed.remove(&key);
        }
        None
    }

    fn annotation(&self, key: &Key, cluster: &Mirror) -> Option<Write> {
        let pod = cluster.get(key)?;
        let profile = &self.profiles[self.annotator.owed.get(key)?.profile];
        let results = results::of(self.records.last_attempt(pod.uid())?, profile, pod.view::<Pod>().node_name());
        let annotations = room::fit(&pod.meta().0["annotations"], &results)?;
        Some(Write::update(pod, Part::Main, |tree| tree["metadata"].set("annotations", annotations)))
    }
}
