//! Deletes a finished Job when its `ttlSecondsAfterFinished` runs out.

use towtank_model::views::Job;
use towtank_model::{Duration, Key, Object, Propagation, Resource, Timestamp, Write, time};
use towtank_store::{Change, Mirror};

use crate::{Context, Controller, Step};

pub struct FinishedJobs;

impl Controller for FinishedJobs {
    fn name(&self) -> &'static str {
        "ttl-after-finished-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::JOBS && change.sides().any(|job| expiry(job).is_some()) {
            due.push(change.key().clone());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        match context.cluster.get(key).and_then(|job| Some((job, expiry(job)?))) {
            None => Step::idle(),
            Some((_, expiry)) if context.now < expiry => Step::wake_at(expiry),
            Some((job, _)) => Step::write(Write::delete_with(job, None, Some(Propagation::Foreground))),
        }
    }
}

fn expiry(object: &Object) -> Option<Timestamp> {
    let job: Job = object.view();
    let seconds = job.spec().ttl_seconds().filter(|_| !job.meta().is_deleting())?;
    Some(time::after(job.ending()?.changed_at()?, Duration::from_secs(seconds)))
}
