//! Hard constraints.

use towtank_model::Resource;
use towtank_store::Change;

use super::{Constraint, Constraints, HARD, NAME, OWNERS, PodTopologySpread, own_constraints};
use crate::census::Tally;
use crate::explain::Obstacle;
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::{NodeInfo, PodInfo};

impl Filter for PodTopologySpread {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let constraints = self.constraints(pod, HARD, context)?;
        let levels = constraints.list.iter().map(|constraint| Level::new(&constraints, constraint, context)).collect();
        Some(Box::new(Spread { constraints, levels }))
    }

    fn heeds(&self, event: Event) -> bool {
        !matches!(event, Event::Other(change) if !changes_selector(change))
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        let has_own = !own_constraints(pod).is_empty();
        // The selector of default constraints is not known here, so any neighbour may matter.
        let constraints = || match &self.default_constraints {
            Some(defaults) if !has_own => Constraints::read(pod, defaults, HARD, |_| None),
            _ => Constraints::own(pod, HARD),
        };
        let moves = |before, after| constraints().is_some_and(|constraints| constraints.tell_apart(before, after));
        match event {
            Event::Node { before, after } => moves(before, Some(after)),
            Event::NodeRemoved(node) => moves(Some(node), None),
            Event::Pod { before, after, .. } => {
                before.or(after).is_some_and(|other| other.namespace() == pod.namespace())
                    && (!has_own || constraints().is_some_and(|constraints| constraints.recount(before, after)))
            }
            Event::Other(change) => !has_own && change.key().namespace == pod.namespace() && self.heeds(event),
            _ => false,
        }
    }
}

fn changes_selector(change: &Change) -> bool {
    let resource = &change.key().resource;
    let [before, after] =
        [change.before(), change.after()].map(|side| side.map(|side| &side.tree()["spec"]["selector"]));
    (*resource == Resource::SERVICES || OWNERS.iter().any(|owner| owner.2 == *resource)) && before != after
}

impl Constraints<'_> {
    /// Whether a node is in another domain than before, or counts differently.
    fn tell_apart(&self, before: Option<&NodeInfo>, after: Option<&NodeInfo>) -> bool {
        self.list.iter().any(|constraint| {
            let is_counted = self.node_test(constraint);
            let [before, after] =
                [before, after].map(|node| Some((node?.labels.get(&constraint.key)?, is_counted(node?))));
            before != after
        })
    }

    fn recount(&self, before: Option<&PodInfo>, after: Option<&PodInfo>) -> bool {
        let mut selections = self.list.iter().filter_map(Constraint::counted);
        selections.any(|pods| before.is_some_and(|pod| pods.matches(pod)) != after.is_some_and(|pod| pods.matches(pod)))
    }
}

/// How full each domain of one constraint is.
struct Level<'a> {
    tally: Tally<'a>,
    /// The two lowest sums among the counted domains.
    lowest: [i64; 2],
    /// Set while there are fewer domains than `minDomains`, when the missing ones count as empty.
    lacks_domains: bool,
    /// 1 if the Pod counts itself.
    own: i64,
}

impl<'a> Level<'a> {
    fn new(constraints: &Constraints, constraint: &Constraint, context: Context<'a>) -> Level<'a> {
        let mut tally = constraints.tally(constraint, context);
        tally.add(&constraint.counts(context), 1);
        let domains = tally.topology.counted_domains;
        let mut lowest = [i64::from(i32::MAX); 2];
        for sum in &tally.sums[..domains] {
            if *sum < lowest[1] {
                lowest = [lowest[0].min(*sum), lowest[0].max(*sum)];
            }
        }
        let lacks_domains = (domains as i64) < constraint.source["minDomains"].as_int().unwrap_or(1);
        let own = constraint.selection.as_ref().is_some_and(|pods| pods.matches_even_deleting(constraints.pod));
        Level { tally, lowest, lacks_domains, own: own.into() }
    }

    /// The skew with the Pod in this domain, after `change` Pods have joined it.
    #[inline]
    fn skew(&self, domain: usize, change: i64) -> i64 {
        let sum = self.tally.sums[domain];
        let emptiest = match change {
            _ if self.lacks_domains => 0,
            0 => self.lowest[0],
            _ => self.lowest[usize::from(sum == self.lowest[0])].min(sum + change),
        };
        sum + change + self.own - emptiest
    }
}

struct Spread<'a> {
    constraints: Constraints<'a>,
    levels: Vec<Level<'a>>,
}

impl Spread<'_> {
    /// The first constraint that the node breaks, with the skew unless it lacks the label.
    #[inline]
    fn breach(&self, node: &NodeInfo, change: impl Fn(&Constraint) -> i64) -> Option<(usize, Option<i64>)> {
        self.constraints.list.iter().zip(&self.levels).enumerate().find_map(|(place, (constraint, level))| {
            let skew = level.tally.domain(node).map(|domain| level.skew(domain, change(constraint)));
            skew.is_none_or(|skew| skew > constraint.max_skew).then_some((place, skew))
        })
    }

    fn describe(&self, node: &NodeInfo) -> String {
        let Some((place, skew)) = self.breach(node, |_| 0) else { return String::new() };
        let (Constraint { key, max_skew, source, .. }, level) = (&self.constraints.list[place], &self.levels[place]);
        let Some(skew) = skew else { return format!("not have the label {key}, over which the Pod must spread") };
        let breach = format!("not keep the spread over {key}: the skew would be {skew}, and maxSkew is {max_skew}");
        if !level.lacks_domains {
            return breach;
        }
        let (wanted, domains) = (&source["minDomains"], level.tally.topology.counted_domains);
        format!("{breach} (minDomains is {wanted}, and there are only {domains})")
    }
}

fn verdict(breach: Option<(usize, Option<i64>)>) -> Verdict {
    match breach {
        None => Verdict::Fits,
        Some((_, None)) => Verdict::Unfit(0),
        Some(_) => Verdict::UnfitUnlessPreempting(0),
    }
}

fn reasons(verdict: Verdict) -> Vec<String> {
    let detail = if verdict == Verdict::Unfit(0) { " (missing required label)" } else { "" };
    vec![format!("node(s) didn't match pod topology spread constraints{detail}")]
}

impl Check for Spread<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        verdict(self.breach(node, |_| 0))
    }

    /// kube-scheduler's corrections also count Pods that are being deleted, and those that an empty selector matches.
    fn check_amid(&self, node: &NodeInfo, removed: &[&PodInfo], added: &[&PodInfo]) -> Verdict {
        verdict(self.breach(node, |constraint| {
            let Some(selection) = &constraint.selection else { return 0 };
            let count =
                |pods: &[&PodInfo]| pods.iter().filter(|pod| selection.matches_even_deleting(pod)).count() as i64;
            Some(count(added) - count(removed))
                .filter(|change| *change != 0 && self.constraints.node_test(constraint)(node))
                .unwrap_or(0)
        }))
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        reasons(self.check(node))
    }

    fn reasons_amid(&self, node: &NodeInfo, removed: &[&PodInfo], added: &[&PodInfo]) -> Vec<String> {
        reasons(self.check_amid(node, removed, added))
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        Obstacle::group(nodes, ["does", "do"], |node| self.describe(node))
    }
}
