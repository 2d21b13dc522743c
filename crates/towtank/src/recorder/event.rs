//! What a program has to say about an object.

use k8s_openapi::api::core::v1::ObjectReference;
use towtank_controllers::recorder::{Occurrence, Style};
use towtank_model::{Str, Value, value};

/// Something that happened to an object. [`kube::Resource::object_ref`] gives the reference.
///
/// It goes through core/v1, as the controllers' Events do, unless [`Event::through_events_api`] says otherwise.
#[derive(Clone, Debug)]
pub struct Event {
    style: Style,
    regarding: Value,
    is_warning: bool,
    reason: Str,
    message: String,
}

impl Event {
    /// An Event of type `Normal`. `reason` is a word for programs, such as `Synced`, and `message` is for people.
    pub fn normal(regarding: &ObjectReference, reason: &str, message: impl Into<String>) -> Event {
        let (regarding, message) = (reference(regarding), message.into());
        Event { style: Style::Core, regarding, is_warning: false, reason: reason.into(), message }
    }

    /// An Event of type `Warning`.
    pub fn warning(regarding: &ObjectReference, reason: &str, message: impl Into<String>) -> Event {
        Event { is_warning: true, ..Event::normal(regarding, reason, message) }
    }

    /// Sends it through events.k8s.io/v1, as the scheduler does, with the `action` that was taken and perhaps a second
    /// object.
    ///
    /// That API neither combines nor filters. It counts repeats in a series that keeps the first message, so put what
    /// tells two Events apart in the reason or the action. A message is cut to 1,024 bytes.
    #[must_use]
    pub fn through_events_api(self, action: &str, related: Option<&ObjectReference>) -> Event {
        Event { style: Style::Series { action: action.into(), related: related.map(reference).into() }, ..self }
    }

    pub(super) fn reported_by(self, component: Str, instance: Str) -> Occurrence {
        let Event { style, regarding, is_warning, reason, message } = self;
        Occurrence { style, component, instance, regarding, is_warning, reason, message }
    }
}

fn reference(object: &ObjectReference) -> Value {
    let mut reference = value!({});
    for (name, text) in [
        ("apiVersion", &object.api_version),
        ("fieldPath", &object.field_path),
        ("kind", &object.kind),
        ("name", &object.name),
        ("namespace", &object.namespace),
        ("resourceVersion", &object.resource_version),
        ("uid", &object.uid),
    ] {
        reference.set(name, text.as_ref());
    }
    reference
}
