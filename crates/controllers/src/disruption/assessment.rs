//! The arithmetic of one budget, for its status and for `towtank why`.

use std::fmt;

use serde::Serialize;
use towtank_model::selector::as_go_prints;
use towtank_model::views::Budget;
use towtank_model::{Duration, Map, Object, Resource, Str, Timestamp, Value, time};

use super::coverage::{Covered, is_healthy};
use super::scale::expected_pods;
use crate::edit::set_or_omit;
use crate::workload::{Rounding, count_or_percent};
use crate::{Context, Event};

/// How long an evicted Pod that is still there counts as gone.
const DELETION_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Assessment {
    /// Such as `minAvailable: 50%`.
    rule: String,
    selected_pods: usize,
    expected_pods: i64,
    desired_healthy: i64,
    current_healthy: i64,
    disruptions_allowed: i64,
    /// Selected Pods with no controller, which a rule that needs the workloads' size cannot count.
    unmanaged_pods: usize,
    failure: Option<String>,
    #[serde(skip)]
    disrupted: Map,
    #[serde(skip)]
    overdue: Vec<Object>,
    #[serde(skip)]
    pub recheck_at: Option<Timestamp>,
    /// The UIDs of the workloads whose size counted.
    #[serde(skip)]
    pub consulted: Vec<Str>,
}

impl Assessment {
    pub fn of(object: &Object, covered: &Covered, context: &Context) -> Assessment {
        let mut assessment =
            Assessment { selected_pods: covered.count(), current_healthy: covered.healthy, ..Assessment::default() };
        assessment.failure = assessment.apply_rule(object.view(), covered, context).err();
        assessment.await_evicted(object, covered, context);
        if assessment.expected_pods > 0 {
            assessment.disruptions_allowed = (assessment.current_healthy - assessment.desired_healthy).max(0);
        }
        assessment
    }

    fn apply_rule(&mut self, budget: Budget, covered: &Covered, context: &Context) -> Result<(), String> {
        let is_maximum = !budget.max_unavailable().is_null();
        let (name, amount) = if is_maximum {
            ("maxUnavailable", budget.max_unavailable())
        } else {
            ("minAvailable", budget.min_available())
        };
        if amount.is_null() {
            self.rule = "neither minAvailable nor maxUnavailable".into();
            return Ok(());
        }
        self.rule = format!("{name}: {}", amount.to_unquoted());
        if is_maximum || amount.as_int().is_none() {
            self.expected_pods = expected_pods(covered, context.cluster, &mut self.consulted)?;
            self.unmanaged_pods = covered.by_controller.get("").map_or(0, |pods| pods.len());
        } else {
            self.expected_pods = self.selected_pods.try_into().unwrap_or(i64::MAX);
        }
        let count = count_or_percent(amount, self.expected_pods, Rounding::Up);
        self.desired_healthy = if is_maximum { (self.expected_pods - count).max(0) } else { count };
        Ok(())
    }

    fn await_evicted(&mut self, object: &Object, covered: &Covered, context: &Context) {
        for (name, since) in object.view::<Budget>().disrupted() {
            let evicted_at = time::parse(since.text()).unwrap_or_default();
            // A Pod that is no older than the eviction has only taken the name, as in a StatefulSet.
            let lingers =
                |pod: &&Object| covered.has(pod) && !pod.meta().is_deleting() && pod.meta().created_at() < evicted_at;
            let Some(pod) = context.cluster.get(&Resource::PODS.key(object.namespace(), name)).filter(lingers) else {
                continue;
            };
            let deadline = time::after(evicted_at, DELETION_TIMEOUT);
            if context.now < deadline {
                self.disrupted.insert(name, since);
                self.current_healthy -= i64::from(is_healthy(pod.view()));
                self.recheck_at = Some(self.recheck_at.unwrap_or(deadline).min(deadline));
            } else {
                self.overdue.push(pod.clone());
            }
        }
    }

    pub fn report(&self, tree: &mut Value, now: Timestamp) {
        if let Some(cause) = &self.failure {
            return Budget::fail(tree, cause, now);
        }
        let generation = Budget(tree).meta().generation();
        let status = &mut tree["status"];
        status.set("currentHealthy", self.current_healthy);
        status.set("desiredHealthy", self.desired_healthy);
        status.set("expectedPods", self.expected_pods);
        set_or_omit(status, "observedGeneration", generation);
        set_or_omit(status, "disruptedPods", &self.disrupted);
        Budget::allow(tree, self.disruptions_allowed, now);
    }

    pub fn events(&self, budget: &Object) -> Vec<Event> {
        let mut events = Vec::from_iter(
            (self.selected_pods == 0).then(|| Event::normal(budget, "NoPods", "No matching pods found")),
        );
        if let Some(cause) = &self.failure {
            let message = format!("Failed to calculate the number of expected pods: {cause}");
            return vec![Event::warning(budget, "CalculateExpectedPodCountFailed", message)];
        }
        if self.unmanaged_pods > 0 {
            let message = format!(
                "Pods selected by this PodDisruptionBudget (selector: {}) were found to be unmanaged. As a result, the \
                 status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account \
                 for these pods please set \".spec.minAvailable\" field of the PDB to an integer value.",
                as_go_prints(&budget.tree()["spec"]["selector"])
            );
            events.push(Event::warning(budget, "UnmanagedPods", message));
        }
        events.extend(self.overdue.iter().map(|pod| {
            let message =
                format!("Pod was expected by PDB {}/{} to be deleted but it wasn't", budget.namespace(), budget.name());
            Event::warning(pod, "NotDeleted", message)
        }));
        events
    }
}

impl fmt::Display for Assessment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Assessment { rule, selected_pods, expected_pods, desired_healthy, current_healthy, .. } = self;
        writeln!(formatter, "Disruptions allowed: {}.", self.disruptions_allowed)?;
        writeln!(formatter, "Pods selected: {selected_pods}, healthy: {current_healthy}.")?;
        if let Some(cause) = &self.failure {
            return writeln!(formatter, "With {rule} the size of their workloads counts, but {cause}.");
        }
        writeln!(formatter, "With {rule}, {desired_healthy} of {expected_pods} expected must stay healthy.")?;
        if self.unmanaged_pods > 0 {
            writeln!(formatter, "Not expected, as they have no controller: {}.", self.unmanaged_pods)?;
        }
        Ok(())
    }
}
