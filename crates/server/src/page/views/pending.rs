//! The Pods without a Node, grouped by what the scheduler said of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use towtank_model::views::{Condition, DEFAULT_SCHEDULER, Pod};
use towtank_model::{Duration, Object, Timestamp};
use towtank_scheduler::explain::workload;
use towtank_views::{count, number, table};

use super::controls::{link, shortened};
use crate::page::look::Look;

const MOST_CAUSES: usize = 6;
const MOST_EXAMPLES: usize = 3;
const MOMENT: Duration = Duration::from_secs(2);

/// The scheduler's message without its counts, which differ from one attempt to the next.
fn cause(message: &str) -> String {
    let Some((_, rest)) = message.split_once(" nodes are available: ") else { return message.into() };
    let reasons = rest.split_once(". ").map_or(rest.trim_end_matches('.'), |(reasons, _)| reasons).split(", ");
    let reasons: BTreeSet<&str> =
        reasons.map(|reason| reason.trim_start_matches(|letter: char| letter.is_ascii_digit()).trim()).collect();
    Vec::from_iter(reasons).join("; ")
}

fn message(pod: &Object) -> &str {
    match Condition::of(pod.tree(), "PodScheduled").map(Condition::message).filter(|message| !message.is_empty()) {
        _ if pod.meta().is_deleting() => "Being deleted",
        Some(message) => message,
        None if pod.view::<Pod>().spec().scheduler_name() == DEFAULT_SCHEDULER => "Not yet tried by the scheduler",
        None => "Not yet tried by its own scheduler",
    }
}

/// Most Pods are placed within a moment, and the view should not jump for each of them.
pub fn is_waiting(pod: &Object, now: Timestamp) -> bool {
    Condition::of(pod.tree(), "PodScheduled").is_some() || now.duration_since(pod.meta().created_at()) > MOMENT
}

pub async fn by_cause(look: &Look<'_>, pods: &[Object]) -> Markup {
    let mut causes = BTreeMap::<String, Vec<&Object>>::new();
    for alike in pods.chunk_by(|one, other| message(one) == message(other)) {
        causes.entry(cause(message(&alike[0]))).or_default().extend(alike);
    }
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|(_, pods)| Reverse(pods.len()));
    let firsts: Vec<Object> = causes.iter().take(MOST_CAUSES).map(|(_, pods)| pods[0].clone()).collect();
    let outlooks = look.ask(move |engine| {
        let outlook = |pod: &Object| Some((workload(pod, engine.mirror()), engine.autoscaler_outlook(pod)?));
        Some(firsts.iter().map(outlook).collect::<Vec<_>>())
    });
    let outlooks = outlooks.await.unwrap_or_default();
    let rows = html! {
        @for ((cause, pods), outlook) in causes.iter().zip(outlooks) {
            tr {
                td.number { b { (number(pods.len() as f64)) } }
                td.name-cell {
                    (shortened(cause))
                    @if let Some((workload, outlook)) = outlook { div.faint { "Autoscaler, for " (workload) ": " (outlook) } }
                    ul.chips {
                        @for pod in pods.iter().take(MOST_EXAMPLES) { li { (link(pod.key())) } }
                        @if pods.len() > MOST_EXAMPLES { li.faint { "and " (number((pods.len() - MOST_EXAMPLES) as f64)) " more" } }
                    }
                }
            }
        }
    };
    html! {
        (table("Pending Pods", html! { th.number.narrow { "Pods" } th { "Cause" } }, rows))
        @if pods.len() > MOST_EXAMPLES {
            p {
                @if causes.len() > MOST_CAUSES { "And " (count(causes.len() - MOST_CAUSES, "rarer cause")) ". " }
                a href="pods?state=pending" { "List every pending Pod" }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::cause;

    #[test]
    fn a_cause_has_no_counts() {
        for (message, expected) in [
            (
                "0/12 nodes are available: 10 node(s) were unschedulable, 2 Insufficient nvidia.com/gpu. preemption: 0/12 nodes are available: 12 No.",
                "Insufficient nvidia.com/gpu; node(s) were unschedulable",
            ),
            ("0/1 nodes are available: 1 Insufficient cpu.", "Insufficient cpu"),
            ("no nodes available to schedule pods", "no nodes available to schedule pods"),
        ] {
            assert_eq!(cause(message), expected);
        }
    }
}
