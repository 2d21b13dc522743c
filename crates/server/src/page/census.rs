//! The Pods without a Node and the latest Events. Finding them takes one pass; after that, each look reads only what
//! has changed since the last.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource, Revision};
use towtank_store::{Change, Store};

pub const MOST_EVENTS: usize = 100;

#[derive(Default)]
pub struct Census {
    unplaced: BTreeMap<Key, Object>,
    /// The newest first.
    events: Vec<Object>,
    /// Up to which Pods and Events have been read.
    revisions: [Option<Revision>; 2],
}

fn is_unplaced(pod: &Object) -> bool {
    let pod: Pod = pod.view();
    pod.node_name().is_empty() && !pod.is_terminal()
}

/// `None` if all must be read again, as at the first look or after more changes than the store keeps.
fn news(store: &Store, resource: &Resource, revision: &mut Option<Revision>) -> Option<Vec<Change>> {
    let changes = store.changes_since(resource, (*revision)?).ok()?;
    *revision = changes.last().map(Change::revision).or(*revision);
    Some(changes)
}

/// The newest first.
pub fn latest<'a>(events: impl Iterator<Item = &'a Object>) -> Vec<Object> {
    let mut events: Vec<_> = events.map(|event| (Reverse(event.revision()), event)).collect();
    if events.len() > MOST_EVENTS {
        events.select_nth_unstable_by_key(MOST_EVENTS, |(age, _)| *age);
        events.truncate(MOST_EVENTS);
    }
    events.sort_unstable_by_key(|(age, _)| *age);
    events.into_iter().map(|(_, event)| event.clone()).collect()
}

impl Census {
    pub fn unplaced(&mut self, store: &Store) -> impl Iterator<Item = &Object> {
        if let Some(changes) = news(store, &Resource::PODS, &mut self.revisions[0]) {
            for change in changes {
                match change.after().filter(|pod| is_unplaced(pod)) {
                    Some(pod) => self.unplaced.insert(pod.key().clone(), pod.clone()),
                    None => self.unplaced.remove(change.key()),
                };
            }
        } else {
            let pods = store.snapshot(&Resource::PODS);
            self.unplaced =
                pods.list("").filter(|pod| is_unplaced(pod)).map(|pod| (pod.key().clone(), pod.clone())).collect();
            self.revisions[0] = Some(pods.revision);
        }
        self.unplaced.values()
    }

    pub fn events(&mut self, store: &Store) -> Vec<Object> {
        let changes = news(store, &Resource::EVENTS, &mut self.revisions[1]);
        let stored = store.snapshot(&Resource::EVENTS);
        if let Some(changes) = changes {
            let is_current = |event: &&Object| stored.get(event.key()).map(Object::revision) == Some(event.revision());
            let candidates = changes.iter().rev().filter_map(Change::after).chain(&self.events);
            self.events = candidates.filter(is_current).take(MOST_EVENTS).cloned().collect();
        } else {
            (self.events, self.revisions[1]) = (latest(stored.list("")), Some(stored.revision));
        }
        self.events.clone()
    }
}
