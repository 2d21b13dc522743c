//! One look at one HorizontalPodAutoscaler.

use towtank_model::views::{Condition, Pod};
use towtank_model::{Object, Part, Resource, Timestamp, Value, Write, value};
use towtank_store::Mirror;

use super::behavior::{self, History, READY, WITHIN_RANGE};
use super::demand::Demand;
use super::metric::Metric;
use super::target::Target;
use super::warm_up::is_settling;
use crate::Event;
use crate::edit::{set_or_omit, update_if_changed};
use crate::selectors::Selectors;

const ABLE: &str = "AbleToScale";
const ACTIVE: &str = "ScalingActive";
const LIMITED: &str = "ScalingLimited";

pub struct Look<'a> {
    autoscaler: &'a Object,
    cluster: &'a Mirror,
    now: Timestamp,
    /// The autoscaler with its new status.
    tree: Value,
    outcome: Outcome,
}

#[derive(Default)]
pub struct Outcome {
    pub writes: Vec<Write>,
    pub events: Vec<Event>,
    pub rescale: Option<Rescale>,
    /// What the metrics ask for, if they could be read.
    pub recommendation: Option<i64>,
    /// The first time at which another look could end otherwise, if the cluster stays as it is.
    pub stale_at: Option<Timestamp>,
}

pub struct Rescale {
    pub from: i64,
    pub to: i64,
    pub reason: String,
}

impl<'a> Look<'a> {
    pub fn run(
        autoscaler: &'a Object,
        history: &mut History,
        selectors: &mut Selectors,
        cluster: &'a Mirror,
        now: Timestamp,
    ) -> Outcome {
        let mut look = Look { autoscaler, cluster, now, tree: autoscaler.tree().clone(), outcome: Outcome::default() };
        match Target::find(autoscaler, cluster) {
            Ok(target) => look.scale(&target, history, selectors),
            Err(cause) => {
                let message = format!("the HPA controller was unable to get the target's current scale: {cause}");
                look.set(ABLE, false, ("FailedGetScale", &message));
                look.warn("FailedGetScale", cause);
            }
        }
        look.outcome.writes.extend(update_if_changed(autoscaler, Part::Status, look.tree));
        look.outcome
    }

    fn set(&mut self, condition: &str, holds: bool, (reason, message): (&str, &str)) {
        let status = if holds { "True" } else { "False" };
        let condition = value!({"type": condition, "status": status, "reason": reason, "message": message});
        Condition::set(&mut self.tree, condition, self.now);
    }

    fn warn(&mut self, reason: impl Into<std::borrow::Cow<'static, str>>, message: impl Into<String>) {
        self.outcome.events.push(Event::warning(self.autoscaler, reason, message));
    }

    fn scale(&mut self, target: &Target, history: &mut History, selectors: &mut Selectors) {
        self.set(ABLE, true, ("SucceededGetScale", "the HPA controller was able to get the target's current scale"));
        set_or_omit(&mut self.tree["status"], "currentReplicas", target.replicas);
        self.tree["status"].remove("currentMetrics");
        if history.is_blank() {
            history.recommend(target.replicas, self.now);
        }
        let Some((replicas, reason)) = self.desired(target, history, selectors) else { return };
        self.tree["status"].set("desiredReplicas", replicas);
        if replicas != target.replicas {
            let message = format!("the HPA controller was able to update the target scale to {replicas}");
            self.set(ABLE, true, ("SucceededRescale", &message));
            self.tree["status"].set("lastScaleTime", self.now);
            self.outcome.writes.push(target.rescale(replicas));
            self.outcome.rescale = Some(Rescale { from: target.replicas, to: replicas, reason });
        }
    }

