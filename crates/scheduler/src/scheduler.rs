//! The scheduler as a component: changes go in, decisions come out.

use std::sync::Arc;

use towtank_model::views::{DEFAULT_SCHEDULER, Pod};
use towtank_model::{Key, Object, Seed, Timestamp, Value, Write};
use towtank_store::Mirror;

use crate::annotations::Annotator;
use crate::attempt::Trial;
use crate::cache::Cache;
use crate::explain::Situation;
use crate::extenders::{Consultation, Exchange, Extender, News};
use crate::preemption::Nominations;
use crate::queue::{Backoff, Queue, Refused};
use crate::recall::Recall;
use crate::records::{Outcome, Records};
use crate::reservations::Reservations;
use crate::{PodInfo, Profile};

#[derive(Clone, Debug)]
pub struct Settings {
    pub profiles: Vec<Profile>,
    /// Only a driver with a network can serve these.
    pub extenders: Vec<Extender>,
    pub backoff: Backoff,
    /// The oldest recorded attempts are let go beyond this.
    pub record_bytes: usize,
    /// Whether each attempt is written onto its Pod, in kube-scheduler-simulator's annotations.
    pub annotates: bool,
    /// The `KubeSchedulerConfiguration` that these were read from.
    pub config: Value,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            profiles: vec![Profile::default()],
            extenders: Vec::new(),
            backoff: Backoff::default(),
            record_bytes: 32 << 20,
            annotates: false,
            config: crate::config::default_config(),
        }
    }
}

/// What one attempt leads to: a binding, the choice of volumes, or a new condition and any evictions. It has no write
/// if the Pod already says why it is pending, or still waits for its volumes.
#[derive(Debug)]
pub struct Decision {
    pub pod: Key,
    pub writes: Vec<Write>,
    /// Why the Pod fits nowhere, in kube-scheduler's words.
    pub failure: Option<String>,
}

pub struct Scheduler {
    seed: Seed,
    pub(crate) profiles: Vec<Profile>,
    pub(crate) cache: Cache,
    recall: Recall,
    pub(crate) records: Records,
    pub(crate) nominations: Nominations,
    pub(crate) reservations: Reservations,
    pub(crate) queue: Queue,
    pub(crate) exchange: Exchange,
    annotates: bool,
    pub(crate) annotator: Annotator,
    /// Each search of a large cluster starts where the last one stopped.
    searched: usize,
    /// The Pod in hand. Only a panic leaves it set between calls.
    trying: Option<Key>,
}

impl Scheduler {
    pub fn new(seed: Seed) -> Scheduler {
        Scheduler::with_settings(seed, Settings::default())
    }

    pub fn with_settings(seed: Seed, settings: Settings) -> Scheduler {
        Scheduler {
            seed: seed.with("scheduler"),
            profiles: settings.profiles,
            cache: Cache::default(),
            recall: Recall::default(),
            records: Records::new(settings.record_bytes),
            nominations: Nominations::default(),
            reservations: Reservations::default(),
            queue: Queue::new(settings.backoff),
            exchange: Exchange::new(settings.extenders),
            annotates: settings.annotates,
            annotator: Annotator::default(),
            searched: 0,
            trying: None,
        }
    }

    pub(crate) fn decide(&mut self, cluster: &Mirror, now: Timestamp) -> Option<Decision> {
        if self.annotator.writing.is_some() {
            return None;
        }
        if let Some(decision) = self.next_annotation(cluster).or_else(|| self.next_reservation(cluster, now)) {
            return Some(decision);
        }
        let (key, pod) = self.queue.pop(now)?;
        self.trying = Some(key.clone());
        let decision = self.try_pod(key, pod, cluster, now);
        self.trying = None;
        decision
    }

    /// After a panic in [`Scheduler::next`]: lets the Pod that was being tried sit out its back-off, and names it.
    pub fn put_off_attempt(&mut self, now: Timestamp) -> Option<Key> {
        let pod = self.trying.take()?;
        self.written(&pod, false, now);
        Some(pod)
    }

