//! Which loaded Nodes belong to which group.

use std::collections::{BTreeMap, BTreeSet};

use towtank_autoscaler::NODE_GROUP_LABEL;
use towtank_model::patch::merge_patch;
use towtank_model::selector::LabelSelector;
use towtank_model::views::Node;
use towtank_model::{Map, Str, Value};

use super::DeclaredGroup;
use super::recognise::pool_of;
use crate::{Import, Problem};

const CONTROL_PLANE_LABELS: [&str; 3] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/controlplane", "node-role.kubernetes.io/master"];

/// How a group tells its own among the loaded Nodes.
#[derive(Clone, Default)]
pub enum Claim {
    /// Those that towtank's label or a platform's gives its name.
    #[default]
    Namesakes,
    Selector(LabelSelector),
    Names(BTreeSet<Str>),
}

/// A Node as the files give it, before the API has seen it.
pub struct LoadedNode(Value);

impl LoadedNode {
    pub fn view(&self) -> Node<'_> {
        Node(&self.0)
    }

    pub fn name(&self) -> &str {
        self.view().meta().name()
    }

    pub fn labels(&self) -> &Map {
        self.view().meta().labels()
    }

    pub fn is_control_plane(&self) -> bool {
        CONTROL_PLANE_LABELS.iter().any(|label| self.labels().contains(label))
    }
}

fn is_node(tree: &Value) -> bool {
    tree["kind"] == "Node" && tree["apiVersion"] == "v1" && !tree["metadata"]["name"].text().is_empty()
}

/// By name. A Node that is given twice is merged.
pub fn loaded_nodes(import: &Import) -> Vec<LoadedNode> {
    let mut nodes: BTreeMap<&str, Value> = BTreeMap::new();
    for tree in import.trees().filter(|tree| is_node(tree)) {
        let node = nodes.entry(Node(tree).meta().name());
        node.and_modify(|earlier| *earlier = merge_patch(earlier, tree)).or_insert_with(|| tree.clone());
    }
    nodes.into_values().map(LoadedNode).collect()
}

impl DeclaredGroup {
    /// How strongly the group claims the Node: what the user wrote goes before what labels suggest.
    fn claim_on(&self, node: &LoadedNode) -> Option<u8> {
        let name = self.group.name.as_str();
        match &self.claim {
            Claim::Selector(selector) if selector.matches(node.labels()) => Some(2),
            Claim::Names(names) if names.contains(node.name()) => Some(2),
            _ if node.labels().text(NODE_GROUP_LABEL) == Some(name) => Some(1),
            Claim::Namesakes if self.field.is_some() && pool_of(node).is_some_and(|pool| pool.name == name) => Some(0),
            _ => None,
        }
    }

    fn check_claim(&self, nodes: &[LoadedNode]) -> Result<(), Problem> {
        let is_loaded = |name: &Str| nodes.binary_search_by(|node| node.name().cmp(name)).is_ok();
        match &self.claim {
            Claim::Selector(selector) if !nodes.iter().any(|node| selector.matches(node.labels())) => {
                Err(self.problem("nodeSelector", format!("no loaded Node matches {selector}")))
            }
            Claim::Names(names) => names.iter().find(|name| !is_loaded(name)).map_or(Ok(()), |name| {
                let problem = self.problem("nodes", format!("no loaded Node is named {name:?}"));
                Err(problem.suggest(name, nodes.iter().map(LoadedNode::name)))
            }),
            _ => Ok(()),
        }
    }
}

/// The members of each group.
pub fn assign<'a>(
    groups: &[DeclaredGroup],
    nodes: &'a [LoadedNode],
    notices: &mut Vec<String>,
) -> Result<Vec<Vec<&'a LoadedNode>>, Problem> {
    groups.iter().try_for_each(|group| group.check_claim(nodes))?;
    let mut members = vec![Vec::new(); groups.len()];
    for node in nodes {
        let Some(index) = strongest_claimant(groups, node)? else { continue };
        let (group, name) = (&groups[index], &groups[index].group.name);
        if node.is_control_plane() && group.can_scale() && node.labels().text(NODE_GROUP_LABEL) != Some(name) {
            notices
                .push(format!("the control-plane Node {} stays out of node group {name:?}, which scales", node.name()));
        } else {
            members[index].push(node);
        }
    }
    Ok(members)
}

fn strongest_claimant(groups: &[DeclaredGroup], node: &LoadedNode) -> Result<Option<usize>, Problem> {
    let mut claims: Vec<(u8, usize)> =
        groups.iter().enumerate().filter_map(|(index, group)| Some((group.claim_on(node)?, index))).collect();
    claims.sort_unstable();
    match claims[..] {
        [.., (weaker, first), (stronger, second)] if weaker == stronger => {
            let [first_name, second_name] = [first, second].map(|index| &groups[index].group.name);
            let cause = format!("the Node {} is claimed by both {first_name:?} and {second_name:?}", node.name());
            Err(groups[second].problem("name", cause))
        }
        _ => Ok(claims.last().map(|(_, index)| *index)),
    }
}

pub fn label<'a>(import: &mut Import, groups: impl Iterator<Item = (&'a Str, &'a Vec<&'a LoadedNode>)>) {
    let group_of: BTreeMap<&str, &Str> =
        groups.flat_map(|(group, members)| members.iter().map(move |node| (node.name(), group))).collect();
    for tree in import.trees_mut().filter(|tree| is_node(tree)) {
        if let Some(group) = group_of.get(Node(tree).meta().name()).copied() {
            tree["metadata"]["labels"].set(NODE_GROUP_LABEL, group);
        }
    }
}
