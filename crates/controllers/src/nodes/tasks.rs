//! Removes a task's Pod when it has ended, as whoever submitted it would.

use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource, Write};
use towtank_store::{Change, Mirror};

use crate::{Context, Controller, Step};

/// Its value is the source of demand that the task came from.
pub const TASK_LABEL: &str = "towtank/task-of";

pub struct FinishedTasks;

impl Controller for FinishedTasks {
    fn name(&self) -> &'static str {
        "finished-tasks"
    }

    fn manager(&self) -> &'static str {
        "towtank"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::PODS && change.after().is_some_and(has_ended) {
            due.push(change.key().clone());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        Step::write_all(context.cluster.get(key).filter(|pod| has_ended(pod)).map(Write::delete))
    }
}

fn has_ended(pod: &Object) -> bool {
    let meta = pod.meta();
    meta.labels().contains(TASK_LABEL)
        && pod.view::<Pod>().is_terminal()
        && meta.controller().is_none()
        && !meta.is_deleting()
}
