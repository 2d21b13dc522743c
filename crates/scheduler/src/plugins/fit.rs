use std::cmp::Reverse;

use towtank_model::Seed;

use crate::explain::{Obstacle, Shortage};
use crate::plugin::{Check, Context, Event, Filter, Scorer, Scores, Verdict, percent};
use crate::{NodeInfo, PodInfo, ResourceName, format_amount};

/// Refuses nodes without room for the Pod, and prefers those with the most cpu and memory left (`LeastAllocated`).
pub struct NodeResourcesFit;

const NAME: &str = "NodeResourcesFit";

struct Wanted(Vec<(ResourceName, i64)>);

impl Filter for NodeResourcesFit {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        Some(Box::new(Wanted(pod.requests.iter().collect())))
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        let has_room = |node: &NodeInfo| pod.requests.iter().all(|(resource, amount)| amount <= node.free(&resource));
        match event {
            Event::RoomFreed(node) => has_room(node),
            _ => event.makes_node(has_room),
        }
    }
}

impl Check for Wanted {
    fn check(&self, node: &NodeInfo) -> Verdict {
        let (mut cause, mut is_too_small) = (None, false);
        for (place, (resource, amount)) in self.0.iter().enumerate() {
            if *amount > node.free(resource) {
                // A digest rather than a bit for each, since a Pod may ask for any number of resources.
                cause = Some(cause.unwrap_or(Seed(0)).with_number(place as u64));
                is_too_small |= *resource != ResourceName::Pods && *amount > node.allocatable.get(resource);
            }
        }
        match cause {
            None => Verdict::Fits,
            Some(Seed(cause)) if is_too_small => Verdict::Unfit(cause),
            Some(Seed(cause)) => Verdict::UnfitUnlessPreempting(cause),
        }
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        let lacking = self.0.iter().filter(|(resource, amount)| *amount > node.free(resource));
        let reason = |(resource, _): &(ResourceName, i64)| match resource {
            ResourceName::Pods => "Too many pods".into(),
            _ => format!("Insufficient {}", resource.as_str()),
        };
        lacking.map(reason).collect()
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        self.0.iter().filter_map(|(resource, amount)| shortage(resource, *amount, nodes)).collect()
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
        let left = |allocatable: i64, held: i64, asked| percent(allocatable - held.saturating_add(asked), allocatable);
        let score = |node: &&NodeInfo| {
            let (allocatable, held) = (&node.allocatable, node.weight());
            let sum =
                left(allocatable.cpu, held.cpu, incoming.cpu) + left(allocatable.memory, held.memory, incoming.memory);
            // A resource that the node does not have drops out of the mean.
            if allocatable.cpu > 0 && allocatable.memory > 0 { sum / 2 } else { sum }
        };
        Some(Scores::as_they_are(feasible.iter().map(score).collect()))
    }
}
