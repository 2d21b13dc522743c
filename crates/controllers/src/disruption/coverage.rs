//! Which Pods each budget covers, kept up from changes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use towtank_model::views::{Budget, Pod};
use towtank_model::{Key, Object, Resource, Str};
use towtank_store::{Change, Mirror};

use crate::selectors::Selectors;

#[derive(Default)]
pub struct Coverage {
    budgets: FxHashMap<Key, Covered>,
    selectors: Selectors,
}

/// The Pods of one budget.
#[derive(Default)]
pub struct Covered {
    /// By the controller's UID, which is empty for Pods that have none, and then by name.
    pub by_controller: BTreeMap<Str, BTreeMap<Str, Object>>,
    pub healthy: i64,
}

pub fn is_healthy(pod: Pod) -> bool {
    pod.is_ready() && !pod.meta().is_deleting()
}

fn controller_uid(pod: &Object) -> Str {
    pod.meta().controller_uid().unwrap_or_default()
}

impl Covered {
    pub fn count(&self) -> usize {
        self.by_controller.values().map(BTreeMap::len).sum()
    }

    pub fn has(&self, pod: &Object) -> bool {
        self.by_controller.get(&controller_uid(pod)).is_some_and(|pods| pods.contains_key(pod.name()))
    }

    fn add(&mut self, pod: &Object) {
        let earlier =
            self.by_controller.entry(controller_uid(pod)).or_default().insert(pod.name().clone(), pod.clone());
        self.healthy +=
            i64::from(is_healthy(pod.view())) - i64::from(earlier.is_some_and(|pod| is_healthy(pod.view())));
    }

    fn remove(&mut self, pod: &Object) {
        let controller = controller_uid(pod);
        let Some(pods) = self.by_controller.get_mut(&controller) else { return };
        self.healthy -= i64::from(pods.remove(pod.name()).is_some_and(|pod| is_healthy(pod.view())));
        if pods.is_empty() {
            self.by_controller.remove(&controller);
        }
    }
}

impl Coverage {
    pub fn of(&self, budget: &Key) -> Option<&Covered> {
        self.budgets.get(budget)
    }

    /// In order.
    pub fn covering(&self, pod: &Object) -> Vec<Key> {
        self.selectors.matching(pod)
    }

    /// Makes due the budgets that the Pod was or is under, and returns how many it is under now.
    pub fn record_pod(&mut self, change: &Change, due: &mut Vec<Key>) -> usize {
        let mut update = |pod: Option<&Object>, edit: fn(&mut Covered, &Object)| {
            let Some(pod) = pod else { return 0 };
            let budgets = self.covering(pod);
            for key in &budgets {
                self.budgets.entry(key.clone()).and_modify(|covered| edit(covered, pod));
            }
            due.extend_from_slice(&budgets);
            budgets.len()
        };
        update(change.before(), Covered::remove);
        update(change.after(), Covered::add)
    }

    pub fn record_budget(&mut self, change: &Change, cluster: &Mirror) {
        let (key, selector) = (change.key(), change.after().and_then(|budget| budget.view::<Budget>().selector()));
        if selector.as_ref() == self.selectors.get(key) {
            return;
        }
        self.budgets.remove(key);
        self.selectors.remove(key);
        let Some(selector) = selector else { return };
        let mut covered = Covered::default();
        let pods = cluster.list(&Resource::PODS, &key.namespace);
        pods.filter(|pod| selector.matches(pod.meta().labels())).for_each(|pod| covered.add(pod));
        self.budgets.insert(key.clone(), covered);
        self.selectors.insert(key, selector);
    }
}
