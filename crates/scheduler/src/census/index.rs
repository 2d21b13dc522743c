//! Finds the few selectors that might match some labels, among many.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use towtank_model::selector::{LabelSelector, Operator};
use towtank_model::{Map, Str};

/// A label that all of a selector's matches have, if there is one.
type Anchor = Option<(Str, Str)>;

pub struct SelectorIndex<K, V> {
    anchors: FxHashMap<K, Anchor>,
    buckets: FxHashMap<Anchor, FxHashMap<K, V>>,
}

impl<K, V> Default for SelectorIndex<K, V> {
    fn default() -> Self {
        SelectorIndex { anchors: FxHashMap::default(), buckets: FxHashMap::default() }
    }
}

/// The labels that a selector insists on.
pub fn required_labels(selector: &LabelSelector) -> impl Iterator<Item = (&Str, &Str)> {
    selector.0.iter().filter_map(|requirement| match (requirement.operator, &requirement.values[..]) {
        (Operator::Equals | Operator::In, [value]) => Some((&requirement.key, value)),
        _ => None,
    })
}

fn anchors_of(labels: &Map) -> impl Iterator<Item = Anchor> {
    labels.iter().map(|(key, value)| Some((key.clone(), value.to_str()))).chain([None])
}

impl<K: Clone + Eq + Hash, V: Default> SelectorIndex<K, V> {
    pub fn len(&self) -> usize {
        self.anchors.len()
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.buckets.get(self.anchors.get(key)?)?.get(key)
    }

    /// A new key is filed under the least used of its selector's labels.
    pub fn entry(&mut self, key: &K, selector: Option<&LabelSelector>) -> &mut V {
        let anchor = self.anchors.get(key).cloned().unwrap_or_else(|| {
            let choices = selector.into_iter().flat_map(required_labels);
            let choices = choices.map(|(label, value)| Some((label.clone(), value.clone())));
            let anchor = choices.min_by_key(|anchor| self.buckets.get(anchor).map_or(0, FxHashMap::len)).flatten();
            self.anchors.insert(key.clone(), anchor.clone());
            anchor
        });
        self.buckets.entry(anchor).or_default().entry(key.clone()).or_default()
    }

    pub fn remove(&mut self, key: &K) {
        let Some(anchor) = self.anchors.remove(key) else { return };
        if self.buckets.get_mut(&anchor).is_some_and(|bucket| bucket.remove(key).is_some() && bucket.is_empty()) {
            self.buckets.remove(&anchor);
        }
    }

    /// Every entry whose selector matches, and some others, in no order.
    pub fn candidates<'a>(&'a self, labels: &'a Map) -> impl Iterator<Item = (&'a K, &'a V)> {
        let anchors = (!self.buckets.is_empty()).then(|| anchors_of(labels));
        anchors.into_iter().flatten().filter_map(|anchor| self.buckets.get(&anchor)).flatten()
    }

    pub fn edit_candidates(&mut self, labels: &Map, mut edit: impl FnMut(&K, &mut V)) {
        if self.buckets.is_empty() {
            return;
        }
        for anchor in anchors_of(labels) {
            self.buckets.get_mut(&anchor).into_iter().flatten().for_each(|(key, value)| edit(key, value));
        }
    }
}
