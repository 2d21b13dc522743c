//! The `eviction` subresource: a deletion that a Pod's disruption budget can refuse.

use towtank_model::views::{Budget, Condition, DISRUPTION_TARGET, Phase, Pod};
use towtank_model::{ApiError, Cause, Object, Reason, Resource, Timestamp, Value, value};
use towtank_store::{CommitError, Operation, Transaction};

use super::commit::commit_error;
use super::delete::{check_preconditions, is_free_to_go, marked};
use super::save::MOST_ATTEMPTS;
use crate::{Api, DeleteOptions, Request, Target};

/// More evictions than this that the controller has not confirmed mean that it is not running.
const MOST_UNCONFIRMED: usize = 2_000;

impl Api {
    /// `target` is the Pod. Its deletion and the charge to its budget are one commit, so racing evictions cannot
    /// overdraw the budget, and one that fails costs it nothing. Returns the Pod as it was marked or removed.
    pub async fn evict(&self, request: &Request, target: &Target, options: &DeleteOptions) -> Result<Object, ApiError> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let pod = self.store().get(&target.key).ok_or_else(|| ApiError::not_found(&target.key))?;
            let now = self.now();
            let charge = self.paying_budget(&pod)?.map(|budget| charge(budget, &pod, now)).transpose()?;
            check_preconditions(&target.served, &pod, options)?;
            if request.is_dry_run {
                return Ok(pod);
            }
            // The Pod comes first: whoever has seen the charge has then seen the deletion too.
            let operations = [deletion(target, pod, options, now)].into_iter().chain(charge).collect();
            match self.effects.commit(Transaction { operations, ..Transaction::default() }).await {
                Err(CommitError::Stale(_)) if attempt < MOST_ATTEMPTS => {}
                outcome => return outcome.map(|mut objects| objects.swap_remove(0)).map_err(commit_error),
            }
        }
    }

    /// `None` if the Pod's going costs no budget anything.
    fn paying_budget(&self, object: &Object) -> Result<Option<Object>, ApiError> {
        let pod: Pod = object.view();
        if pod.is_terminal() || pod.phase() == Phase::Pending || pod.meta().is_deleting() {
            return Ok(None);
        }
        let budgets = self.store().snapshot(&Resource::POD_DISRUPTION_BUDGETS);
        let mut covering = budgets.list(object.namespace()).filter(|budget| {
            budget.view::<Budget>().selector().is_some_and(|selector| selector.matches(pod.meta().labels()))
        });
        let (first, second) = (covering.next(), covering.next());
        if second.is_some() {
            let message =
                "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
            return Err(ApiError::new(Reason::Unknown, message));
        }
        Ok(first.filter(|budget| pod.is_ready() || !spares_unhealthy(budget.view())).cloned())
    }
}

fn spares_unhealthy(budget: Budget) -> bool {
    budget.unhealthy_policy() == "AlwaysAllow" || (1..=budget.healthy()).contains(&budget.desired())
}

fn charge(current: Object, pod: &Object, now: Timestamp) -> Result<Operation, ApiError> {
    let budget: Budget = current.view();
    check_affordable(budget)?;
    let mut tree = current.tree().clone();
    Budget::allow(&mut tree, budget.allowed() - 1, now);
    tree["status"]["disruptedPods"].set(pod.name(), now);
    Ok(Operation::Update { current, tree })
}

fn check_affordable(budget: Budget) -> Result<(), ApiError> {
    let name = budget.meta().name();
    let forbid = |cause| Err(ApiError::forbidden(&Resource::new("poddisruptionbudget", "policy"), name, cause));
    if budget.observed_generation() < budget.meta().generation() {
        let mut refusal = violation(format!("The disruption budget {name} is still being processed by the server."));
        refusal.details.set("retryAfterSeconds", 10);
        return Err(refusal);
    }
    match budget.allowed() {
        ..0 => forbid("pdb disruptions allowed is negative"),
        _ if budget.disrupted().len() > MOST_UNCONFIRMED => {
            forbid("DisruptedPods map too big - too many evictions not confirmed by PDB controller")
        }
        0 => Err(violation(format!(
            "The disruption budget {name} needs {} healthy pods and has {} currently",
            budget.desired(),
            budget.healthy()
        ))),
        1.. => Ok(()),
    }
}

fn violation(message: String) -> ApiError {
    ApiError::new(Reason::TooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.")
        .with_causes(&[Cause { reason: "DisruptionBudget", message, field: String::new() }])
}

fn deletion(target: &Target, current: Object, options: &DeleteOptions, now: Timestamp) -> Operation {
    let mut tree = marked(&target.served, current.tree(), options, now);
    let condition: Value = value!({
        "type": DISRUPTION_TARGET,
        "status": "True",
        "reason": "EvictionByEvictionAPI",
        "message": "Eviction API: evicting",
        "lastProbeTime": null,
    });
    Condition::set(&mut tree, condition, now);
    tree.share();
    if is_free_to_go(&target.served, &tree) {
        Operation::Delete { current, last: tree }
    } else {
        Operation::Update { current, tree }
    }
}
