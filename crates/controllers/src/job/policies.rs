//! `podFailurePolicy` and `successPolicy`.

use towtank_model::views::{ContainerStatus, JobSpec, Pod};
use towtank_model::{Indexes, Value};

#[derive(PartialEq)]
pub enum Action {
    Count,
    Ignore,
    FailIndex,
    /// With the message of the Job's conditions.
    FailJob(String),
}

/// What the first rule that matches a failed Pod asks for.
pub fn action_for(spec: JobSpec, pod: Pod) -> Action {
    let apply = |(place, rule): (usize, &Value)| {
        let container = exited_container(&rule["onExitCodes"], pod);
        let condition = matching_condition(rule["onPodConditions"].items(), pod);
        let name = format_args!("{}/{}", pod.meta().namespace(), pod.meta().name());
        let cause = match (rule["action"].text(), container, condition) {
            (_, None, None) => return None,
            ("Ignore", ..) => return Some(Action::Ignore),
            ("FailIndex", ..) => return Some(Action::FailIndex),
            ("FailJob", Some(container), _) => {
                format!("Container {} for pod {name} failed with exit code {}", container.name(), exit_code(container))
            }
            ("FailJob", _, Some(condition)) => format!("Pod {name} has condition {condition}"),
            _ => return Some(Action::Count),
        };
        Some(Action::FailJob(format!("{cause} matching FailJob rule at index {place}")))
    };
    spec.failure_rules().iter().enumerate().find_map(apply).unwrap_or(Action::Count)
}

fn exit_code(container: ContainerStatus<'_>) -> &Value {
    &container.state()["terminated"]["exitCode"]
}

fn exited_container<'a>(wanted: &Value, pod: Pod<'a>) -> Option<ContainerStatus<'a>> {
    pod.container_statuses().chain(pod.init_container_statuses()).find(|container| {
        let code = exit_code(*container);
        let operator = if wanted["values"].items().contains(code) { "In" } else { "NotIn" };
        !code.is_zero()
            && wanted["operator"] == operator
            && wanted["containerName"].as_str().is_none_or(|name| name == container.name())
    })
}

fn matching_condition<'a>(patterns: &[Value], pod: Pod<'a>) -> Option<&'a str> {
    let is_matched = |condition: &&Value| {
        patterns.iter().any(|pattern| pattern["type"] == condition["type"] && pattern["status"] == condition["status"])
    };
    pod.0["status"]["conditions"].items().iter().find(is_matched).map(|condition| condition["type"].text())
}

/// The place of the first success rule that is met.
pub fn met_success_rule(spec: JobSpec, succeeded: &Indexes) -> Option<usize> {
    spec.success_rules().iter().position(|rule| {
        let is_enough = |count: i64| rule["succeededCount"].as_int().is_some_and(|wanted| count >= wanted);
        let Some(named) = rule["succeededIndexes"].as_str() else {
            return succeeded.count() > 0 && is_enough(succeeded.count());
        };
        let named = Indexes::stored(named, spec.completions().unwrap_or(0));
        let shared = named.count() + succeeded.count() - named.union(succeeded).count();
        succeeded.count() > 0 && named.count() > 0 && (shared == named.count() || is_enough(shared))
    })
}
