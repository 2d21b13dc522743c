//! Which Pods each budget covers, kept up from changes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use towtank_model::selector::{LabelSelector, Operator};
use towtank_model::views::{Budget, Pod};
use towtank_model::{Key, Map, Object, Resource, Str};
use towtank_store::{Change, Mirror};

/// A namespace, and a label of which a selector accepts this value among few; `None` for the other selectors.
type Anchor = (Str, Option<(Str, Str)>);

#[derive(Default)]
pub struct Coverage {
    budgets: FxHashMap<Key, (LabelSelector, Covered)>,
    anchored: FxHashMap<Anchor, BTreeSet<Key>>,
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
    pod.meta().controller().map(|controller| controller.0["uid"].to_str()).unwrap_or_default()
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

/// Budgets often share their first labels and differ in a later one, so the anchor with the fewest budgets is taken.
fn possible_anchors(namespace: &Str, selector: &LabelSelector) -> Vec<Vec<Anchor>> {
    let listing = selector.0.iter().filter(|term| matches!(term.operator, Operator::Equals | Operator::In));
    let anchors = listing.map(|term| {
        term.values.iter().map(|value| (namespace.clone(), Some((term.key.clone(), value.clone())))).collect()
    });
    let anchors: Vec<_> = anchors.collect();
    if anchors.is_empty() { vec![vec![(namespace.clone(), None)]] } else { anchors }
}

impl Coverage {
    pub fn of(&self, budget: &Key) -> Option<&Covered> {
        self.budgets.get(budget).map(|(_, covered)| covered)
    }

    /// In order.
    pub fn covering(&self, pod: &Object) -> Vec<Key> {
        if self.budgets.is_empty() {
            return Vec::new();
        }
        let labels: &Map = pod.meta().labels();
        let anchors = labels.iter().map(|(key, value)| Some((key.clone(), value.to_str()))).chain([None]);
        let candidates = anchors.filter_map(|label| self.anchored.get(&(pod.namespace().clone(), label))).flatten();
        let mut budgets: Vec<Key> = candidates.filter(|key| self.budgets[*key].0.matches(labels)).cloned().collect();
        budgets.sort();
        budgets
    }

    /// Makes due the budgets that the Pod was or is under, and returns how many it is under now.
    pub fn record_pod(&mut self, change: &Change, due: &mut Vec<Key>) -> usize {
        let mut update = |pod: Option<&Object>, edit: fn(&mut Covered, &Object)| {
            let Some(pod) = pod else { return 0 };
            let budgets = self.covering(pod);
            for key in &budgets {
                self.budgets.entry(key.clone()).and_modify(|(_, covered)| edit(covered, pod));
            }
            due.extend_from_slice(&budgets);
            budgets.len()
        };
        update(change.before(), Covered::remove);
        update(change.after(), Covered::add)
    }

    pub fn record_budget(&mut self, change: &Change, cluster: &Mirror) {
        let (key, selector) = (change.key(), change.after().and_then(|budget| budget.view::<Budget>().selector()));
        if selector.as_ref() == self.budgets.get(key).map(|(known, _)| known) {
            return;
        }
        self.forget(key);
        let Some(selector) = selector else { return };
        let crowd = |anchors: &Vec<Anchor>| {
            anchors.iter().filter_map(|anchor| self.anchored.get(anchor)).map(BTreeSet::len).sum::<usize>()
        };
        for anchor in possible_anchors(&key.namespace, &selector).into_iter().min_by_key(crowd).unwrap_or_default() {
            self.anchored.entry(anchor).or_default().insert(key.clone());
        }
        let mut covered = Covered::default();
        let pods = cluster.list(&Resource::PODS, &key.namespace);
        pods.filter(|pod| selector.matches(pod.meta().labels())).for_each(|pod| covered.add(pod));
        self.budgets.insert(key.clone(), (selector, covered));
    }

    fn forget(&mut self, key: &Key) {
        let Some((selector, _)) = self.budgets.remove(key) else { return };
        for anchor in possible_anchors(&key.namespace, &selector).into_iter().flatten() {
            if self.anchored.get_mut(&anchor).is_some_and(|budgets| budgets.remove(key) && budgets.is_empty()) {
                self.anchored.remove(&anchor);
            }
        }
    }
}
