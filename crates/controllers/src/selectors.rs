//! Finds the selectors that match a Pod without trying them all.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use towtank_model::selector::{LabelSelector, Operator};
use towtank_model::{Key, Multimap, Object, Str};

/// A namespace, and a label of which a selector accepts this value among few; `None` for the other selectors.
type Anchor = (Str, Option<(Str, Str)>);

/// Each belongs to an object, such as a Service or a budget, and selects in that object's namespace.
#[derive(Default)]
pub struct Selectors {
    by_owner: FxHashMap<Key, LabelSelector>,
    anchored: FxHashMap<Anchor, BTreeSet<Key>>,
}

/// For each term that lists its values, the anchors of those values.
fn possible_anchors(namespace: &Str, selector: &LabelSelector) -> Vec<Vec<Anchor>> {
    let listing = selector.0.iter().filter(|term| matches!(term.operator, Operator::Equals | Operator::In));
    let anchors = listing.map(|term| {
        term.values.iter().map(|value| (namespace.clone(), Some((term.key.clone(), value.clone())))).collect()
    });
    let anchors: Vec<_> = anchors.collect();
    if anchors.is_empty() { vec![vec![(namespace.clone(), None)]] } else { anchors }
}

impl Selectors {
    pub fn get(&self, owner: &Key) -> Option<&LabelSelector> {
        self.by_owner.get(owner)
    }

    /// Selectors often share their first labels and differ in a later one, so the least used anchor is taken.
    pub fn insert(&mut self, owner: &Key, selector: LabelSelector) {
        self.remove(owner);
        let crowd = |anchors: &Vec<Anchor>| {
            anchors.iter().filter_map(|anchor| self.anchored.get(anchor)).map(BTreeSet::len).sum::<usize>()
        };
        for anchor in possible_anchors(&owner.namespace, &selector).into_iter().min_by_key(crowd).unwrap_or_default() {
            self.anchored.entry(anchor).or_default().insert(owner.clone());
        }
        self.by_owner.insert(owner.clone(), selector);
    }

    pub fn remove(&mut self, owner: &Key) {
        let Some(selector) = self.by_owner.remove(owner) else { return };
        for anchor in possible_anchors(&owner.namespace, &selector).into_iter().flatten() {
            self.anchored.remove_from(&anchor, |owners| owners.remove(owner));
        }
    }

    /// The owners whose selectors match, in order.
    pub fn matching(&self, pod: &Object) -> Vec<Key> {
        if self.by_owner.is_empty() {
            return Vec::new();
        }
        let labels = pod.meta().labels();
        let anchors = labels.iter().map(|(key, value)| Some((key.clone(), value.to_str()))).chain([None]);
        let candidates = anchors.filter_map(|label| self.anchored.get(&(pod.namespace().clone(), label))).flatten();
        let mut owners: Vec<Key> = candidates.filter(|owner| self.by_owner[*owner].matches(labels)).cloned().collect();
        owners.sort();
        owners
    }
}
