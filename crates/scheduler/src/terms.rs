//! A Pod's affinity and anti-affinity for other Pods.

use std::collections::BTreeSet;

use towtank_model::selector::LabelSelector;
use towtank_model::views::Pod;
use towtank_model::{Map, Resource, Str, Value};
use towtank_store::Mirror;

use crate::PodInfo;
use crate::census::Selection;
use crate::plugins::{PREFERRED, REQUIRED};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Demand {
    Near,
    Apart,
    /// The weight is negative for anti-affinity.
    Preference(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub demand: Demand,
    pub topology_key: Str,
    /// `None` matches no Pod.
    pub labels: Option<LabelSelector>,
    namespaces: BTreeSet<Str>,
    namespace_selector: Option<LabelSelector>,
}

impl Term {
    /// The API server has already written `matchLabelKeys` and `mismatchLabelKeys` into the selectors.
    pub fn all_of(pod: Pod) -> Vec<Term> {
        let mut terms = Vec::new();
        for (side, demand, sign) in [("podAffinity", Demand::Near, 1), ("podAntiAffinity", Demand::Apart, -1)] {
            let side = &pod.spec().affinity()[side];
            let required = side[REQUIRED].items();
            terms.extend(required.iter().map(|term| Term::read(term, demand, pod)));
            for entry in side[PREFERRED].items() {
                let weight = entry["weight"].as_int().unwrap_or(0).saturating_mul(sign);
                terms.push(Term::read(&entry["podAffinityTerm"], Demand::Preference(weight), pod));
            }
        }
        terms
    }

    fn read(term: &Value, demand: Demand, pod: Pod) -> Term {
        let mut namespaces: BTreeSet<_> = term["namespaces"].items().iter().map(Value::to_str).collect();
        let namespace_selector = LabelSelector::from_value(&term["namespaceSelector"]);
        if namespaces.is_empty() && namespace_selector.is_none() {
            namespaces.insert(pod.meta().0["namespace"].to_str());
        }
        let (topology_key, labels) = (term["topologyKey"].to_str(), LabelSelector::from_value(&term["labelSelector"]));
        Term { demand, topology_key, labels, namespaces, namespace_selector }
    }

    /// Whether this term of a placed Pod is about `pod`.
    pub fn selects(&self, pod: &PodInfo, cluster: &Mirror) -> bool {
        let selects_namespace = |selector: &LabelSelector| {
            let namespace = cluster.get(&Resource::NAMESPACES.key("", pod.namespace()));
            selector.matches(namespace.map_or(&Map::new(), |namespace| namespace.meta().labels()))
        };
        self.might_select(pod)
            && (self.namespaces.contains(pod.namespace()) || self.namespace_selector.iter().any(selects_namespace))
    }

    /// As far as can be told without the labels of namespaces.
    pub fn might_select(&self, pod: &PodInfo) -> bool {
        self.labels.as_ref().is_some_and(|labels| labels.matches(pod.labels()))
            && (self.namespace_selector.is_some() || self.namespaces.contains(pod.namespace()))
    }

    /// The placed Pods that this term of an incoming Pod is about, unless there can be none.
    pub fn selection(&self, cluster: &Mirror) -> Option<Selection> {
        let namespaces = match &self.namespace_selector {
            None => Some(self.namespaces.clone()),
            // kube-scheduler 1.34 also tries the selector on no labels, so `NotIn` alone selects every namespace.
            Some(selector) if selector.matches(&Map::new()) => None,
            Some(selector) => {
                let all = cluster.list(&Resource::NAMESPACES, "");
                let selected = all.filter(|namespace| selector.matches(namespace.meta().labels()));
                Some(selected.map(|namespace| namespace.name()).chain(&self.namespaces).cloned().collect())
            }
        };
        Some(Selection { namespaces, labels: self.labels.clone()?, skips_deleting: false })
    }
}
