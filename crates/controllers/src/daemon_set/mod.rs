//! Keeps one Pod of each DaemonSet on every Node that it wants.

mod explain;
mod fleet;
mod placement;
mod post;
mod rollout;
mod view;

use std::collections::BTreeMap;

use towtank_model::views::REVISION_LABEL;
use towtank_model::{ApiError, Key, Object, Part, Resource, Write};
use towtank_store::{Change, Mirror};

use self::explain::Coverage;
use self::fleet::Fleet;
pub use self::placement::daemon_pod;
use self::post::{Goal, Mark};
use self::view::{Daemon, DaemonSet};
use crate::edit::{set_or_omit, update_if_changed};
use crate::history::{History, Revision, resembles, revision_label};
use crate::refusals::Refusals;
use crate::workload::{Claims, Member, announce_pod};
use crate::{Context, Controller, Event, Explanation, Step, namespace};

pub struct DaemonSets {
    claims: Claims<Daemon>,
    history: History,
    fleets: BTreeMap<Key, Fleet>,
    refusals: Refusals,
}

impl Default for DaemonSets {
    fn default() -> Self {
        DaemonSets {
            claims: Claims::new(Resource::DAEMON_SETS, Resource::PODS),
            history: History::new(Resource::DAEMON_SETS, REVISION_LABEL),
            fleets: BTreeMap::new(),
            refusals: Refusals::default(),
        }
    }
}

impl Controller for DaemonSets {
    fn name(&self) -> &'static str {
        "daemonset-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        self.claims.notice(change, due);
        self.history.notice(change, due);
        let resource = &change.key().resource;
        if *resource == Resource::PODS && !self.fleets.is_empty() {
            if let Some((fleet, pod)) = change.before().and_then(|pod| self.fleet_of(pod).zip(Some(pod))) {
                fleet.remove(&Daemon(pod.clone()));
            }
            if let Some((fleet, pod)) = change.after().and_then(|pod| self.fleet_of(pod).zip(Some(pod))) {
                fleet.add(Daemon(pod.clone()));
            }
        } else if *resource == Resource::NODES && bears_on_placement(change) {
            for (key, fleet) in &mut self.fleets {
                fleet.node_changed(&change.key().name);
                due.push(key.clone());
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(set) = context.cluster.get(key).filter(|set| !set.meta().is_deleting()) else {
            self.fleets.remove(key);
            self.refusals.forget(key);
            return Step::idle();
        };
        let claims: Vec<_> = self.claims.settle(set).into_iter().chain(self.history.settle(set)).collect();
        if !claims.is_empty() {
            return Step::write_all(claims);
        }
        match self.history.latest(set, context.cluster, || self.inherited_hash(set)).cloned() {
            Ok(latest) => self.pursue(set, &latest, context),
            Err(write) => Step::write(write),
        }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        self.refusals.record(key, write, outcome);
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        announce_pod(key, write, outcome, cluster)
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let fleet = self.fleets.get(object.key())?;
        Some(Explanation::of(&Coverage::of(object, fleet, self.refusals.get(object.key()), context)))
    }
}

impl DaemonSets {
    fn fleet_of(&mut self, pod: &Object) -> Option<&mut Fleet> {
        let controller = pod.meta().controller().filter(|controller| controller.kind() == "DaemonSet")?;
        let fleet = self.fleets.get_mut(&Resource::DAEMON_SETS.key(pod.namespace(), controller.name()));
        fleet.filter(|fleet| fleet.uid == controller.uid())
    }

    /// An export's Pods carry the hash of a revision that it may have left out.
    fn inherited_hash(&self, set: &Object) -> Option<&str> {
        let (view, status): (DaemonSet, _) = (set.view(), &set.tree()["status"]);
        let has_history = self.history.all(set).next().is_some();
        let is_observed = status["observedGeneration"] == view.meta().0["generation"];
        // A status that counts no Pod as updated outweighs a likeness.
        let is_all_old = is_observed && status["updatedNumberScheduled"].is_zero() && !status["numberReady"].is_zero();
        let pods = || self.claims.members(set).map(Member::object);
        let same = pods().filter(|pod| (is_observed || !has_history) && view.shares_generation_with(pod));
        let alike = pods().filter(|pod| !has_history && !is_all_old && resembles(pod, view.template()));
        same.chain(alike).find_map(revision_label)
    }

    fn pursue(&mut self, set: &Object, latest: &Revision, context: &Context) -> Step {
        let pruning = self.prune(set, latest);
        let goal = Goal { set, hash: self.history.hash(latest), now: context.now };
        if self.fleets.get(set.key()).is_some_and(|fleet| !fleet.pursues(goal)) {
            self.fleets.remove(set.key());
        }
        let fleet = self.fleets.entry(set.key().clone());
        let fleet = fleet.or_insert_with(|| Fleet::new(goal, self.claims.members(set), context.cluster));
        let mut chores = fleet.review(goal, context.cluster);
        if chores.len() == 0 && goal.view().is_rolling() {
            rollout::advance(goal.view(), fleet, &mut chores);
        }
        if namespace::is_terminating(set.namespace(), context.cluster) {
            chores.create_on.clear();
        }
        let deletions = chores.delete.iter().map(Write::delete).chain(pruning);
        let creations = chores.create_on.iter().map(|node| fleet.placement.create_on(set, node));
        let writes = report(set, fleet).into_iter().chain(deletions).chain(creations).collect();
        Step { writes, wake_at: fleet.wake_at(), events: chores.events }
    }

    fn prune(&self, set: &Object, latest: &Revision) -> Vec<Write> {
        let (earlier, surplus) = self.history.earlier(set, latest);
        let is_carried = |hash| self.claims.members(set).any(|daemon| revision_label(&daemon.0) == Some(hash));
        let unused = earlier.into_iter().filter(|revision| !is_carried(self.history.hash(revision)));
        unused.take(surplus).map(|revision| Write::delete(&revision.object)).collect()
    }
}

fn bears_on_placement(change: &Change) -> bool {
    change.alters(|node| (node.meta().labels(), &node.tree()["spec"]["taints"]))
}

fn report(set: &Object, fleet: &Fleet) -> Option<Write> {
    let mut tree = set.tree().clone();
    let status = &mut tree["status"];
    status.set("desiredNumberScheduled", fleet.count(Mark::Desired));
    status.set("currentNumberScheduled", fleet.count(Mark::Scheduled));
    status.set("numberMisscheduled", fleet.count(Mark::Misscheduled));
    status.set("numberReady", fleet.count(Mark::Ready));
    set_or_omit(status, "updatedNumberScheduled", fleet.count(Mark::Updated));
    set_or_omit(status, "numberAvailable", fleet.count(Mark::Available));
    set_or_omit(status, "numberUnavailable", fleet.count(Mark::Desired) - fleet.count(Mark::Available));
    set_or_omit(status, "observedGeneration", set.meta().generation());
    update_if_changed(set, Part::Status, tree)
}
