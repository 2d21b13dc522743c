//! Keeps a Node's standard taints in step with its state.

use towtank_model::views::Node;
use towtank_model::{Key, Part, Resource, value};
use towtank_store::{Change, Mirror};

use crate::edit::{remove_items, update_if_changed};
use crate::{Context, Controller, Step};

const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

pub struct NodeTaints;

impl Controller for NodeTaints {
    fn name(&self) -> &'static str {
        "node-lifecycle-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::NODES {
            due.push(change.key().clone());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(object) = context.cluster.get(key) else { return Step::idle() };
        let node: Node = object.view();
        let is_stale = |key: &str| match key {
            NOT_READY | UNREACHABLE => node.is_ready(),
            UNSCHEDULABLE => !node.is_cordoned(),
            _ => false,
        };
        let mut tree = object.tree().clone();
        tree.edit("spec", |spec| remove_items(spec, "taints", |taint| is_stale(taint["key"].text())));
        if node.is_cordoned() && !node.taints().any(|taint| taint.key() == UNSCHEDULABLE) {
            let taint = value!({"key": UNSCHEDULABLE, "effect": "NoSchedule", "timeAdded": context.now});
            tree["spec"]["taints"].items_mut().push(taint);
        }
        Step::write_all(update_if_changed(object, Part::Main, tree))
    }
}
