//! What a component tells users about an object, before a recorder makes an Event of it.

use towtank_model::Object;

#[derive(Clone, Debug)]
pub struct Event {
    pub object: Object,
    pub is_warning: bool,
    pub reason: &'static str,
    pub message: String,
}

impl Event {
    pub fn normal(object: &Object, reason: &'static str, message: impl Into<String>) -> Event {
        Event { object: object.clone(), is_warning: false, reason, message: message.into() }
    }

    pub fn warning(object: &Object, reason: &'static str, message: impl Into<String>) -> Event {
        Event { is_warning: true, ..Event::normal(object, reason, message) }
    }
}
