//! Node groups, and the Nodes that they start with.

use std::collections::BTreeMap;

use towtank_api::{Api, Request};
use towtank_autoscaler::{NODE_GROUP_LABEL, NodeGroup};
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Map, Resource, Seed, Str, Value};

use crate::writing::seed_from_clock;
use crate::{DeclaredGroup, Problem};

/// Twenty times what Kubernetes supports. A larger number is a slip, and would take all memory.
pub const MOST_NODES: usize = 100_000;

/// A group's name starts each Node's own, which with its number has to fit into the hostname label.
pub const LONGEST_GROUP_NAME: usize = 56;

const ZONES: [&str; 3] = ["a", "b", "c"];

/// `count` Nodes of the usual shape, in one group for each of three zones.
pub fn default_node_groups(count: usize) -> Vec<DeclaredGroup> {
    let group = |(index, zone): (usize, &str)| DeclaredGroup {
        size: Some(count / ZONES.len() + usize::from(index < count % ZONES.len())),
        group: NodeGroup {
            name: format!("node-{zone}").into(),
            labels: Map::from_iter([(Str::from(ZONE_LABEL), Value::from(zone))]),
            ..NodeGroup::default()
        },
        ..DeclaredGroup::default()
    };
    ZONES.into_iter().enumerate().map(group).collect()
}

/// Brings each group up to its size, counting the Nodes that already carry its label.
pub async fn create_nodes(groups: &[NodeGroup], api: &Api) -> Result<(), Problem> {
    create_seeded(groups, api, seed_from_clock(api)).await
}

pub(crate) async fn create_seeded(groups: &[NodeGroup], api: &Api, seed: Seed) -> Result<(), Problem> {
    let total = groups.iter().fold(0, |total: usize, group| total.saturating_add(group.size));
    if total > MOST_NODES {
        return Err(Problem::new(format!("{total} Nodes are too many: the limit is {MOST_NODES}")));
    }
    let existing = api.store().snapshot(&Resource::NODES);
    let mut index = existing.list("").count();
    for group in groups {
        let members = existing.list("").filter(|node| node.meta().labels().text(NODE_GROUP_LABEL) == Some(&group.name));
        let mut by_zone: BTreeMap<&str, usize> = BTreeMap::new();
        members.for_each(|node| *by_zone.entry(node.meta().labels().text(ZONE_LABEL).unwrap_or("")).or_default() += 1);
        let missing = group.size.saturating_sub(by_zone.values().sum());
        let keys = (1..).map(|number: usize| Resource::NODES.key("", &group.node_name(number)));
        for key in keys.filter(|key| existing.get(key).is_none()).take(missing) {
            let zone = group.next_zone(|zone| by_zone.get(zone).copied().unwrap_or(0));
            *by_zone.entry(zone.map_or("", |zone| zone)).or_default() += 1;
            let node = group.new_node(&key.name, zone, index, api.now(), seed);
            let mut request = Request::by_component("kubelet", seed.with("node").with(&key.name));
            let refused = |error| Problem::new(format!("node group {:?}: {error}", group.name));
            api.create_if_missing(&mut request, key, node).await.map_err(refused)?;
            index += 1;
        }
    }
    Ok(())
}