    /// The replicas, and the reason to give if that is a change.
    fn desired(&mut self, target: &Target, history: &mut History, selectors: &mut Selectors) -> Option<(i64, String)> {
        let spec = &self.autoscaler.tree()["spec"];
        let (least, most) = behavior::bounds(spec);
        if target.replicas == 0 {
            self.set(
                ACTIVE,
                false,
                ("ScalingDisabled", "scaling is disabled since the replica count of the target is zero"),
            );
            return Some((0, String::new()));
        } else if target.replicas > most {
            return Some((most, "Current number of replicas above Spec.MaxReplicas".into()));
        } else if target.replicas < least {
            return Some((least, "Current number of replicas below Spec.MinReplicas".into()));
        }
        let recommended = self.pods(target, selectors).and_then(|pods| self.recommend(target, &pods));
        let (recommended, metric) =
            recommended.map_err(|cause| self.warn("FailedComputeMetricsReplicas", cause)).ok()?;
        let decision = history.decide(spec, target.replicas, recommended, self.now);
        self.set(ABLE, true, decision.stabilized.unwrap_or(READY));
        self.set(LIMITED, decision.limited.is_some(), decision.limited.unwrap_or(WITHIN_RANGE));
        self.outcome.recommendation = Some(recommended);
        if !history.is_settled() {
            self.outcome.stale_at = Some(self.now);
        }
        let reason = match recommended.cmp(&target.replicas) {
            std::cmp::Ordering::Greater => format!("{metric} above target"),
            std::cmp::Ordering::Less => "All metrics below target".into(),
            std::cmp::Ordering::Equal => String::new(),
        };
        Some((decision.replicas, reason))
    }

    fn pods(&mut self, target: &Target, selectors: &mut Selectors) -> Result<Vec<Pod<'a>>, String> {
        let Some(selector) = target.selector() else {
            self.set(ACTIVE, false, ("InvalidSelector", "the HPA target's scale is missing a selector"));
            self.warn("SelectorRequired", "selector is required");
            return Err("selector is required".into());
        };
        let all = self.cluster.list(&Resource::PODS, self.autoscaler.namespace());
        let pods: Vec<&Object> = all.filter(|pod| selector.matches(pod.meta().labels())).collect();
        selectors.insert(self.autoscaler.key(), selector.clone());
        if let Some(rivals) = pods.iter().map(|pod| selectors.matching(pod)).find(|owners| owners.len() > 1) {
            let rivals: Vec<String> = rivals.iter().map(|key| format!("{}/{}", key.namespace, key.name)).collect();
            let message =
                format!("pods by selector {selector} are controlled by multiple HPAs: [{}]", rivals.join(" "));
            self.set(ACTIVE, false, ("AmbiguousSelector", &message));
            self.warn("AmbiguousSelector", &message);
            return Err(message);
        }
        Ok(pods.into_iter().map(Object::view).collect())
    }

    /// The highest proposal, and its metric. While any metric fails, the others may only add replicas.
    fn recommend(&mut self, target: &Target, pods: &[Pod]) -> Result<(i64, String), String> {
        let (autoscaler, now) = (self.autoscaler, self.now);
        let (demand, mut statuses, mut failures) = (Demand::of(autoscaler), Vec::new(), Vec::new());
        let mut highest: Option<(i64, Metric)> = None;
        for metric in autoscaler.tree()["spec"]["metrics"].items().iter().filter_map(Metric::read) {
            let total =
                demand.as_ref().map_err(String::as_str).and_then(|demand| demand.total(metric.name(), now).ok_or(""));
            match metric.propose(total, target, pods, now) {
                Ok(proposal) => {
                    highest =
                        highest.filter(|(most, _)| *most >= proposal.replicas).or(Some((proposal.replicas, metric)));
                    statuses.push(proposal.status);
                }
                Err(cause) => {
                    self.warn(format!("FailedGet{}Metric", metric.type_name), &cause);
                    statuses.push(value!({"type": ""}));
                    failures.push((metric, cause));
                }
            }
        }
        let is_settling = pods.iter().any(|pod| is_settling(*pod, now));
        self.outcome.stale_at =
            if is_settling { Some(now) } else { demand.ok().and_then(|demand| demand.next_change(now)) };
        let metrics = statuses.len();
        self.tree["status"].set("currentMetrics", statuses.into_iter().collect::<Value>());
        if let Some((replicas, metric)) = highest.filter(|(most, _)| failures.is_empty() || *most >= target.replicas) {
            let message =
                format!("the HPA was able to successfully calculate a replica count from {}", metric.description());
            self.set(ACTIVE, true, ("ValidMetricFound", &message));
            return Ok((replicas, metric.description()));
        }
        let (metric, cause) = failures.first().ok_or("the HPA has no metrics")?;
        let reason = format!("FailedGet{}Metric", metric.type_name);
        self.set(ACTIVE, false, (&reason, &format!("the HPA was unable to compute the replica count: {cause}")));
        let (invalid, prefix) = (failures.len(), metric.failure_prefix());
        Err(format!("invalid metrics ({invalid} invalid out of {metrics}), first error is: {prefix}: {cause}"))
    }
}
