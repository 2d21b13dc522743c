//! Node groups, and the Nodes that they start with.

use towtank_api::{Api, Request};
pub use towtank_autoscaler::{NODE_GROUP_LABEL, NodeGroup};
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Map, Resource, Seed};

use crate::Problem;
use crate::writing::seed_from_clock;

/// Twenty times what Kubernetes supports. A larger number is a slip, and would take all memory.
pub const MOST_NODES: usize = 100_000;

const ZONES: [&str; 3] = ["a", "b", "c"];

/// `count` Nodes of the usual shape, in one group for each of three zones.
pub fn default_node_groups(count: usize) -> Vec<NodeGroup> {
    let size = |index| count / ZONES.len() + usize::from(index < count % ZONES.len());
    let group = |(index, zone): (usize, &str)| NodeGroup {
        name: format!("node-{zone}").into(),
        min: size(index),
        max: size(index),
        size: size(index),
        labels: Map::from_iter([(ZONE_LABEL.into(), zone.into())]),
        ..NodeGroup::default()
    };
    ZONES.into_iter().enumerate().map(group).collect()
}

/// Brings each group up to its size, counting the Nodes that already carry its label. Returns notices for the user.
pub async fn create_nodes(groups: &[NodeGroup], api: &Api) -> Result<Vec<String>, Problem> {
    create_seeded(groups, api, seed_from_clock(api)).await
}

pub(crate) async fn create_seeded(groups: &[NodeGroup], api: &Api, seed: Seed) -> Result<Vec<String>, Problem> {
    let total = groups.iter().fold(0, |total: usize, group| total.saturating_add(group.size));
    if total > MOST_NODES {
        return Err(Problem::new(format!("{total} Nodes are too many: the limit is {MOST_NODES}")));
    }
    let existing = api.store().snapshot(&Resource::NODES);
    let mut index = existing.list("").count();
    for group in groups {
        let members = existing.list("").filter(|node| node.meta().labels().text(NODE_GROUP_LABEL) == Some(&group.name));
        let keys = (1..).map(|number: usize| Resource::NODES.key("", &group.node_name(number)));
        for key in keys.filter(|key| api.store().get(key).is_none()).take(group.size.saturating_sub(members.count())) {
            let node = group.new_node(&key.name, None, index, api.now(), seed);
            let mut request = Request::by_component("kubelet", seed.with("node").with(&key.name));
            let refused = |error| Problem::new(format!("node group {:?}: {error}", group.name));
            api.create(&mut request, &api.target(key).map_err(refused)?, node).await.map_err(refused)?;
            index += 1;
        }
    }
    Ok(Vec::new())
}
