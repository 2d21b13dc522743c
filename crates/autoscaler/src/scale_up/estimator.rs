//! How many new Nodes of one group the pending Pods would fill.

use towtank_model::Str;
use towtank_model::views::HOSTNAME_LABEL;
use towtank_scheduler::{Amounts, PodInfo};

use super::backlog::Class;
use super::template::Template;
use crate::picture::Applicant;
use crate::trial::Trial;

pub struct Estimate<'a> {
    pub nodes: usize,
    /// Each with the place of its Node among the new ones.
    pub pods: Vec<(&'a Applicant, usize)>,
}

fn size(pod: &Amounts, node: &Amounts) -> f64 {
    let share = |part: i64, whole: i64| if whole > 0 { part as f64 / whole as f64 } else { 0.0 };
    share(pod.cpu, node.cpu) + share(pod.memory, node.memory)
}

fn spreads_over_hosts(pod: &PodInfo) -> bool {
    pod.view().spec().0["topologySpreadConstraints"].items().iter().any(|rule| rule["topologyKey"] == HOSTNAME_LABEL)
}

/// Packs the largest classes first, into at most `most_nodes`, and leaves the scratch cluster as it was.
pub fn estimate<'a>(
    mut classes: Vec<&Class<'a>>,
    template: &Template,
    most_nodes: usize,
    trial: &mut Trial,
) -> Estimate<'a> {
    let size = |class: &Class| size(&class[0].tenant.info.requests, &template.info.allocatable);
    classes.sort_by(|one, other| size(other).total_cmp(&size(one)));
    let mark = trial.scratch.mark();
    let mut packing =
        Packing { template, most_nodes, opened: Vec::new(), estimate: Estimate { nodes: 0, pods: Vec::new() } };
    for class in classes {
        packing.pack(class, trial);
    }
    trial.scratch.undo_to(mark);
    packing.estimate
}

struct Packing<'a, 't> {
    template: &'t Template,
    most_nodes: usize,
    /// All but perhaps the last hold a Pod.
    opened: Vec<Str>,
    estimate: Estimate<'a>,
}

impl<'a> Packing<'a, '_> {
    fn pack(&mut self, class: &Class<'a>, trial: &mut Trial) {
        // Once a replica has needed a new Node the older ones are full, unless it was the spreading that barred them.
        let (mut first, mut cursor) = (0, 0);
        for pod in class {
            while trial.settle(&pod.tenant, None, &self.opened[first..], &mut cursor).is_none() {
                if self.opened.len() > self.estimate.nodes || self.opened.len() == self.most_nodes {
                    return;
                }
                (first, cursor) = match spreads_over_hosts(&pod.tenant.info) {
                    true => (0, self.opened.len()),
                    false => (self.opened.len(), 0),
                };
                let name = format!("(new {})", self.opened.len()).into();
                self.template.stamp(&name, trial.scratch);
                self.opened.push(name);
            }
            self.estimate.nodes = self.estimate.nodes.max(first + cursor + 1);
            self.estimate.pods.push((pod, first + cursor));
        }
    }
}
