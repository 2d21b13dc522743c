//! The HorizontalPodAutoscaler controller. Each autoscaler is looked at every 15 s from its creation, except when
//! nothing has changed and no window is running out, as the look would then end like the one before.

mod behavior;
mod demand;
mod explain;
mod look;
mod metric;
mod target;
mod warm_up;

use std::collections::BTreeSet;

use behavior::History;
pub use demand::{DEMAND_ANNOTATION, metric_names, with_demand};
use look::{Look, Outcome, Rescale};
use rustc_hash::FxHashMap;
use towtank_model::{ApiError, Duration, Key, Multimap, Object, Part, Resource, Str, Timestamp, Write, time};
use towtank_store::{Change, Mirror};

use crate::selectors::Selectors;
use crate::{Context, Controller, Event, Explanation, Step};

const PERIOD: Duration = Duration::from_secs(15);
const RESOURCE: &str = "horizontalpodautoscalers.autoscaling";

#[derive(Default)]
pub struct PodAutoscalers {
    states: FxHashMap<Key, State>,
    selectors: Selectors,
    /// By the namespace and name of the target.
    by_target: FxHashMap<(Str, Str), BTreeSet<Key>>,
}

#[derive(Default)]
struct State {
    history: History,
    next_look: Option<Timestamp>,
    /// What the last look recommended, and the skipped ones would have.
    standing: Option<i64>,
    /// The last look's, and its time.
    rescale: Option<(Rescale, Timestamp)>,
}

fn target_of(autoscaler: &Object) -> (Str, Str) {
    (autoscaler.namespace().clone(), autoscaler.tree()["spec"]["scaleTargetRef"]["name"].to_str())
}

/// The last of the autoscaler's beats that is not after `time`.
fn beat_before(autoscaler: &Object, time: Timestamp) -> Timestamp {
    let since = time.duration_since(autoscaler.meta().created_at());
    time::after(time, -Duration::from_nanos(since.as_nanos().rem_euclid(PERIOD.as_nanos()) as i64))
}

impl PodAutoscalers {
    fn notice_autoscaler(&mut self, change: &Change, due: &mut Vec<Key>) {
        let key = change.key();
        if let Some(target) = change.before().map(target_of) {
            self.by_target.remove_from(&target, |owners| owners.remove(key));
        }
        // Others of the same target may be ambiguous, or no longer so.
        due.extend(self.by_target.get(&target_of(change.object())).into_iter().flatten().cloned());
        due.push(key.clone());
        if let Some(autoscaler) = change.after() {
            self.by_target.entry(target_of(autoscaler)).or_default().insert(key.clone());
        } else {
            self.states.remove(key);
            self.selectors.remove(key);
        }
    }
}

impl Controller for PodAutoscalers {
    fn name(&self) -> &'static str {
        "horizontal-pod-autoscaler-controller"
    }

    fn event_source(&self) -> &'static str {
        "horizontal-pod-autoscaler"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource.as_str() == RESOURCE {
            self.notice_autoscaler(change, due);
        } else if key.resource == Resource::PODS {
            due.extend(change.sides().flat_map(|pod| self.selectors.matching(pod)));
        } else if !self.by_target.is_empty() {
            due.extend(self.by_target.get(&(key.namespace.clone(), key.name.clone())).into_iter().flatten().cloned());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(autoscaler) = context.cluster.get(key) else { return Step::idle() };
        let state = self.states.entry(key.clone()).or_default();
        let beat = beat_before(autoscaler, context.now);
        let next_beat = time::after(beat, PERIOD);
        if state.next_look.is_none_or(|time| time > context.now) {
            state.next_look = Some(next_beat);
            return Step::wake_at(next_beat);
        }
        if let Some(standing) = state.standing {
            state.history.recommend(standing, time::after(beat, -PERIOD));
        }
        let Outcome { writes, events, rescale, recommendation, stale_at } =
            Look::run(autoscaler, &mut state.history, &mut self.selectors, context.cluster, beat);
        let first_beat_from = |time| beat_before(autoscaler, time::after(time, PERIOD - Duration::from_nanos(1)));
        state.next_look = stale_at.map(|time| first_beat_from(time).max(next_beat));
        (state.standing, state.rescale) = (recommendation, rescale.map(|rescale| (rescale, beat)));
        Step { writes, events, wake_at: state.next_look }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        if let (Write::Update { part: Part::Main, .. }, Ok(_)) = (write, outcome)
            && let Some(State { history, rescale: Some((Rescale { from, to, .. }, time)), .. }) =
                self.states.get_mut(key)
        {
            history.record_change(*to - *from, *time);
        }
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        let Write::Update { part: Part::Main, .. } = write else { return None };
        let (Rescale { to, reason, .. }, _) = self.states.get(key)?.rescale.as_ref()?;
        let (autoscaler, message) = (cluster.get(key)?, format!("New size: {to}; reason: {reason}"));
        Some(match outcome {
            Ok(_) => Event::normal(autoscaler, "SuccessfulRescale", message),
            Err(error) => Event::warning(autoscaler, "FailedRescale", format!("{message}; error: {error}")),
        })
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        (object.resource().as_str() == RESOURCE).then(|| Explanation::of(&explain::Standing::of(object, context.now)))
    }
}
