//! Moves each Deployment's Pods to its present template, through one ReplicaSet for each revision.

mod events;
mod revision;
mod sizes;
mod status;
mod view;

use revision::{ROLL_BACK_TO, Revision};
use sizes::Revisions;
use status::Report;
use towtank_model::views::Pod;
use towtank_model::{ApiError, Key, Object, Part, Resource, Value, Write};
use towtank_store::{Change, Mirror};
use view::Deployment;

use crate::edit::update_if_changed;
use crate::refusals::Refusals;
use crate::workload::Claims;
use crate::{Context, Controller, Event, Step, namespace};

pub struct Deployments {
    claims: Claims<Object>,
    refusals: Refusals,
}

impl Default for Deployments {
    fn default() -> Self {
        let claims = Claims::new(Resource::DEPLOYMENTS, Resource::REPLICA_SETS);
        Deployments { claims, refusals: Refusals::default() }
    }
}

/// What a step does, in order of precedence.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Task {
    /// The Deployment is being deleted, so only its status is kept up.
    Observe,
    /// Paused: sizes follow `replicas`, but no rollout moves.
    Hold,
    /// To this revision; zero means the one before the latest.
    RollBack(i64),
    Scale,
    RollOut,
}

impl Task {
    fn of(revisions: &Revisions) -> Task {
        let (deployment, meta) = (revisions.deployment, revisions.deployment.meta());
        match meta.annotations().text(ROLL_BACK_TO).and_then(|number| number.parse().ok()) {
            _ if meta.is_deleting() => Task::Observe,
            _ if deployment.is_paused() => Task::Hold,
            Some(number) => Task::RollBack(number),
            None if revisions.is_rescaled() => Task::Scale,
            None => Task::RollOut,
        }
    }
}

impl Controller for Deployments {
    fn name(&self) -> &'static str {
        "deployment-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        self.claims.notice(change, due);
        if change.key().resource == Resource::PODS && change.after().is_none_or(|pod| pod.view::<Pod>().is_terminal()) {
            let controller = |object: &Object| cluster.with_uid(object.meta().controller()?.uid());
            let owner = controller(change.object()).and_then(controller);
            let waits =
                |owner: &&Object| *owner.resource() == Resource::DEPLOYMENTS && owner.view::<Deployment>().recreates();
            due.extend(owner.filter(waits).map(|deployment| deployment.key().clone()));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(owner) = context.cluster.get(key) else {
            self.refusals.forget(key);
            return Step::idle();
        };
        let claims = self.claims.settle(owner);
        if !claims.is_empty() {
            return Step::write_all(claims);
        }
        let mut revisions = Revisions::sort(owner.view(), self.claims.members(owner));
        let task = Task::of(&revisions);
        match task {
            Task::Observe => {}
            Task::Hold | Task::Scale => revisions.scale(),
            Task::RollBack(number) => return roll_back(owner, &revisions, number),
            Task::RollOut => {
                if let Err(Collision) = roll_out(owner, &mut revisions, context.cluster) {
                    let collisions = revisions.deployment.status().collisions() + 1;
                    let count = |tree: &mut Value| tree["status"].set("collisionCount", collisions);
                    return Step::write(Write::update(owner, Part::Status, count));
                }
            }
        }
        conclude(owner, revisions, task, self.refusals.get(key), context)
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        if matches!(write, Write::Create { .. }) {
            self.refusals.record(key, write, outcome);
        }
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        events::announce(cluster.get(key)?, write, outcome)
    }
}

/// The name for the new ReplicaSet is taken, so the template needs another hash.
struct Collision;

fn roll_out(owner: &Object, revisions: &mut Revisions, cluster: &Mirror) -> Result<(), Collision> {
    let deployment = revisions.deployment;
    if deployment.recreates() && !revisions.retire_old(cluster) {
        return Ok(());
    }
    if revisions.new.is_none() && !namespace::is_terminating(owner.namespace(), cluster) {
        let draft = Revision::draft(owner);
        if cluster.get(&Resource::REPLICA_SETS.key_of(draft.set().0)).is_some() {
            return Err(Collision);
        }
        revisions.promote(draft);
    }
    // With the old ReplicaSets empty, a Recreate is a rolling update of one move.
    revisions.roll();
    Ok(())
}

/// Turns the new sizes into writes, with the status that goes with them.
fn conclude(owner: &Object, revisions: Revisions, task: Task, refusal: Option<&str>, context: &Context) -> Step {
    let refusal = refusal.filter(|_| revisions.new.as_ref().is_some_and(|new| new.stored.is_none()));
    let mut report = Report { tree: owner.tree().clone(), now: context.now };
    if task != Task::Observe {
        report.pause_or_resume();
    }
    if let Some(new) = &revisions.new {
        report.latest(new, refusal);
    }
    let mut wake_at = None;
    if refusal.is_none() {
        report.counts(&revisions);
        if task == Task::RollOut {
            wake_at = report.progress(&revisions);
            report.replica_failure(&revisions);
        }
    }
    let may_prune = task == Task::Hold || task == Task::RollOut && revisions.deployment.is_complete();
    let pruning = if may_prune { revisions.prune() } else { Vec::new() };
    let mut writes: Vec<Write> = revisions.into_writes().chain(pruning).collect();
    if let Some(status) = update_if_changed(owner, Part::Status, report.tree) {
        writes.insert(if refusal.is_some() { 0 } else { writes.len() }, status);
    }
    Step { writes, wake_at, ..Step::idle() }
}

/// The old way to undo, by an annotation. kubectl patches the template itself.
fn roll_back(owner: &Object, revisions: &Revisions, number: i64) -> Step {
    let target = match number {
        0 => revisions.old.iter().filter(|old| old.number() > 0).max_by_key(|old| old.number()),
        _ => revisions.old.iter().find(|old| old.number() == number),
    };
    let name = owner.name().as_str();
    let not_found = |message| Event::warning(owner, "DeploymentRollbackRevisionNotFound", message);
    let event = match target {
        Some(target) => {
            let message = format!("Rolled back deployment {name:?} to revision {}", target.number());
            Event::normal(owner, "DeploymentRollback", message)
        }
        None if number == 0 => not_found("Unable to find last revision."),
        None if revisions.new.as_ref().is_some_and(|new| new.number() == number) => {
            let message = format!("The rollback revision contains the same template as current deployment {name:?}");
            Event::warning(owner, "DeploymentRollbackTemplateUnchanged", message)
        }
        None => not_found("Unable to find the revision to rollback to."),
    };
    let write = Write::update(owner, Part::Main, |tree| {
        if let Some(target) = target {
            target.restore(tree);
        }
        tree["metadata"]["annotations"].remove(ROLL_BACK_TO);
    });
    Step { events: vec![event], ..Step::write(write) }
}
