use std::cmp::Reverse;

use towtank_model::resources::is_extended;
use towtank_model::{Seed, Str};

use super::strategy::{Strategy, is_scored};
use crate::explain::{Obstacle, Shortage};
use crate::plugin::{Check, Context, Event, Filter, Scorer, Scores, Verdict};
use crate::{NodeInfo, PodInfo, ResourceName, format_amount};

/// Refuses nodes without room for the Pod, and by default prefers those with the most cpu and memory left.
pub struct NodeResourcesFit {
    pub strategy: Strategy,
    /// What is scored, each with its weight.
    pub resources: Vec<(ResourceName, i64)>,
    /// Extended resources that the filter overlooks, by name or by what stands before the slash.
    pub ignored_resources: Vec<Str>,
    pub ignored_resource_groups: Vec<Str>,
}

impl Default for NodeResourcesFit {
    fn default() -> NodeResourcesFit {
        NodeResourcesFit {
            strategy: Strategy::LeastAllocated,
            resources: vec![(ResourceName::Cpu, 1), (ResourceName::Memory, 1)],
            ignored_resources: Vec::new(),
            ignored_resource_groups: Vec::new(),
        }
    }
}

impl NodeResourcesFit {
    fn wanted(&self, pod: &PodInfo) -> impl Iterator<Item = (ResourceName, i64)> {
        let is_ignored = |name: &Str| {
            let is_in_group = |group: &Str| name.split('/').next() == Some(group);
            (self.ignored_resources.contains(name) || self.ignored_resource_groups.iter().any(is_in_group))
                && is_extended(name)
        };
        pod.requests
            .iter()
            .filter(move |(resource, _)| !matches!(resource, ResourceName::Other(name) if is_ignored(name)))
    }
}

const NAME: &str = "NodeResourcesFit";

struct Wanted {
    all: Vec<(ResourceName, i64)>,
    /// Of the resources that every node is asked for, in the order of `Amounts::common`.
    common: [i64; 4],
    /// Where the others begin in `all`.
    first_other: usize,
}

impl Filter for NodeResourcesFit {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let all: Vec<_> = self.wanted(pod).collect();
        let first_other = all.partition_point(|(resource, _)| !matches!(resource, ResourceName::Other(_)));
        Some(Box::new(Wanted { all, common: pod.requests.common(), first_other }))
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        let has_room = |node: &NodeInfo| self.wanted(pod).all(|(resource, amount)| amount <= node.free(&resource));
        match event {
            Event::RoomFreed(node) => has_room(node),
            _ => event.makes_node(has_room),
        }
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Wanted {
    #[inline]
    fn check(&self, node: &NodeInfo) -> Verdict {
        let (allocatable, requested) = (node.allocatable.common(), node.requested().common());
        let (mut cause, mut is_too_small) = (0, false);
        // No branch depends on the node: in a full cluster the processor could not guess which way it goes.
        for (place, amount) in self.common.into_iter().enumerate() {
            cause |= u64::from((amount > 0) & (amount > allocatable[place] - requested[place])) << place;
            // The first is the count of Pods, which an eviction can always lower.
            is_too_small |= (place > 0) & (amount > allocatable[place]);
        }
        for (place, (resource, amount)) in self.all.iter().enumerate().skip(self.first_other) {
            if *amount > node.free(resource) {
                // A digest rather than a bit for each, since a Pod may ask for any number of resources.
                cause = Seed(cause).with_number(place as u64).0 | 1 << 63;
                is_too_small |= *amount > node.allocatable.get(resource);
            }
        }
        match cause {
            0 => Verdict::Fits,
            _ if is_too_small => Verdict::Unfit(cause),
            _ => Verdict::UnfitUnlessPreempting(cause),
        }
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        let lacking = self.all.iter().filter(|(resource, amount)| *amount > node.free(resource));
        let reason = |(resource, _): &(ResourceName, i64)| match resource {
            ResourceName::Pods => "Too many pods".into(),
            _ => format!("Insufficient {}", resource.as_str()),
        };
        lacking.map(reason).collect()
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        self.all.iter().filter_map(|(resource, amount)| shortage(resource, *amount, nodes)).collect()
    }
}

fn shortage(resource: &ResourceName, requested: i64, nodes: &[&NodeInfo]) -> Option<Obstacle> {
    let lacking: Vec<_> = nodes.iter().copied().filter(|node| requested > node.free(resource)).collect();
    let roomiest = lacking.iter().min_by_key(|node| (Reverse(node.free(resource).max(0)), &node.name))?;
    let (name, most_free) = (resource.as_str(), roomiest.free(resource).max(0));
    let largest = lacking.iter().map(|node| node.allocatable.get(resource)).max()?;
    let asked = format_amount(name, requested);
    let lack = match resource {
        ResourceName::Pods => format!("room for more Pods: at most {largest} are allowed on one"),
        _ if largest == 0 => format!("{name}: the Pod asks for {asked}, and none is allocatable"),
        _ if most_free == 0 => format!("{name}: the Pod asks for {asked}, and none is free"),
        _ => {
            let free = format_amount(name, most_free);
            format!("{name}: the Pod asks for {asked}, the most free on one is {free} ({})", roomiest.name)
        }
    };
    let shortage = Shortage { resource: name.into(), requested, most_free, node: roomiest.name.to_string() };
    Some(Obstacle { shortage: Some(shortage), ..Obstacle::new(&lacking, ["lacks", "lack"], &lack) })
}

impl Scorer for NodeResourcesFit {
    fn name(&self) -> &'static str {
        NAME
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        let incoming = pod.incoming_weight();
        let scored = self.resources.iter().filter(|(resource, _)| is_scored(resource, &incoming));
        let asked: Vec<_> = scored.map(|(resource, weight)| (resource, incoming.get(resource), *weight)).collect();
        let score = |node: &&NodeInfo| {
            self.strategy.score(asked.iter().map(|(resource, amount, weight)| {
                (node.weight().get(resource).saturating_add(*amount), node.allocatable.get(resource), *weight)
            }))
        };
        Some(Scores::as_they_are(feasible.iter().map(score).collect()))
    }

    fn is_local(&self) -> bool {
        true
    }
}
