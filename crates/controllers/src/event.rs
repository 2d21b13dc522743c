//! What a component tells users about an object, before a recorder makes an Event of it.

use std::borrow::Cow;

use towtank_model::{Object, Str, Value, intern, value};

use crate::recorder::{Occurrence, Style};

#[derive(Clone, Debug)]
pub struct Event {
    pub object: Object,
    pub is_warning: bool,
    pub reason: Cow<'static, str>,
    pub message: String,
    /// The part of the object that is meant, such as `spec.containers{web}`.
    pub field_path: Option<Str>,
    /// The Node whose kubelet speaks.
    pub host: Option<Str>,
}

impl Event {
    pub fn normal(object: &Object, reason: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Event {
        let (object, reason, message) = (object.clone(), reason.into(), message.into());
        Event { object, is_warning: false, reason, message, field_path: None, host: None }
    }

    pub fn warning(object: &Object, reason: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Event {
        Event { is_warning: true, ..Event::normal(object, reason, message) }
    }

    /// How an Event names an object.
    pub fn reference_to(object: &Object) -> Value {
        let tree = object.tree();
        let mut reference = value!({
            "apiVersion": &tree["apiVersion"],
            "kind": &tree["kind"],
            "name": object.name(),
            "resourceVersion": Str::from(object.revision().to_string()),
            "uid": &tree["metadata"]["uid"],
        });
        reference.set("namespace", &tree["metadata"]["namespace"]);
        reference
    }

    /// As `component` would tell it through core/v1.
    pub fn reported_by(self, component: &str) -> Occurrence {
        let mut regarding = Event::reference_to(&self.object);
        regarding.set("fieldPath", self.field_path.map_or(Value::Null, Value::from));
        Occurrence {
            style: Style::Core,
            component: intern(component),
            instance: self.host.unwrap_or_default(),
            regarding,
            is_warning: self.is_warning,
            reason: intern(&self.reason),
            message: self.message,
        }
    }
}