    /// Ends a [`Decision`], once its changes have been noticed. After a failure the Pod is tried again.
    pub fn written(&mut self, pod: &Key, succeeded: bool, now: Timestamp) {
        if self.exchange.puts_off(|| News::Written { pod: pod.clone(), succeeded })
            || self.annotator.written(pod, succeeded, now)
        {
            return;
        }
        let succeeded = self.reservations.written(pod, succeeded, now);
        if self.queue.written(pod, succeeded, now)
            && let Some((node, assumed)) = self.cache.unplace(pod)
        {
            self.announce_pod(&node, Some(&assumed), None, now);
            self.offer_room(&node, now);
        }
    }

    /// When [`Scheduler::next`] will have something to do, which may be already. `None` until something changes.
    pub fn wake_at(&self) -> Option<Timestamp> {
        let due = self.annotator.wake_at().or_else(|| self.reservations.wake_at()).or_else(|| self.queue.wake_at());
        self.exchange.wake_at(due.filter(|_| self.annotator.writing.is_none()))
    }

    /// The place of the profile that is to schedule an unbound Pod, or why none is.
    pub(crate) fn profile_for(&self, pod: Pod) -> Result<usize, Situation> {
        let name = Some(pod.spec().scheduler_name()).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_SCHEDULER);
        let gates = pod.spec().scheduling_gates();
        let place = self.profiles.iter().position(|profile| profile.name == name);
        if pod.meta().is_deleting() {
            Err(Situation::Deleting)
        } else if pod.is_terminal() {
            Err(Situation::Ended)
        } else if !gates.is_empty() && place.is_none_or(|place| self.profiles[place].heeds_gates) {
            Err(Situation::Gated { gates: gates.iter().map(|gate| gate["name"].text().into()).collect() })
        } else {
            place.ok_or_else(|| Situation::OtherScheduler { scheduler: name.into() })
        }
    }

    pub(crate) fn attempt(
        &mut self,
        object: &Object,
        pod: Arc<PodInfo>,
        cluster: &Mirror,
        now: Timestamp,
    ) -> Option<Decision> {
        let profile = self.profile_for(pod.view()).ok()?;
        self.cache.refresh();
        self.recall.turn_to(&pod, profile);
        let roster = self.cache.roster();
        let consultation = self.exchange.consult(object, cluster);
        let trial = Trial {
            extenders: consultation.as_ref(),
            profile: &self.profiles[profile],
            pod: &pod,
            cache: &self.cache,
            context: self.cache.context(cluster),
            nominations: &self.nominations,
            nominated: self.nominations.node_of(object.key()),
            first: self.searched % roster.len().max(1),
            roster,
            seed: self.seed.with(object.namespace()).with(object.name()),
            now,
        };
        let attempt = trial.run(&mut self.recall);
        let erred = consultation.as_ref().and_then(Consultation::error).is_some();
        if let Some(call) = consultation.and_then(Consultation::into_call) {
            self.exchange.pause(object.key(), pod, call);
            return None;
        }
        self.searched = self.searched.wrapping_add(attempt.evaluated);
        let decision = match &attempt.outcome {
            Outcome::Chosen(node) => {
                let decision = self.assume(object, pod.clone(), profile, node, cluster, now);
                self.announce_pod(node, None, Some(&pod), now);
                decision
            }
            Outcome::Unschedulable(message) if erred => self.give_up(object, message.clone(), now),
            Outcome::Unschedulable(message) => {
                let decision = self.turn_down(object, pod, message, &attempt.nomination, cluster, now);
                let mut refusers: Vec<_> = attempt.rejections.iter().map(|rejection| rejection.filter).collect();
                refusers.sort_unstable();
                refusers.dedup();
                self.queue.park(object.key(), Refused { profile, filters: refusers });
                decision
            }
        };
        if self.annotates {
            self.annotator.attempted(object.key(), profile);
        }
        self.records.add(object.meta().0["uid"].to_str(), attempt);
        Some(decision)
    }
}
