use std::collections::BTreeSet;

use towtank_model::selector::{LabelSelector, Operator, Requirement};
use towtank_model::{Str, Value};

use crate::explain::Obstacle;
use crate::plugin::{Check, Context, Event, Filter, Scope, Scorer, Scores, Verdict};
use crate::{NodeInfo, PodInfo};

/// A Pod's `nodeSelector` and its node affinity, required and preferred.
pub struct NodeAffinity;

const NAME: &str = "NodeAffinity";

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

struct Required {
    selector: LabelSelector,
    /// One of them must match.
    terms: Option<Vec<Term>>,
    listed_names: Option<BTreeSet<Str>>,
}

impl Required {
    fn of(pod: &PodInfo) -> Required {
        let spec = pod.view().spec();
        let required = &spec.affinity()["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let terms: Vec<_> = required["nodeSelectorTerms"].items().iter().map(Term::read).collect();
        let lists = terms.iter().map(Term::listed_names).collect::<Option<Vec<_>>>();
        Required {
            selector: LabelSelector::from_labels(spec.node_selector()),
            listed_names: lists.filter(|lists| !lists.is_empty()).map(|lists| lists.into_iter().flatten().collect()),
            terms: (!required.is_null()).then_some(terms),
        }
    }

    fn matches(&self, node: &NodeInfo) -> bool {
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

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| Required::of(pod).matches(node))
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
        let preferred =
            &pod.view().spec().affinity()["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"];
        let weighted = |entry: &Value| (Term::read(&entry["preference"]), entry["weight"].as_int().unwrap_or(0));
        let terms: Vec<_> = preferred.items().iter().map(weighted).collect();
        let sum = |node: &&NodeInfo| {
            terms.iter().filter(|(term, _)| term.matches(node)).fold(0, |sum: i64, term| sum.saturating_add(term.1))
        };
        (!terms.is_empty()).then(|| Scores::more_is_better(feasible.iter().map(sum).collect()))
    }
}
