use std::collections::BTreeSet;

use towtank_model::selector::{LabelSelector, Operator, Requirement};
use towtank_model::{Str, Value};

use crate::explain::Obstacle;
use crate::plugin::{Check, Context, Event, Filter, Scope, Scorer, Scores, Verdict};
use crate::{NodeInfo, PodInfo};

/// A Pod's `nodeSelector` and its node affinity, required and preferred.
pub struct NodeAffinity;

/// [`NodeAffinity`] with a profile's `addedAffinity`, which holds for every Pod besides its own.
pub struct AddedAffinity {
    required: Option<Vec<Term>>,
    preferred: Vec<(Term, i64)>,
}

const NAME: &str = "NodeAffinity";
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// Requirements that must all hold. An empty term matches no node.
#[derive(Default)]
struct Term {
    labels: Vec<Requirement>,
    /// On `metadata.name`, the only field that the API server lets a term name.
    names: Vec<Requirement>,
}

impl Term {
    fn read(term: &Value) -> Term {
        let read =
            |field: &str| term[field].items().iter().map(Requirement::from_expression).collect::<Option<Vec<_>>>();
        let both = read("matchExpressions").zip(read("matchFields"));
        both.map(|(labels, names)| Term { labels, names }).unwrap_or_default()
    }

    fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.names.is_empty()
    }

    fn unmet<'a>(&'a self, node: &'a NodeInfo) -> impl Iterator<Item = &'a Requirement> {
        let labels = self.labels.iter().filter(|requirement| !requirement.matches(&node.labels));
        labels.chain(self.names.iter().filter(|requirement| !requirement.accepts(Some(&node.name))))
    }

    fn matches(&self, node: &NodeInfo) -> bool {
        !self.is_empty() && self.unmet(node).next().is_none()
    }

    /// The only names that can match, if the term lists any.
    fn listed_names(&self) -> Option<BTreeSet<Str>> {
        let lists = self.names.iter().filter(|requirement| requirement.operator == Operator::In);
        lists.map(|list| list.values.iter().cloned().collect()).reduce(|all: BTreeSet<Str>, next| &all & &next)
    }
}

pub(super) struct Required {
    selector: LabelSelector,
    /// One of them must match.
    terms: Option<Vec<Term>>,
    listed_names: Option<BTreeSet<Str>>,
}

impl Required {
    pub(super) fn of(pod: &PodInfo) -> Required {
        let spec = pod.view().spec();
        let required = &spec.affinity()["nodeAffinity"][REQUIRED];
        let terms: Vec<_> = required["nodeSelectorTerms"].items().iter().map(Term::read).collect();
        let lists = terms.iter().map(Term::listed_names).collect::<Option<Vec<_>>>();
        Required {
            selector: LabelSelector::from_labels(spec.node_selector()),
            listed_names: lists.filter(|lists| !lists.is_empty()).map(|lists| lists.into_iter().flatten().collect()),
            terms: (!required.is_null()).then_some(terms),
        }
    }

    pub(super) fn matches(&self, node: &NodeInfo) -> bool {
        self.selector.matches(&node.labels)
            && self.terms.as_ref().is_none_or(|terms| terms.iter().any(|term| term.matches(node)))
    }

    /// Names only the requirements that this node misses.
    fn describe_miss(&self, node: &NodeInfo) -> String {
        if !self.selector.matches(&node.labels) {
            let unmet = self.selector.0.iter().filter(|requirement| !requirement.matches(&node.labels));
            return format!("not match the Pod's nodeSelector: {}", describe_all(unmet));
        }
        let describe =
            |term: &Term| if term.is_empty() { "an empty term".into() } else { describe_all(term.unmet(node)) };
        let terms: Vec<_> = self.terms.iter().flatten().map(describe).collect();
        format!("not match the Pod's node affinity: {}", terms.join(", or "))
    }
}

fn describe_all<'a>(requirements: impl Iterator<Item = &'a Requirement>) -> String {
    let describe = |requirement: &Requirement| match requirement.operator {
        Operator::Exists => format!("{} exists", requirement.key),
        Operator::DoesNotExist => format!("{} does not exist", requirement.key),
        _ => requirement.to_string(),
    };
    requirements.map(describe).collect::<Vec<_>>().join(" and ")
}

impl Filter for NodeAffinity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let required = Required::of(pod);
        (required.terms.is_some() || !required.selector.is_empty()).then(|| Box::new(required) as _)
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| Required::of(pod).matches(node))
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Required {
    fn check(&self, node: &NodeInfo) -> Verdict {
        Verdict::fits_if(self.matches(node))
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) didn't match Pod's node affinity/selector".into()]
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        Obstacle::group(nodes, ["does", "do"], |node| self.describe_miss(node))
    }

    fn scope(&self) -> Scope<'_> {
        match &self.listed_names {
            None => Scope::Everywhere,
            Some(names) if names.is_empty() => Scope::Nowhere("pod affinity terms conflict"),
            Some(names) => Scope::Only(names),
        }
    }
}

impl Scorer for NodeAffinity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        score(pod, &[], feasible)
    }
}

fn preferred_terms(affinity: &Value) -> Vec<(Term, i64)> {
    let weighted = |entry: &Value| (Term::read(&entry["preference"]), entry["weight"].as_int().unwrap_or(0));
    affinity[PREFERRED].items().iter().map(weighted).collect()
}

fn score(pod: &PodInfo, added: &[(Term, i64)], feasible: &[&NodeInfo]) -> Option<Scores> {
    let own = preferred_terms(&pod.view().spec().affinity()["nodeAffinity"]);
    let sum = |node: &&NodeInfo| {
        let matching = own.iter().chain(added).filter(|(term, _)| term.matches(node));
        matching.fold(0, |sum: i64, term| sum.saturating_add(term.1))
    };
    (own.len() + added.len() > 0).then(|| Scores::more_is_better(feasible.iter().map(sum).collect()))
}

impl AddedAffinity {
    /// Takes what a Pod would have under `affinity.nodeAffinity`.
    pub fn new(affinity: &Value) -> AddedAffinity {
        let terms = |required: &Value| required["nodeSelectorTerms"].items().iter().map(Term::read).collect();
        let required = Some(&affinity[REQUIRED]).filter(|required| !required.is_null()).map(terms);
        AddedAffinity { required, preferred: preferred_terms(affinity) }
    }

    fn admits(&self, node: &NodeInfo) -> bool {
        self.required.as_ref().is_none_or(|terms| terms.iter().any(|term| term.matches(node)))
    }
}

struct Enforced<'a> {
    added: &'a AddedAffinity,
    own: Required,
}

impl Filter for AddedAffinity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        if self.required.is_none() {
            return NodeAffinity.prepare(pod, context);
        }
        Some(Box::new(Enforced { added: self, own: Required::of(pod) }))
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| self.admits(node) && Required::of(pod).matches(node))
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Enforced<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        if self.added.admits(node) { self.own.check(node) } else { Verdict::Unfit(1) }
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        let enforced = "node(s) didn't match scheduler-enforced node affinity";
        if self.added.admits(node) { self.own.reasons(node) } else { vec![enforced.into()] }
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        Obstacle::group(nodes, ["does", "do"], |node| {
            let enforced = "not match the addedAffinity of the scheduler's profile";
            if self.added.admits(node) { self.own.describe_miss(node) } else { enforced.into() }
        })
    }

    fn scope(&self) -> Scope<'_> {
        self.own.scope()
    }
}

impl Scorer for AddedAffinity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        score(pod, &self.preferred, feasible)
    }
}
