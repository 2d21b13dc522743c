//! Whether a Job has succeeded or failed.

use towtank_model::views::Phase;

use super::policies::{Action, action_for, met_success_rule};
use super::staffing::Staffing;
use super::survey::Survey;

/// The condition that tells a verdict at once, and the one that follows when the last Pod has stopped.
pub const SUCCESS: [&str; 2] = ["SuccessCriteriaMet", "Complete"];
const FAILURE: [&str; 2] = ["FailureTarget", "Failed"];

pub struct Verdict {
    pub conditions: [&'static str; 2],
    pub reason: String,
    pub message: String,
}

impl Verdict {
    fn new(conditions: [&'static str; 2], reason: &str, message: &str) -> Verdict {
        Verdict { conditions, reason: reason.into(), message: message.into() }
    }

    /// A verdict that stops the Pods that still run.
    pub fn reach(survey: &Survey) -> Option<Verdict> {
        let earlier = [SUCCESS, FAILURE].into_iter().find_map(|conditions| {
            survey.job.holding(conditions[0]).map(|told| Verdict::new(conditions, told.reason(), told.message()))
        });
        earlier.or_else(|| by_failure_policy(survey)).or_else(|| by_limits(survey)).or_else(|| {
            let place = met_success_rule(survey.spec, &survey.succeeded_indexes)?;
            Some(Verdict::new(SUCCESS, "SuccessPolicy", &format!("Matched rules at index {place}")))
        })
    }

    pub fn on_completions(survey: &Survey, staffing: &Staffing) -> Option<Verdict> {
        let is_idle = survey.active.len() + staffing.created.len() == staffing.dismissed.len();
        (is_idle && survey.succeeded >= survey.spec.completions().unwrap_or(1))
            .then(|| Verdict::new(SUCCESS, "CompletionsReached", "Reached expected number of succeeded pods"))
    }
}

fn by_failure_policy(survey: &Survey) -> Option<Verdict> {
    let mut failed = survey.ended.iter().filter(|pod| pod.phase != Phase::Succeeded);
    failed.find_map(|pod| match action_for(survey.spec, pod.view()) {
        Action::FailJob(message) => Some(Verdict::new(FAILURE, "PodFailurePolicy", &message)),
        _ => None,
    })
}

fn by_limits(survey: &Survey) -> Option<Verdict> {
    let (spec, failed_indexes) = (survey.spec, survey.failed_indexes.count());
    let restarts_too_often = spec.template().spec().restart_policy() == "OnFailure"
        && survey.pods.iter().map(|pod| pod.restarts).sum::<i64>() >= spec.backoff_limit().max(1);
    let (reason, message) = if survey.failed > spec.backoff_limit() || restarts_too_often {
        ("BackoffLimitExceeded", "Job has reached the specified backoff limit")
    } else if survey.deadline().is_some_and(|deadline| deadline <= survey.now) {
        ("DeadlineExceeded", "Job was active longer than specified deadline")
    } else if spec.most_failed_indexes().is_some_and(|most| failed_indexes > most) {
        ("MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes")
    } else if failed_indexes > 0 && Some(failed_indexes + survey.succeeded) >= spec.completions() {
        ("FailedIndexes", "Job has failed indexes")
    } else {
        return None;
    };
    Some(Verdict::new(FAILURE, reason, message))
}
