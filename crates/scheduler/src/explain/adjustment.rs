//! One change to a Pod or a Node that may get the Pod past a plugin.

use std::fmt;

use serde::{Deserialize, Serialize};
use towtank_model::selector::Requirement;
use towtank_model::views::{CORDON_TAINT, Taint, Toleration};
use towtank_model::{Value, value};

use crate::plugins::REQUIRED;
use crate::{Amounts, NodeInfo, PodInfo, ResourceName, format_amount};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Adjustment {
    /// For the Pod as a whole. Cpu is in thousandths of a core, and all else in whole units.
    LowerRequest {
        resource: String,
        from: i64,
        to: i64,
    },
    Tolerate {
        key: String,
        value: String,
        effect: String,
    },
    Uncordon,
    DropNodeSelector {
        key: String,
        value: String,
    },
    /// `term` is its place in `nodeSelectorTerms`.
    DropNodeAffinity {
        term: usize,
        requirement: String,
    },
    /// `field` is `podAffinity` or `podAntiAffinity`, and `term` a place among its required terms.
    DropPodAffinity {
        field: String,
        term: usize,
        topology_key: String,
    },
    /// To `ScheduleAnyway`.
    SoftenSpread {
        topology_key: String,
    },
    DropHostPort {
        port: i64,
    },
}

use Adjustment::*;

const CONTAINERS: [&str; 2] = ["containers", "initContainers"];
const MATCHERS: [&str; 2] = ["matchExpressions", "matchFields"];

/// The severity of giving up a whole request.
const WHOLE: i64 = 1_000_000;

impl Adjustment {
    /// What might cure this plugin's refusal. Some of it may be needless.
    pub(super) fn against(plugin: &str, pod: &PodInfo, node: &NodeInfo) -> Vec<Adjustment> {
        let spec = pod.view().spec().0;
        match plugin {
            "NodeUnschedulable" => vec![Uncordon],
            "TaintToleration" => tolerations(spec, node),
            "NodeAffinity" => selector_entries(spec, node).chain(nearest_term(spec, node)).collect(),
            "NodeResourcesFit" if node.free(&ResourceName::Pods) > 0 => lower_requests(pod, node),
            "NodePorts" => host_ports(spec),
            "PodTopologySpread" => hard_constraints(spec),
            "InterPodAffinity" => pod_affinity_terms(spec),
            _ => Vec::new(),
        }
    }

    /// A request's is the share that is cut. Other changes count as halving one, unless the node is unwell.
    pub(super) fn severity(&self) -> i64 {
        match self {
            LowerRequest { from, to, .. } => WHOLE - (*to as f64 / *from as f64 * WHOLE as f64) as i64,
            Tolerate { key, .. } if key.starts_with("node.kubernetes.io/") => WHOLE,
            _ => WHOLE / 2,
        }
    }

    /// A request is lowered in the sum, as it is for the user to share the cut among containers.
    pub(super) fn lower(&self, requests: &mut Amounts) {
        if let LowerRequest { resource, to, .. } = self {
            requests.set(ResourceName::new(resource), *to);
        }
    }

    pub(super) fn apply(&self, pod: &mut Value, node: &mut Value) {
        let spec = &mut pod["spec"];
        match self {
            LowerRequest { .. } => {}
            Tolerate { key, value, effect } => {
                let toleration = value!({"key": key.as_str(), "value": value.as_str(), "effect": effect.as_str()});
                spec["tolerations"].items_mut().push(toleration);
            }
            Uncordon => {
                node["spec"].remove("unschedulable");
                node["spec"]["taints"].items_mut().retain(|taint| taint["key"] != CORDON_TAINT);
            }
            DropNodeSelector { key, .. } => drop(spec["nodeSelector"].remove(key)),
            DropNodeAffinity { term, requirement } => drop_requirement(&mut spec["affinity"], *term, requirement),
            DropPodAffinity { field, term, .. } => {
                drop(spec["affinity"][field.as_str()][REQUIRED].items_mut().remove(*term))
            }
            SoftenSpread { topology_key } => spec["topologySpreadConstraints"].edit_items(|constraint| {
                if constraint["topologyKey"] == topology_key.as_str() {
                    constraint.set("whenUnsatisfiable", "ScheduleAnyway");
                }
            }),
            DropHostPort { port } => CONTAINERS.iter().for_each(|list| {
                let is_other = |entry: &Value| entry["hostPort"].as_int() != Some(*port);
                spec[*list].edit_items(|container| container["ports"].items_mut().retain(is_other));
            }),
        }
    }
}

fn tolerations(spec: &Value, node: &NodeInfo) -> Vec<Adjustment> {
    let is_tolerated = |taint: Taint| spec["tolerations"].items().iter().any(|own| Toleration(own).tolerates(taint));
    let barring = node.taints().filter(|taint| taint.effect() != "PreferNoSchedule" && !is_tolerated(*taint));
    let cure = |Taint(taint): Taint| match ["key", "value", "effect"].map(|field| taint[field].text().to_owned()) {
        [key, ..] if key == CORDON_TAINT => Uncordon,
        [key, value, effect] => Tolerate { key, value, effect },
    };
    barring.map(cure).collect()
}

