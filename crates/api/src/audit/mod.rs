//! The audit log's events. A request owns its [`Trail`], and hands a copy of the event to the [`Sink`] at each stage.

mod direct;
mod event;
mod policy;
mod trail;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub(crate) use direct::{Asked, Writer};
pub use event::{Annotations, Event, Level, ObjectReference, Stage};
pub use policy::{GroupResources, Policy, Rule};
pub(crate) use trail::Trail;

pub use crate::access::UserInfo;
use crate::{Api, Pending};

/// How the keys of annotations that hold a webhook's patch begin. They are logged from level `Request` up.
pub(crate) const PATCH_ANNOTATIONS: &str = "patch.webhook.admission.k8s.io/";

#[derive(Clone)]
pub struct Audit {
    pub policy: Arc<Policy>,
    pub sink: Arc<dyn Sink>,
}

/// The driver's side of the log.
pub trait Sink: Send + Sync {
    /// Takes the event at once, whether or not anyone waits. The future ends when the request may go on.
    fn record(&self, event: Event) -> Pending<'static, Result<(), NotStored>>;

    fn counts(&self) -> &Counts;
}

/// A backend in the mode `blocking-strict` lost the event.
#[derive(Debug)]
pub struct NotStored;

/// Events since the start.
#[derive(Debug, Default)]
pub struct Counts {
    /// `apiserver_audit_event_total`
    pub events: AtomicU64,
    /// `apiserver_audit_error_total{plugin="log"}`
    pub lost_by_log: AtomicU64,
    /// `apiserver_audit_error_total{plugin="webhook"}`
    pub lost_by_webhook: AtomicU64,
}

impl Api {
    /// `None` without a policy.
    pub fn audit_counts(&self) -> Option<&Counts> {
        self.config.audit.as_ref().map(|audit| audit.sink.counts())
    }
}
