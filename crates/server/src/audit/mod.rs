//! Where audit events go. Each backend is a thread that alone owns its file or its connection.

mod backend;
mod log;
mod rotation;
mod webhook;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use backend::Backend;
pub use backend::{Batching, Delivery, Mode};
use futures_util::future::join_all;
pub use log::{ImmediateLog, Log};
pub use rotation::Rotation;
use towtank_api::Pending;
use towtank_api::audit::{Counts, Event, NotStored, Sink};
pub use webhook::Webhook;

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error("cannot write the audit log {}: {cause}", path.display())]
    Log { path: PathBuf, cause: io::Error },
    #[error("cannot use {} as the audit webhook's kubeconfig: {cause}", path.display())]
    Webhook { path: PathBuf, cause: String },
    #[error("cannot start the audit log's thread: {0}")]
    Thread(io::Error),
}

/// The sink of a live cluster.
pub struct Backends {
    backends: Vec<Backend>,
    counts: Arc<Counts>,
}

impl Backends {
    pub fn start(log: Option<(Log, Delivery)>, webhook: Option<(Webhook, Delivery)>) -> Result<Backends, AuditError> {
        let counts = Arc::new(Counts::default());
        let log = log.map(|(log, delivery)| Backend::start(log, delivery, &counts));
        let webhook = webhook.map(|(webhook, delivery)| Backend::start(webhook, delivery, &counts));
        let backends = log.into_iter().chain(webhook).collect::<Result<_, _>>().map_err(AuditError::Thread)?;
        Ok(Backends { backends, counts })
    }

    /// Delivers what was accepted, within a deadline. What is left then, or comes later, counts as lost.
    pub async fn close(&self) {
        join_all(self.backends.iter().map(Backend::close)).await;
    }
}

impl Sink for Backends {
    fn record(&self, event: Event) -> Pending<'static, Result<(), NotStored>> {
        self.counts.events.fetch_add(1, Ordering::Relaxed);
        let event = Arc::new(event);
        let waits: Vec<_> = self.backends.iter().map(|backend| backend.offer(event.clone())).collect();
        Box::pin(async { join_all(waits).await.into_iter().collect() })
    }

    fn counts(&self) -> &Counts {
        &self.counts
    }
}
