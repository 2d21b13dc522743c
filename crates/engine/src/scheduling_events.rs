//! The scheduler's Events, which go through events.k8s.io in the name of the Pod's profile.

use towtank_controllers::Event;
use towtank_controllers::recorder::{Occurrence, Style};
use towtank_model::views::Pod;
use towtank_model::{Key, Object, Value, Write, intern};
use towtank_store::Mirror;

use crate::component::Attempt;

pub(crate) fn failed(pod: &Object, message: String) -> Occurrence {
    reported(Event::warning(pod, "FailedScheduling", message), "Scheduling", None)
}

pub(crate) fn bound(pod: &Object, node: &str) -> Occurrence {
    let message = format!("Successfully assigned {}/{} to {node}", pod.namespace(), pod.name());
    reported(Event::normal(pod, "Scheduled", message), "Binding", None)
}

pub(crate) fn of_binding(attempt: &Attempt) -> Option<Occurrence> {
    let Write::Bind { pod, node } = &attempt.write else { return None };
    Some(match &attempt.outcome {
        Ok(_) => bound(pod, node),
        Err(error) => failed(pod, format!("running Bind plugin \"DefaultBinder\": {error}")),
    })
}

pub(crate) fn of_eviction(preemptor: &Key, attempt: &Attempt, cluster: &Mirror) -> Option<Occurrence> {
    let (Write::Delete { .. }, Ok(victim)) = (&attempt.write, &attempt.outcome) else { return None };
    let preemptor = cluster.get(preemptor)?;
    let message = format!("Preempted by pod {} on node {}", preemptor.uid(), victim.view::<Pod>().node_name());
    Some(reported(Event::normal(victim, "Preempted", message), "Preempting", Some(preemptor)))
}

/// `cause` is the Pod that was being scheduled, if the Event is about another.
fn reported(event: Event, action: &str, cause: Option<&Object>) -> Occurrence {
    let pod = cause.unwrap_or(&event.object).clone();
    let profile = pod.view::<Pod>().spec().scheduler_name();
    Occurrence {
        style: Style::Series { action: intern(action), related: cause.map_or(Value::Null, Event::reference_to) },
        // kube-scheduler puts its host's name here.
        instance: intern(&[profile, "-towtank"].concat()),
        ..event.reported_by(profile)
    }
}
