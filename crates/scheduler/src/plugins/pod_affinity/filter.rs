//! Required terms, in both directions.

use towtank_model::{Resource, Str};
use towtank_store::Mirror;

use super::{InterPodAffinity, NAME, Tallies, empty_tally};
use crate::census::{Selection, Tally};
use crate::explain::Obstacle;
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::terms::{Demand, Term};
use crate::{NodeInfo, PodInfo};

fn terms(pod: &PodInfo, demand: Demand) -> impl Iterator<Item = &Term> {
    pod.terms.iter().filter(move |term| term.demand == demand)
}

impl Filter for InterPodAffinity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let mut shunned = Tallies::default();
        for (term, holders) in context.census.terms_about(pod, context.cluster) {
            if term.demand == Demand::Apart {
                shunned.add(&term.topology_key, holders, 1, context);
            }
        }
        let companions = companions(pod, context.cluster);
        let near: Vec<_> = terms(pod, Demand::Near).map(|term| Rule::new(term, companions.clone(), context)).collect();
        let apart: Vec<_> =
            terms(pod, Demand::Apart).map(|term| Rule::new(term, term.selection(context.cluster), context)).collect();
        let has_rules = shunned.has_pods() || !near.is_empty() || !apart.is_empty();
        let is_own_companion = companions.is_some_and(|companions| companions.matches(pod));
        has_rules
            .then(|| Box::new(Rules { pod, cluster: context.cluster, near, is_own_companion, apart, shunned }) as _)
    }

    fn heeds(&self, event: Event) -> bool {
        let Event::Other(change) = event else { return true };
        let [before, after] = [change.before(), change.after()].map(|side| side.map(|side| side.meta().labels()));
        change.key().resource == Resource::NAMESPACES && before != after
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        match event {
            Event::Node { before, after } => before.is_none_or(|before| before.labels != after.labels),
            Event::NodeRemoved(node) => node.pods().iter().any(|gone| pod_change_helps(pod, Some(gone), None)),
            Event::Pod { before, after, .. } => pod_change_helps(pod, before, after),
            Event::Other(_) => self.heeds(event),
            _ => false,
        }
    }
}

fn pod_change_helps(pod: &PodInfo, before: Option<&PodInfo>, after: Option<&PodInfo>) -> bool {
    let selects = |term: &Term, other: Option<&PodInfo>| other.is_some_and(|other| term.might_select(other));
    let is_companion = |other| terms(pod, Demand::Near).all(|term| selects(term, other));
    let shuns = |other: Option<&PodInfo>| {
        other.is_some_and(|other| terms(other, Demand::Apart).any(|term| term.might_select(pod)))
    };
    let (was_companion, is_now) = (is_companion(before), is_companion(after));
    // When the last of its kind goes, a Pod that is its own companion may start anywhere.
    (was_companion != is_now && (is_now || is_companion(Some(pod))))
        || terms(pod, Demand::Apart).any(|term| selects(term, before) && !selects(term, after))
        || (shuns(before) && !shuns(after))
}

/// The Pods that match all of the Pod's required affinity terms at once: no other counts for any of them.
fn companions(pod: &PodInfo, cluster: &Mirror) -> Option<Selection> {
    let selections = terms(pod, Demand::Near).map(|term| term.selection(cluster));
    selections.collect::<Option<Vec<_>>>()?.into_iter().reduce(|mut all, next| {
        all.labels.0.extend(next.labels.0);
        all.namespaces = [all.namespaces, next.namespaces].into_iter().flatten().reduce(|one, other| &one & &other);
        all
    })
}

/// One of the Pod's own terms, with the Pods that it is about.
struct Rule<'a> {
    term: &'a Term,
    selection: Option<Selection>,
    tally: Tally<'a>,
}

impl<'a> Rule<'a> {
    fn new(term: &'a Term, selection: Option<Selection>, context: Context<'a>) -> Rule<'a> {
        let mut tally = empty_tally(&term.topology_key, context);
        if let Some(selection) = &selection {
            tally.add(&context.census.counts(selection, context.nodes), 1);
        }
        Rule { term, selection, tally }
    }

    fn change(&self, amid: Amid) -> i64 {
        amid.change(|pod| self.selection.as_ref().is_some_and(|selection| selection.matches(pod)).into())
    }

    /// `None` for a node without the label.
    fn pods_near(&self, node: &NodeInfo, amid: Amid) -> Option<i64> {
        self.tally.sum(node).map(|sum| sum + self.change(amid))
    }

    fn describe_pods(&self) -> String {
        match self.selection.as_ref().map(|selection| &selection.labels) {
            None => "Pod (the term has no labelSelector)".into(),
            Some(labels) if labels.is_empty() => "Pod of the term's namespaces".into(),
            Some(labels) => format!("Pod with {labels}"),
        }
    }
}

