//! Keeps each StatefulSet's numbered Pods and their claims.

mod events;
mod explain;
mod plan;
mod roster;
mod storage;
mod view;

use rustc_hash::FxHashMap;
use towtank_model::{ApiError, Key, Object, Resource, Write};
use towtank_store::{Change, Mirror};

use self::explain::Progress;
use self::plan::{Plan, Wait};
use self::roster::Roster;
pub use self::view::split_ordinal;
use self::view::{Instance, StatefulSet};
use crate::history::{History, Revision, resembles};
use crate::refusals::Refusals;
use crate::workload::Claims;
use crate::{Context, Controller, Event, Explanation, Step};

pub struct StatefulSets {
    claims: Claims<Instance>,
    history: History,
    refusals: Refusals,
    /// The set that waits for each PersistentVolumeClaim to go.
    waiting: FxHashMap<Key, Key>,
}

impl Default for StatefulSets {
    fn default() -> Self {
        StatefulSets {
            claims: Claims::new(Resource::STATEFUL_SETS, Resource::PODS),
            history: History::new(Resource::STATEFUL_SETS, "controller.kubernetes.io/hash"),
            refusals: Refusals::default(),
            waiting: FxHashMap::default(),
        }
    }
}

impl Controller for StatefulSets {
    fn name(&self) -> &'static str {
        "statefulset-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        self.claims.notice(change, due);
        self.history.notice(change, due);
        if change.key().resource == Resource::PERSISTENT_VOLUME_CLAIMS {
            due.extend(self.waiting.remove(change.key()));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(set) = context.cluster.get(key) else {
            self.refusals.forget(key);
            return Step::idle();
        };
        let claims: Vec<_> = self.claims.settle(set).into_iter().chain(self.history.settle(set)).collect();
        if !claims.is_empty() {
            return Step::write_all(claims);
        }
        let roster = match self.roster(set, context) {
            Ok(roster) => roster,
            // A new revision would only hold up the garbage collector.
            Err(_) if set.meta().is_deleting() => return Step::idle(),
            Err(write) => return Step::write(write),
        };
        let Plan { writes, mut events, waits, .. } = Plan::make(&roster, context.cluster);
        let writes = roster.report().into_iter().chain(self.prune(&roster)).chain(writes).collect();
        let leaving =
            waits.into_iter().filter_map(|wait| if let Wait::Claim(claim) = wait { Some(claim) } else { None });
        let (leaving, wake_at): (Vec<Object>, _) = (leaving.cloned().collect(), roster.next_available_at());
        for claim in leaving {
            if self.waiting.insert(claim.key().clone(), key.clone()).is_none() {
                events.extend(events::announce_leaving(set, &claim));
            }
        }
        Step { writes, wake_at, events }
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
        events::announce(cluster.get(key)?, write, outcome)
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let set = Some(object).filter(|object| *object.resource() == Resource::STATEFUL_SETS)?;
        let roster = self.roster(set, context).ok()?;
        let plan = Plan::make(&roster, context.cluster);
        Some(Explanation::of(&Progress::of(&roster, &plan, self.refusals.get(set.key()))))
    }
}

impl StatefulSets {
    /// Fails with the write that the set's history needs first.
    fn roster<'a>(&'a self, set: &'a Object, context: &Context) -> Result<Roster<'a>, Write> {
        let view: StatefulSet = set.view();
        let update = self.history.latest(set, context.cluster, || self.inherited_hash(set))?;
        let current = self.history.all(set).find(|revision| revision.object.name() == view.current_revision());
        Ok(Roster {
            set,
            instances: self.claims.members(set).map(|instance| (instance.ordinal, instance)).collect(),
            current: current.unwrap_or(update),
            update,
            now: context.now,
            min_ready_seconds: view.min_ready_seconds(),
        })
    }

    /// An export's status and Pods name a revision that it may have left out.
    fn inherited_hash<'a>(&'a self, set: &'a Object) -> Option<&'a str> {
        let view: StatefulSet = set.view();
        let is_observed = view.observed_generation() >= view.meta().generation() && !view.update_revision().is_empty();
        let name = if is_observed {
            view.update_revision()
        } else if self.history.all(set).next().is_none() {
            let alike = self.claims.members(set).filter(|instance| resembles(&instance.pod, view.template()));
            alike.max_by_key(|instance| instance.ordinal)?.revision.as_str()
        } else {
            return None;
        };
        name.strip_prefix(set.name().as_str())?.strip_prefix('-')
    }

    /// Unlike a DaemonSet's, the limit counts only the revisions that nothing uses.
    fn prune(&self, roster: &Roster) -> Vec<Write> {
        let (mut unused, surplus) = self.history.earlier(roster.set, roster.update);
        if surplus == 0 {
            return Vec::new();
        }
        let limit = unused.len() - surplus;
        let is_used = |revision: &Revision| {
            let name = revision.object.name();
            name == roster.current.object.name() || roster.instances.values().any(|one| one.revision == *name)
        };
        unused.retain(|revision| !is_used(revision));
        unused.truncate(unused.len().saturating_sub(limit));
        unused.into_iter().map(|revision| Write::delete(&revision.object)).collect()
    }
}
