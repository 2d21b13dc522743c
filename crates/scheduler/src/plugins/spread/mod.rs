//! PodTopologySpread: the constraints that apply to a Pod, its own or the default ones.

mod filter;
mod score;

use std::sync::{Arc, LazyLock};

use towtank_model::selector::LabelSelector;
use towtank_model::views::{HOSTNAME_LABEL, ZONE_LABEL};
use towtank_model::{Map, Resource, Str, Value, value};

use super::affinity::Required;
use super::taints::Tolerations;
use crate::census::{Counts, Selection, Tally};
use crate::plugin::Context;
use crate::{NodeInfo, PodInfo};

/// Keeps Pods that belong together evenly spread over zones, nodes or any other node label.
#[derive(Clone, Debug, Default)]
pub struct PodTopologySpread {
    /// For a Pod with no constraints of its own that a Service selects or a controller owns. `None` for Kubernetes' own.
    pub default_constraints: Option<Vec<Value>>,
}

const NAME: &str = "PodTopologySpread";
const HARD: &str = "DoNotSchedule";
const SOFT: &str = "ScheduleAnyway";

static SYSTEM_DEFAULTS: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [(HOSTNAME_LABEL, 3), (ZONE_LABEL, 5)]
        .map(|(key, skew)| value!({"topologyKey": key, "maxSkew": skew, "whenUnsatisfiable": SOFT}))
});

/// The controllers whose selectors the default constraints use.
const OWNERS: [(&str, &str, Resource); 3] = [
    ("v1", "ReplicationController", Resource::REPLICATION_CONTROLLERS),
    ("apps/v1", "ReplicaSet", Resource::REPLICA_SETS),
    ("apps/v1", "StatefulSet", Resource::STATEFUL_SETS),
];

struct Constraint<'a> {
    source: &'a Value,
    key: Str,
    max_skew: i64,
    /// `None` matches no Pod.
    selection: Option<Selection>,
}

/// A Pod's hard constraints, or its soft ones.
struct Constraints<'a> {
    pod: &'a PodInfo,
    list: Vec<Constraint<'a>>,
    /// A node counts only if it has all of these labels.
    needed_keys: Vec<Value>,
}

fn own_constraints(pod: &PodInfo) -> &[Value] {
    pod.view().spec().0["topologySpreadConstraints"].items()
}

impl PodTopologySpread {
    /// `None` if the Pod has none of this strictness.
    fn constraints<'a>(&'a self, pod: &'a PodInfo, strictness: &str, context: Context) -> Option<Constraints<'a>> {
        if !own_constraints(pod).is_empty() {
            return Constraints::own(pod, strictness);
        }
        let defaults = self.default_constraints.as_deref().unwrap_or(&*SYSTEM_DEFAULTS);
        defaults.iter().find(|source| source["whenUnsatisfiable"] == strictness)?;
        let selector = Some(default_selector(pod, context)).filter(|selector| !selector.is_empty())?;
        let mut constraints = Constraints::read(pod, defaults, strictness, |_| Some(selector.clone()))?;
        if self.default_constraints.is_none() {
            constraints.needed_keys.clear();
        }
        Some(constraints)
    }
}