/// The Pods taken off a node and put on it since the counting.
#[derive(Clone, Copy, Default)]
struct Amid<'a> {
    removed: &'a [&'a PodInfo],
    added: &'a [&'a PodInfo],
}

impl Amid<'_> {
    fn change(self, count: impl Fn(&PodInfo) -> i64) -> i64 {
        let sum = |pods: &[&PodInfo]| pods.iter().map(|pod| count(pod)).sum::<i64>();
        sum(self.added) - sum(self.removed)
    }
}

struct Rules<'a> {
    pod: &'a PodInfo,
    cluster: &'a Mirror,
    near: Vec<Rule<'a>>,
    is_own_companion: bool,
    apart: Vec<Rule<'a>>,
    /// Where placed Pods' anti-affinity keeps this one out.
    shunned: Tallies<'a>,
}

enum Breach<'a> {
    Near(&'a Rule<'a>),
    Apart(&'a Rule<'a>),
    /// Within this topology key.
    Shunned(&'a Str),
}

impl Rules<'_> {
    fn breach<'a>(&'a self, node: &NodeInfo, amid: Amid<'a>) -> Option<Breach<'a>> {
        let crowded = || self.apart.iter().find(|rule| rule.pods_near(node, amid).is_some_and(|pods| pods > 0));
        let near = self.unmet_affinity(node, amid).map(Breach::Near);
        near.or_else(|| crowded().map(Breach::Apart)).or_else(|| self.shunning_key(node, amid).map(Breach::Shunned))
    }

    fn unmet_affinity(&self, node: &NodeInfo, amid: Amid) -> Option<&Rule<'_>> {
        let unmet = self.near.iter().find(|rule| rule.pods_near(node, amid).is_none_or(|pods| pods <= 0))?;
        // The first of a group of Pods that seek each other may go to any node that has the labels.
        let is_first = self.is_own_companion && self.near.iter().all(|rule| rule.tally.pods + rule.change(amid) == 0);
        if is_first { self.near.iter().find(|rule| rule.tally.domain(node).is_none()) } else { Some(unmet) }
    }

    fn shunning_key<'a>(&'a self, node: &NodeInfo, amid: Amid<'a>) -> Option<&'a Str> {
        let against =
            |other: &'a PodInfo| terms(other, Demand::Apart).filter(|term| term.selects(self.pod, self.cluster));
        let counted = self.shunned.0.iter().find(|(key, tally)| {
            let lifted = amid.removed.iter().flat_map(|other| against(other)).filter(|term| term.topology_key == **key);
            tally.sum(node).is_some_and(|sum| sum > 0 && sum > lifted.count() as i64)
        });
        let mut brought = amid.added.iter().flat_map(|other| against(other)).map(|term| &term.topology_key);
        counted.map(|(key, _)| key).or_else(|| brought.find(|key| node.labels.contains(key)))
    }

    fn describe(&self, node: &NodeInfo) -> String {
        match self.breach(node, Amid::default()) {
            None => String::new(),
            Some(Breach::Near(rule)) if rule.tally.domain(node).is_none() => {
                format!("no label {}, which the Pod's affinity needs", rule.term.topology_key)
            }
            Some(Breach::Near(rule)) => {
                format!(
                    "no {} in the same {}, which the Pod's affinity needs",
                    rule.describe_pods(),
                    rule.term.topology_key
                )
            }
            Some(Breach::Apart(rule)) => {
                format!(
                    "a {} in the same {}, which the Pod's anti-affinity forbids",
                    rule.describe_pods(),
                    rule.term.topology_key
                )
            }
            Some(Breach::Shunned(key)) => format!("a Pod in the same {key} whose anti-affinity keeps this one out"),
        }
    }
}

impl Check for Rules<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        self.check_amid(node, &[], &[])
    }

    #[inline]
    fn check_amid(&self, node: &NodeInfo, removed: &[&PodInfo], added: &[&PodInfo]) -> Verdict {
        match self.breach(node, Amid { removed, added }) {
            None => Verdict::Fits,
            Some(Breach::Near(_)) => Verdict::Unfit(0),
            Some(Breach::Apart(_)) => Verdict::UnfitUnlessPreempting(0),
            Some(Breach::Shunned(_)) => Verdict::UnfitUnlessPreempting(1),
        }
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        self.reasons_amid(node, &[], &[])
    }

    fn reasons_amid(&self, node: &NodeInfo, removed: &[&PodInfo], added: &[&PodInfo]) -> Vec<String> {
        let reason = |breach| match breach {
            Breach::Near(_) => "node(s) didn't match pod affinity rules".into(),
            Breach::Apart(_) => "node(s) didn't match pod anti-affinity rules".into(),
            Breach::Shunned(_) => "node(s) didn't satisfy existing pods anti-affinity rules".into(),
        };
        self.breach(node, Amid { removed, added }).map(reason).into_iter().collect()
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        Obstacle::group(nodes, ["has", "have"], |node| self.describe(node))
    }
}
