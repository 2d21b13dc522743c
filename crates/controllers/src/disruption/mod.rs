//! Works out how many evictions each PodDisruptionBudget allows, and clears a Pod's mark of a disruption that never came.

mod assessment;
mod coverage;
mod scale;

use std::collections::BTreeSet;

use assessment::Assessment;
use coverage::{Coverage, Covered};
use rustc_hash::FxHashMap;
use towtank_model::views::{Condition, DISRUPTION_TARGET, Pod};
use towtank_model::{Duration, Key, Multimap, Object, Part, Resource, Str, Timestamp, Write, time, value};
use towtank_store::{Change, Mirror};

use crate::edit::update_if_changed;
use crate::{Context, Controller, Event, Explanation, Step};

const STALE_AFTER: Duration = Duration::from_secs(120);

/// Its keys are budgets and Pods.
#[derive(Default)]
pub struct Disruptions {
    coverage: Coverage,
    /// By a workload's UID, the budgets that read its size at their last step.
    readers: FxHashMap<Str, BTreeSet<Key>>,
    consulted: FxHashMap<Key, Vec<Str>>,
}

impl Controller for Disruptions {
    fn name(&self) -> &'static str {
        "disruption-controller"
    }

    fn event_source(&self) -> &'static str {
        "controllermanager"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::PODS {
            let is_contested = self.coverage.record_pod(change, due) > 1;
            if is_contested || change.after().is_some_and(|pod| stale_at(pod.view()).is_some()) {
                due.push(key.clone());
            }
        } else if key.resource == Resource::POD_DISRUPTION_BUDGETS {
            self.coverage.record_budget(change, cluster);
            due.push(key.clone());
        } else if !self.readers.is_empty() {
            due.extend(self.readers.get(change.object().uid()).into_iter().flatten().cloned());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(object) = context.cluster.get(key) else {
            self.remember(key, Vec::new());
            return Step::idle();
        };
        if key.resource == Resource::PODS {
            return Step {
                events: self.contest(object).into_iter().collect(),
                ..clear_stale_mark(object, context.now)
            };
        }
        let assessment = self.assess(object, context);
        let mut tree = object.tree().clone();
        assessment.report(&mut tree, context.now);
        let (wake_at, events) = (assessment.recheck_at, assessment.events(object));
        self.remember(key, assessment.consulted);
        Step { wake_at, events, ..Step::write_all(update_if_changed(object, Part::Status, tree)) }
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        (*object.resource() == Resource::POD_DISRUPTION_BUDGETS).then(|| Explanation::of(&self.assess(object, context)))
    }
}

impl Disruptions {
    fn assess(&self, budget: &Object, context: &Context) -> Assessment {
        Assessment::of(budget, self.coverage.of(budget.key()).unwrap_or(&Covered::default()), context)
    }

    fn remember(&mut self, budget: &Key, workloads: Vec<Str>) {
        for uid in self.consulted.remove(budget).unwrap_or_default() {
            self.readers.remove_from(&uid, |budgets| budgets.remove(budget));
        }
        for uid in &workloads {
            self.readers.entry(uid.clone()).or_default().insert(budget.clone());
        }
        if !workloads.is_empty() {
            self.consulted.insert(budget.clone(), workloads);
        }
    }

    fn contest(&self, pod: &Object) -> Option<Event> {
        let [first, _, ..] = &self.coverage.covering(pod)[..] else { return None };
        let (namespace, name, chosen) = (pod.namespace(), pod.name(), &first.name);
        let message =
            format!("Pod {namespace:?}/{name:?} matches multiple PodDisruptionBudgets.  Chose {chosen:?} arbitrarily.");
        Some(Event::warning(pod, "MultiplePodDisruptionBudgets", message))
    }
}

/// When a Pod that was marked for disruption, and lives on, loses the mark.
fn stale_at(pod: Pod) -> Option<Timestamp> {
    let mark = Condition::of(pod.0, DISRUPTION_TARGET)?;
    let lives_on = !pod.meta().is_deleting() && !pod.is_terminal();
    (mark.is_true() && mark.reason() != "TerminationByKubelet" && lives_on)
        .then(|| time::after(mark.changed_at().unwrap_or_default(), STALE_AFTER))
}

fn clear_stale_mark(pod: &Object, now: Timestamp) -> Step {
    match stale_at(pod.view()) {
        None => Step::idle(),
        Some(time) if now < time => Step::wake_at(time),
        Some(_) => Step::write(Write::update(pod, Part::Status, |tree| {
            let cleared =
                value!({"type": DISRUPTION_TARGET, "status": "False", "observedGeneration": pod.meta().generation()});
            Condition::set(tree, cleared, now);
        })),
    }
}
