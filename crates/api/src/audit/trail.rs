//! One request's way through the stages.

use std::sync::Arc;

use towtank_model::{ApiError, Duration, Value, time, value};

use super::{Annotations, Event, Level, NotStored, Sink, Stage, UserInfo};
use crate::{Api, Effects, Pending};

const SLOW_REQUEST: Duration = Duration::from_millis(500);

/// Dropping it before its last stage logs `ResponseComplete`: so ends a watch, and a request whose client has left.
pub(crate) struct Trail {
    event: Event,
    omitted_stages: Vec<Stage>,
    omits_managed_fields: bool,
    sink: Arc<dyn Sink>,
    effects: Arc<dyn Effects>,
    has_ended: bool,
}

impl Api {
    /// `None` unless the policy logs the request that `event` describes.
    pub(crate) fn open_trail(&self, event: Event, path: &str) -> Option<Box<Trail>> {
        let audit = self.config.audit.as_ref()?;
        let rule = audit.policy.rule_for(&event, path)?;
        Some(Box::new(Trail {
            event: Event { level: rule.level, received_at: self.now(), ..event },
            omitted_stages: rule.omitted_stages.clone(),
            omits_managed_fields: rule.omits_managed_fields,
            sink: audit.sink.clone(),
            effects: self.effects.clone(),
            has_ended: false,
        }))
    }
}

impl Trail {
    pub fn level(&self) -> Level {
        self.event.level
    }

    /// A request that a strict backend could not log must not be served, and logs nothing more.
    pub async fn received(&mut self) -> Result<(), ApiError> {
        let outcome = self.log(Stage::RequestReceived).await;
        self.has_ended = outcome.is_err();
        outcome.map_err(|NotStored| ApiError::internal("failed to store audit event"))
    }

    pub fn note_impersonated(&mut self, user: &UserInfo) {
        self.event.impersonated_user = Some(user.clone());
    }

    pub fn note_decision(&mut self, is_allowed: bool, reason: &str) {
        self.event.annotations.add("authorization.k8s.io/decision", if is_allowed { "allow" } else { "forbid" });
        self.event.annotations.add("authorization.k8s.io/reason", reason);
    }

    pub fn note_annotations(&mut self, mut annotations: Annotations) {
        if self.level() < Level::Request {
            annotations.drop_patches();
        }
        self.event.annotations.absorb(annotations);
    }

    /// The body of a create or an update.
    pub fn note_object(&mut self, object: Value) {
        if let Some(reference) = &mut self.event.object {
            reference.complete(&object["metadata"]);
        }
        if self.level() >= Level::Request {
            self.event.request_object = self.shown(object);
        }
    }

    /// Kubernetes logs these in its internal version, whichever was sent.
    pub fn note_delete_options(&mut self, mut options: Value) {
        options.set("apiVersion", "meta.k8s.io/__internal");
        options.set("kind", "DeleteOptions");
        self.note_object(options);
    }

    pub fn note_patch(&mut self, patch: Value) {
        if self.level() >= Level::Request {
            self.event.request_object = patch;
        }
    }

    /// A reply that is an object, a list or, with a null `document`, anything else but a Status.
    pub fn note_reply(&mut self, code: u16, document: impl FnOnce() -> Value) {
        self.event.response_status = value!({"metadata": {}, "code": code});
        if self.level() == Level::RequestResponse {
            self.event.response_object = self.shown(document());
        }
    }

    pub fn note_status(&mut self, code: u16, status: &Value) {
        self.note_reply(code, || status.clone());
        for field in ["status", "message", "reason", "details"] {
            self.event.response_status.set(field, &status[field]);
        }
    }

    /// The first bytes of a long-running reply.
    pub async fn started(&mut self) {
        // Only the first stage can refuse a request.
        let _ = self.log(Stage::ResponseStarted).await;
    }

    pub async fn end(mut self: Box<Self>, stage: Stage) {
        if self.has_ended {
            return;
        }
        let latency = self.effects.now().duration_since(self.event.received_at);
        if latency > SLOW_REQUEST {
            self.event.annotations.add("apiserver.latency.k8s.io/total", time::format_duration(latency));
        }
        self.has_ended = true;
        let _ = self.log(stage).await;
    }

    pub async fn panicked(mut self: Box<Self>, cause: &str) {
        let message = format!("APIServer panic'd: {cause}");
        self.event.response_status =
            value!({"metadata": {}, "status": "Failure", "message": message, "reason": "InternalError", "code": 500});
        self.end(Stage::Panic).await;
    }

    fn log(&self, stage: Stage) -> Pending<'static, Result<(), NotStored>> {
        if self.omitted_stages.contains(&stage) {
            return Box::pin(std::future::ready(Ok(())));
        }
        let stage_at = if stage == Stage::RequestReceived { self.event.received_at } else { self.effects.now() };
        self.sink.record(Event { stage, stage_at, ..self.event.clone() })
    }

    fn shown(&self, mut document: Value) -> Value {
        if self.omits_managed_fields {
            drop_managed_fields(&mut document);
            document.edit("items", |items| items.edit_items(drop_managed_fields));
            document.edit("rows", |rows| rows.edit_items(|row| row.edit("object", drop_managed_fields)));
        }
        document
    }
}

fn drop_managed_fields(object: &mut Value) {
    object.edit("metadata", |metadata| drop(metadata.remove("managedFields")));
}

impl Drop for Trail {
    fn drop(&mut self) {
        if self.has_ended {
            return;
        }
        if self.event.response_status.is_null() {
            self.event.response_status =
                value!({"metadata": {}, "status": "Success", "message": "Connection closed early", "code": 200});
        }
        drop(self.log(Stage::ResponseComplete));
    }
}