fn selector_entries<'a>(spec: &'a Value, node: &'a NodeInfo) -> impl Iterator<Item = Adjustment> {
    let unmet = spec["nodeSelector"].entries().iter().filter(|(key, value)| node.labels.get(key) != Some(value));
    unmet.map(|(key, value)| DropNodeSelector { key: key.to_string(), value: value.text().into() })
}

/// What the node misses of the term that it misses least of.
fn nearest_term(spec: &Value, node: &NodeInfo) -> Vec<Adjustment> {
    let unmet = |(term, matchers): (usize, &Value)| -> Vec<_> {
        let [labels, names] =
            MATCHERS.map(|list| matchers[list].items().iter().filter_map(Requirement::from_expression));
        let labels = labels.filter(|requirement| !requirement.matches(&node.labels));
        let unmet = labels.chain(names.filter(|requirement| !requirement.accepts(Some(&node.name))));
        unmet.map(|requirement| DropNodeAffinity { term, requirement: requirement.to_string() }).collect()
    };
    let terms = spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"].items().iter().enumerate();
    terms.filter(|(_, term)| !is_empty_term(term)).map(unmet).min_by_key(Vec::len).unwrap_or_default()
}

fn is_empty_term(term: &Value) -> bool {
    MATCHERS.iter().all(|list| term[*list].items().is_empty())
}

/// An empty term would match no node, so the whole rule goes with a term's last requirement.
fn drop_requirement(affinity: &mut Value, term: usize, requirement: &str) {
    let terms = affinity["nodeAffinity"][REQUIRED]["nodeSelectorTerms"].items_mut();
    let is_other =
        |other: &Value| Requirement::from_expression(other).is_none_or(|other| other.to_string() != requirement);
    let is_emptied = terms.get_mut(term).is_none_or(|term| {
        MATCHERS.iter().for_each(|list| term[*list].items_mut().retain(is_other));
        is_empty_term(term)
    });
    if is_emptied {
        affinity["nodeAffinity"].remove(REQUIRED);
    }
}

fn lower_requests(pod: &PodInfo, node: &NodeInfo) -> Vec<Adjustment> {
    let lacking = pod.requests.iter().filter(|(resource, amount)| *amount > node.free(resource));
    let lower = |(name, from): (ResourceName, i64)| LowerRequest {
        resource: name.as_str().into(),
        from,
        to: node.free(&name).max(0),
    };
    lacking.map(lower).collect()
}

fn host_ports(spec: &Value) -> Vec<Adjustment> {
    let ports = CONTAINERS.iter().flat_map(|list| spec[*list].items()).flat_map(|container| container["ports"].items());
    ports.filter_map(|port| port["hostPort"].as_int()).map(|port| DropHostPort { port }).collect()
}

fn hard_constraints(spec: &Value) -> Vec<Adjustment> {
    let constraints = spec["topologySpreadConstraints"].items().iter();
    let hard = constraints.filter(|constraint| constraint["whenUnsatisfiable"] == "DoNotSchedule");
    hard.map(|constraint| SoftenSpread { topology_key: constraint["topologyKey"].text().into() }).collect()
}

/// The last first, so that dropping one leaves the places of those that follow in this list as they were.
fn pod_affinity_terms(spec: &Value) -> Vec<Adjustment> {
    let of_field =
        |field: &'static str| {
            spec["affinity"][field][REQUIRED].items().iter().enumerate().rev().map(move |(term, rule)| {
                DropPodAffinity { field: field.into(), term, topology_key: rule["topologyKey"].text().into() }
            })
        };
    ["podAffinity", "podAntiAffinity"].into_iter().flat_map(of_field).collect()
}

/// A clause in the imperative.
impl fmt::Display for Adjustment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LowerRequest { resource, to: 0, .. } => write!(out, "request no {resource}"),
            LowerRequest { resource, from, to } => {
                let [from, to] = [from, to].map(|amount| format_amount(resource, *amount));
                write!(out, "lower the {resource} request from {from} to {to}")
            }
            Tolerate { key, value, effect } => {
                let taint = value!({"key": key.as_str(), "value": value.as_str(), "effect": effect.as_str()});
                write!(out, "tolerate {}", Taint(&taint))
            }
            Uncordon => write!(out, "uncordon the Node"),
            DropNodeSelector { key, value } => write!(out, "drop {key}={value} from the nodeSelector"),
            DropNodeAffinity { requirement, .. } => write!(out, "drop `{requirement}` from the node affinity"),
            DropPodAffinity { field, topology_key, .. } => write!(out, "drop the {field} term on {topology_key}"),
            SoftenSpread { topology_key } => write!(out, "make the spread over {topology_key} ScheduleAnyway"),
            DropHostPort { port } => write!(out, "give up host port {port}"),
        }
    }
}
