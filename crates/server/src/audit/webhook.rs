//! The webhook backend: posts each batch as an `EventList` to the server that a kubeconfig names.

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use http::StatusCode;
use kube::config::Kubeconfig;
use towtank_api::audit::{Counts, Event};
use towtank_model::codec::json;

use super::AuditError;
use super::backend::{Closing, Destination};
use crate::outbound::Client;

/// kube-apiserver's numbers.
const MOST_ATTEMPTS: u32 = 5;
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Webhook {
    client: Client,
    initial_backoff: Duration,
}

enum Failure {
    Passing(String),
    Final(String),
}

impl Webhook {
    /// Sends nothing yet.
    pub async fn open(kubeconfig: &Path, initial_backoff: Duration) -> Result<Webhook, AuditError> {
        let unusable = |cause: &dyn Display| AuditError::Webhook { path: kubeconfig.into(), cause: cause.to_string() };
        let kubeconfig = Kubeconfig::read_from(kubeconfig).map_err(|cause| unusable(&cause))?;
        let client = Client::from_kubeconfig(kubeconfig).await.map_err(|cause| unusable(&cause))?;
        Ok(Webhook { client, initial_backoff })
    }

    async fn post(&self, body: Vec<u8>) -> Result<(), Failure> {
        let response = self.client.post(body, ATTEMPT_TIMEOUT).await;
        let response = response.map_err(|cause| Failure::Passing(format!("cannot reach the webhook: {cause}")))?;
        let status = StatusCode::from_u16(response.status).unwrap_or(StatusCode::BAD_GATEWAY);
        if status.is_success() {
            return Ok(());
        }
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(if may_pass { Failure::Passing } else { Failure::Final }(format!("the webhook answered {status}")))
    }

    /// Once the server stops, a batch that is waiting for its next attempt gets one more, at once.
    async fn post_with_retries(&self, body: &[u8], closing: &mut Closing) -> Result<(), String> {
        let (mut attempts_left, mut backoff) = (MOST_ATTEMPTS, self.initial_backoff);
        loop {
            attempts_left -= 1;
            match self.post(body.into()).await {
                Ok(()) => return Ok(()),
                Err(Failure::Passing(_)) if attempts_left > 0 => {}
                Err(Failure::Passing(cause) | Failure::Final(cause)) => return Err(cause),
            }
            if !closing.pause(backoff).await {
                attempts_left = 1;
            }
            backoff = backoff.saturating_add(backoff / 2);
        }
    }
}

impl Destination for Webhook {
    const NAME: &str = "webhook";

    fn lost(counts: &Counts) -> &AtomicU64 {
        &counts.lost_by_webhook
    }

    async fn deliver(&mut self, events: &[&Event], closing: &mut Closing) -> Vec<Result<(), String>> {
        let opening = format!(r#"{{"kind":"EventList","apiVersion":"{}","metadata":{{}},"items":"#, Event::API_VERSION);
        let mut body = opening.into_bytes();
        json::encode(&events, &mut body);
        body.extend_from_slice(b"}\n");
        vec![self.post_with_retries(&body, closing).await; events.len()]
    }
}
