//! The scheduler's Events, which go through events.k8s.io in the name of the Pod's profile.

use towtank_controllers::Event;
use towtank_controllers::recorder::{Occurrence, Style};
use towtank_model::views::Pod;
use towtank_model::{Object, Value, Write, intern};

use crate::component::Attempt;

pub(crate) fn failed(pod: &Object, message: String) -> Occurrence {
    reported(Event::warning(pod, "FailedScheduling", message), "Scheduling")
}

pub(crate) fn of_binding(attempt: &Attempt) -> Option<Occurrence> {
    let Write::Bind { pod, node } = &attempt.write else { return None };
    Some(match &attempt.outcome {
        Ok(_) => {
            let message = format!("Successfully assigned {}/{} to {node}", pod.namespace(), pod.name());
            reported(Event::normal(pod, "Scheduled", message), "Binding")
        }
        Err(error) => failed(pod, format!("running Bind plugin \"DefaultBinder\": {error}")),
    })
}

fn reported(event: Event, action: &str) -> Occurrence {
    let pod = event.object.clone();
    let profile = pod.view::<Pod>().spec().scheduler_name();
    Occurrence {
        style: Style::Series { action: intern(action), related: Value::Null },
        // kube-scheduler puts its host's name here.
        instance: intern(&[profile, "-towtank"].concat()),
        ..event.reported_by(profile)
    }
}
