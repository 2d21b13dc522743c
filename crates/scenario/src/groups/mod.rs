//! Settles a cluster's node groups before it starts: what the user declared, completed by the Nodes that are loaded.

mod limits;
mod members;
mod recognise;
mod template;

use std::collections::BTreeSet;

pub(crate) use members::{Claim, LoadedNode, loaded_nodes};
pub(crate) use recognise::{Recognised, recognise};
pub(crate) use template::quantity;
use towtank_autoscaler::NodeGroup;

use crate::file::Field;
use crate::nodes::MOST_NODES;
use crate::wording::count;
use crate::{Import, Problem};

/// A group as its file gives it. What is left out may come from its loaded Nodes.
#[derive(Clone, Default)]
pub struct DeclaredGroup {
    /// Its limits and size are still to be settled.
    pub(crate) group: NodeGroup,
    pub(crate) min: Option<usize>,
    pub(crate) max: Option<usize>,
    pub(crate) size: Option<usize>,
    pub(crate) claim: Claim,
    /// An empty list of taints differs from none: it keeps the loaded Nodes' off new ones.
    pub(crate) gives_taints: bool,
    /// `None` for a group that was recognised, or that `--nodes` stands for.
    pub(crate) field: Option<Field>,
}

impl DeclaredGroup {
    fn can_scale(&self) -> bool {
        self.min != self.max
    }

    fn problem(&self, field: &str, cause: String) -> Problem {
        match &self.field {
            Some(group) => group.get(field).problem(cause),
            None => Problem::new(cause),
        }
    }

    fn settle(self, members: &[&LoadedNode], notices: &mut Vec<String>) -> NodeGroup {
        let DeclaredGroup { mut group, min, max, size, gives_taints, .. } = self;
        template::inherit(&mut group, members, gives_taints);
        group.size = size.or(min).unwrap_or(0).max(members.len());
        (group.min, group.max) = match (min, max) {
            (None, None) => (group.size, group.size),
            _ => (min.unwrap_or(0), max.unwrap_or(MOST_NODES)),
        };
        let mut limits = [("size", size), ("max", max)].into_iter();
        if let Some((field, Some(limit))) = limits.find(|(_, limit)| limit.is_some_and(|limit| limit < members.len())) {
            let loaded = count(members.len(), "loaded Node");
            notices.push(format!("node group {:?} starts with {loaded}, above its {field} of {limit}", group.name));
        }
        group
    }
}

fn check_names(groups: &[DeclaredGroup]) -> Result<(), Problem> {
    let mut names = BTreeSet::new();
    let repeated = groups.iter().find(|declared| !names.insert(&declared.group.name));
    repeated.map_or(Ok(()), |second| {
        Err(second.problem("name", format!("two node groups are named {:?}", second.group.name)))
    })
}

/// Labels the loaded Nodes with their groups, and has the import make stand-ins for the owners that it lacks.
/// With flags for the autoscaler and no groups, the groups are those that the loaded Nodes fall into.
pub fn settle_node_groups(
    mut declared: Vec<DeclaredGroup>,
    has_flags: bool,
    mut import: Option<&mut Import>,
    notices: &mut Vec<String>,
) -> Result<Vec<NodeGroup>, Problem> {
    let nodes = import.as_deref().map(loaded_nodes).unwrap_or_default();
    let is_asked_for = has_flags || declared.iter().any(|group| group.field.is_some());
    if has_flags && declared.is_empty() {
        let recognised = import.as_deref().map(|import| recognise(&nodes, import)).unwrap_or_default();
        notices.extend(recognised.iter().map(Recognised::notice));
        declared.extend(recognised.iter().map(Recognised::declare));
    }
    check_names(&declared)?;
    let members = members::assign(&declared, &nodes, notices)?;
    if let Some(import) = import.as_mut().filter(|_| is_asked_for) {
        members::label(import, declared.iter().map(|declared| &declared.group.name).zip(&members));
        import.wants_stand_ins = true;
    }
    if has_flags && !declared.iter().any(DeclaredGroup::can_scale) {
        notices.push("the autoscaler's flags have no effect: no node group has room between its min and max".into());
    }
    Ok(declared.into_iter().zip(members).map(|(group, members)| group.settle(&members, notices)).collect())
}
