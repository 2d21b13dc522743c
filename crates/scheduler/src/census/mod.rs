//! What plugins must know across nodes, kept up to date as Pods come and go. A node is known by its place in the list.

mod counts;
mod images;
mod index;
#[cfg(test)]
mod tests;
mod topology;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use counts::{Counts, Selection};
pub(crate) use topology::{Tally, Topology};
use towtank_model::selector::LabelSelector;
use towtank_model::{Key, Map, Object, Resource, Str, Value};
use towtank_store::Mirror;

use self::counts::KeptCounts;
use self::images::Images;
use self::index::SelectorIndex;
use self::topology::Topologies;
use crate::terms::Term;
use crate::{NodeInfo, PodInfo};

#[derive(Default)]
pub struct Census {
    /// These two are made on first use, by plugins that only borrow the census.
    counts: Mutex<KeptCounts>,
    topologies: Mutex<Topologies>,
    /// The distinct affinity terms of placed Pods, and how many Pods on each node hold each.
    terms: SelectorIndex<Term, Counts>,
    services: SelectorIndex<Key, Map>,
    pub(crate) images: Images,
}

impl Census {
    /// For nodes other than the scheduler's own. It looks at every Pod on them.
    pub fn of(nodes: &[NodeInfo], cluster: &Mirror) -> Census {
        let mut census = Census::default();
        nodes.iter().enumerate().for_each(|(place, node)| census.add_node(node, place));
        census.images.refresh(nodes);
        cluster.list(&Resource::SERVICES, "").for_each(|service| census.put_service(service.key(), Some(service)));
        census
    }

    pub(crate) fn add_node(&mut self, node: &NodeInfo, place: usize) {
        self.forget_topologies();
        self.images.add(node, place);
        self.count_pods(node, place, 1);
    }

    /// The last node takes its place, as in `Vec::swap_remove`.
    pub(crate) fn remove_node(&mut self, nodes: &[NodeInfo], place: usize) {
        self.forget_topologies();
        let last = nodes.len() - 1;
        self.images.remove(&nodes[place]);
        self.images.follow(last, place);
        self.count_pods(&nodes[place], place, -1);
        if place != last {
            self.count_pods(&nodes[last], last, -1);
            self.count_pods(&nodes[last], place, 1);
        }
    }

    fn count_pods(&mut self, node: &NodeInfo, place: usize, change: i64) {
        node.pods().iter().for_each(|pod| self.count_pod(pod, place, change));
    }

    /// Due whenever a node's labels or taints change.
    pub(crate) fn forget_topologies(&mut self) {
        *lock(&self.topologies) = Topologies::default();
    }

    /// `change` is 1 for a Pod that comes, and -1 for one that goes.
    pub(crate) fn count_pod(&mut self, pod: &Arc<PodInfo>, place: usize, change: i64) {
        lock(&self.counts).count_pod(pod, place, change);
        for term in &pod.terms {
            let holders = self.terms.entry(term, term.labels.as_ref());
            holders.add(place, change);
            if holders.is_empty() {
                self.terms.remove(term);
            }
        }
    }

    pub(crate) fn put_service(&mut self, key: &Key, service: Option<&Object>) {
        self.services.remove(key);
        if let Some(labels) = service.and_then(|service| service.tree()["spec"]["selector"].as_map()) {
            *self.services.entry(key, Some(&LabelSelector::from_labels(labels))) = labels.clone();
        }
    }

    /// The labels by which Services select this Pod, in no order.
    pub(crate) fn service_labels<'a>(&'a self, pod: &'a PodInfo) -> impl Iterator<Item = (&'a Str, &'a Value)> {
        let labels = pod.labels();
        let selects = move |(key, selector): &(&Key, &Map)| {
            key.namespace == pod.namespace() && selector.iter().all(|(label, value)| labels.get(label) == Some(value))
        };
        self.services.candidates(labels).filter(selects).flat_map(|(_, selector)| selector)
    }

    /// The terms of placed Pods that select this one, in no order, with where their holders are.
    pub(crate) fn terms_about<'a>(
        &'a self,
        pod: &'a PodInfo,
        cluster: &'a Mirror,
    ) -> impl Iterator<Item = (&'a Term, &'a Counts)> {
        self.terms.candidates(pod.labels()).filter(move |(term, _)| term.selects(pod, cluster))
    }

    pub(crate) fn counts(&self, selection: &Selection, nodes: &[NodeInfo]) -> Arc<Counts> {
        lock(&self.counts).get(selection, nodes)
    }

    /// The domains of `key`. `condition` must determine `is_counted`, which is asked only on first use.
    pub(crate) fn topology(
        &self,
        key: &Str,
        condition: &[Value],
        nodes: &[NodeInfo],
        is_counted: impl Fn(&NodeInfo) -> bool,
    ) -> Arc<Topology> {
        lock(&self.topologies).get(key, condition, || Topology::new(key, nodes, is_counted))
    }
}

fn lock<T>(kept: &Mutex<T>) -> MutexGuard<'_, T> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The place of a node that is one of `nodes`, rather than a copy or a stranger.
#[inline]
pub(crate) fn place_in(nodes: &[NodeInfo], node: &NodeInfo) -> Option<usize> {
    let place = std::ptr::from_ref(node).addr().wrapping_sub(nodes.as_ptr().addr()) / size_of::<NodeInfo>();
    (place < nodes.len()).then_some(place)
}