impl<'a> Constraints<'a> {
    /// The API server wrote `matchLabelKeys` into the selector, but the Pod's labels may have changed since.
    fn own(pod: &'a PodInfo, strictness: &str) -> Option<Constraints<'a>> {
        Constraints::read(pod, own_constraints(pod), strictness, |source| {
            let mut selector = LabelSelector::from_value(&source["labelSelector"])?;
            let keys = source["matchLabelKeys"].items().iter();
            let labels: Map =
                keys.filter_map(|key| Some((key.to_str(), pod.labels().get(key.text())?.clone()))).collect();
            selector.0.extend(LabelSelector::from_labels(&labels).0);
            Some(selector)
        })
    }

    fn read(
        pod: &'a PodInfo,
        sources: &'a [Value],
        strictness: &str,
        selector: impl Fn(&Value) -> Option<LabelSelector>,
    ) -> Option<Constraints<'a>> {
        let select = |labels| Selection {
            namespaces: Some([pod.view().meta().0["namespace"].to_str()].into()),
            labels,
            skips_deleting: true,
        };
        let read = |source: &'a Value| Constraint {
            source,
            key: source["topologyKey"].to_str(),
            max_skew: source["maxSkew"].as_int().unwrap_or(1),
            selection: selector(source).map(select),
        };
        let list: Vec<_> =
            sources.iter().filter(|source| source["whenUnsatisfiable"] == strictness).map(read).collect();
        let needed_keys = list.iter().map(|constraint| constraint.source["topologyKey"].clone()).collect();
        (!list.is_empty()).then_some(Constraints { pod, list, needed_keys })
    }

    /// Tells whether a node's Pods count towards a constraint.
    fn node_test(&self, constraint: &Constraint) -> impl Fn(&NodeInfo) -> bool {
        let (pod, honours) = (self.pod, constraint.honours());
        let required = std::cell::LazyCell::new(move || Required::of(pod));
        move |node| {
            self.needed_keys.iter().all(|key| node.labels.contains(key.text()))
                && (!honours.affinity || required.matches(node))
                && (!honours.taints || Tolerations::of(pod).admit(node))
        }
    }

    /// With nothing added yet.
    fn tally<'b>(&self, constraint: &Constraint, context: Context<'b>) -> Tally<'b> {
        let (spec, honours) = (self.pod.view().spec().0, constraint.honours());
        let part = |is_honoured, part: &Value| if is_honoured { part.clone() } else { Value::Null };
        let mut condition = vec![
            part(honours.affinity, &spec["nodeSelector"]),
            part(honours.affinity, &spec["affinity"]["nodeAffinity"]),
            honours.taints.into(),
            part(honours.taints, &spec["tolerations"]),
        ];
        condition.extend_from_slice(&self.needed_keys);
        let topology = context.census.topology(&constraint.key, &condition, context.nodes, self.node_test(constraint));
        Tally::new(topology, context.nodes)
    }
}

/// The node inclusion policies.
#[derive(Clone, Copy)]
struct Honours {
    affinity: bool,
    taints: bool,
}

impl Constraint<'_> {
    fn honours(&self) -> Honours {
        let source = self.source;
        Honours { affinity: source["nodeAffinityPolicy"] != "Ignore", taints: source["nodeTaintsPolicy"] == "Honor" }
    }

    /// An empty selector matches the Pod itself, yet counts no other.
    fn counted(&self) -> Option<&Selection> {
        self.selection.as_ref().filter(|selection| !selection.labels.is_empty())
    }

    fn counts(&self, context: Context) -> Arc<Counts> {
        self.counted().map(|selection| context.census.counts(selection, context.nodes)).unwrap_or_default()
    }
}

/// What the Pod's Services and its controller all select.
fn default_selector(pod: &PodInfo, context: Context) -> LabelSelector {
    let mut labels: Map = context.census.service_labels(pod).collect();
    let owner = pod.view().meta().controller().and_then(|owner| {
        let (.., resource) =
            OWNERS.into_iter().find(|known| (known.0, known.1) == (owner.api_version(), owner.kind()))?;
        context.cluster.get(&resource.key(pod.namespace(), owner.name()))
    });
    let mut further = LabelSelector::default();
    if let Some(owner) = owner {
        let selector = &owner.tree()["spec"]["selector"];
        if *owner.resource() == Resource::REPLICATION_CONTROLLERS {
            selector.entries().iter().for_each(|(key, value)| labels.insert(key, value));
        } else {
            further = LabelSelector::from_value(selector).unwrap_or_default();
        }
    }
    let mut selector = LabelSelector::from_labels(&labels);
    further.0.retain(|requirement| !selector.0.contains(requirement));
    selector.0.extend(further.0);
    selector
}
