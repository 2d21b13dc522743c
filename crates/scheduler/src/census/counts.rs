//! How many Pods on each node a selector matches.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::Str;
use towtank_model::selector::LabelSelector;

use super::index::{SelectorIndex, required_labels};
use crate::{NodeInfo, PodInfo};

/// Beyond this all are let go. Each is made again from the Pods that have one of its labels.
const MOST_SELECTIONS: usize = 512;
/// Selectors on further label keys look at every Pod when they are first used.
const MOST_INDEXED_KEYS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    /// `None` for all.
    pub namespaces: Option<BTreeSet<Str>>,
    pub labels: LabelSelector,
    pub skips_deleting: bool,
}

impl Selection {
    pub fn matches(&self, pod: &PodInfo) -> bool {
        self.matches_even_deleting(pod) && !(self.skips_deleting && pod.view().meta().is_deleting())
    }

    pub fn matches_even_deleting(&self, pod: &PodInfo) -> bool {
        self.labels.matches(pod.labels()) && self.namespaces.as_ref().is_none_or(|all| all.contains(pod.namespace()))
    }
}

/// By node's place. A node with none is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts(FxHashMap<usize, i64>);

impl Counts {
    pub fn add(&mut self, place: usize, change: i64) {
        if *self.0.entry(place).and_modify(|count| *count += change).or_insert(change) == 0 {
            self.0.remove(&place);
        }
    }

    pub fn get(&self, place: usize) -> i64 {
        self.0.get(&place).copied().unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, i64)> {
        self.0.iter().map(|(place, count)| (*place, *count))
    }

    fn of<'a>(selection: &Selection, pods: impl Iterator<Item = (&'a Arc<PodInfo>, usize)>) -> Counts {
        let mut counts = Counts::default();
        pods.filter(|(pod, _)| selection.matches(pod)).for_each(|(_, place)| counts.add(place, 1));
        counts
    }
}

/// Pods by their address and their node's place.
type Pods = FxHashMap<(usize, usize), Arc<PodInfo>>;

/// The Pods that have each value of one label.
struct LabelIndex {
    key: Str,
    pods: FxHashMap<Str, Pods>,
}

impl LabelIndex {
    fn count_pod(&mut self, pod: &Arc<PodInfo>, place: usize, change: i64) {
        let Some(value) = pod.labels().get(&self.key) else { return };
        let (pods, identity) = (self.pods.entry(value.to_str()).or_default(), (Arc::as_ptr(pod).addr(), place));
        if change > 0 {
            pods.insert(identity, pod.clone());
        } else if pods.remove(&identity).is_some() && pods.is_empty() {
            self.pods.remove(value.text());
        }
    }
}

#[derive(Default)]
pub struct KeptCounts {
    kept: SelectorIndex<Selection, Arc<Counts>>,
    indexes: Vec<LabelIndex>,
}

fn all_pods(nodes: &[NodeInfo]) -> impl Iterator<Item = (&Arc<PodInfo>, usize)> {
    nodes.iter().enumerate().flat_map(|(place, node)| node.pods().iter().map(move |pod| (pod, place)))
}

impl KeptCounts {
    pub fn count_pod(&mut self, pod: &Arc<PodInfo>, place: usize, change: i64) {
        self.indexes.iter_mut().for_each(|index| index.count_pod(pod, place, change));
        self.kept.edit_candidates(pod.labels(), |selection, counts| {
            if selection.matches(pod) {
                Arc::make_mut(counts).add(place, change);
            }
        });
    }

    pub fn get(&mut self, selection: &Selection, nodes: &[NodeInfo]) -> Arc<Counts> {
        if let Some(counts) = self.kept.get(selection) {
            return counts.clone();
        }
        if self.kept.len() == MOST_SELECTIONS {
            self.kept = SelectorIndex::default();
        }
        required_labels(&selection.labels).for_each(|(key, _)| self.index(key, nodes));
        let counts = Arc::new(self.count(selection, nodes));
        *self.kept.entry(selection, Some(&selection.labels)) = counts.clone();
        counts
    }

    fn index(&mut self, key: &Str, nodes: &[NodeInfo]) {
        if self.indexes.len() < MOST_INDEXED_KEYS && self.indexes.iter().all(|index| index.key != *key) {
            let mut index = LabelIndex { key: key.clone(), pods: FxHashMap::default() };
            all_pods(nodes).for_each(|(pod, place)| index.count_pod(pod, place, 1));
            self.indexes.push(index);
        }
    }

    /// Looks only at the Pods with the rarest of the labels that the selection insists on.
    fn count(&self, selection: &Selection, nodes: &[NodeInfo]) -> Counts {
        let holders = required_labels(&selection.labels)
            .filter_map(|(key, value)| Some(self.indexes.iter().find(|index| index.key == *key)?.pods.get(value)));
        match holders.min_by_key(|pods| pods.map_or(0, Pods::len)) {
            Some(pods) => Counts::of(selection, pods.into_iter().flatten().map(|((_, place), pod)| (pod, *place))),
            None => Counts::of(selection, all_pods(nodes)),
        }
    }
}
