//! The webhook backend: posts each batch as an `EventList` to the server that a kubeconfig names.

use std::error::Error;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{StatusCode, Uri};
use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio::time::timeout;
use towtank_api::audit::{Counts, Event};
use towtank_model::codec::json;

use super::AuditError;
use super::backend::{Closing, Destination};

/// kube-apiserver's numbers.
const MOST_ATTEMPTS: u32 = 5;
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Webhook {
    client: kube::Client,
    path: Uri,
    initial_backoff: Duration,
}

enum Failure {
    Passing(String),
    Final(String),
}

impl Webhook {
    /// Sends nothing yet.
    pub async fn open(kubeconfig: &Path, initial_backoff: Duration) -> Result<Webhook, AuditError> {
        let unusable =
            |cause: Box<dyn Error>| AuditError::Webhook { path: kubeconfig.into(), cause: cause.to_string() };
        let (client, path) = client_for(kubeconfig).await.map_err(unusable)?;
        Ok(Webhook { client, path, initial_backoff })
    }

    async fn post(&self, body: Vec<u8>) -> Result<(), Failure> {
        let request = http::Request::post(&self.path).header(CONTENT_TYPE, "application/json").body(body.into());
        let request = request.map_err(|error| Failure::Final(error.to_string()))?;
        let status = match timeout(ATTEMPT_TIMEOUT, self.client.send(request)).await {
            Ok(Ok(reply)) => reply.status(),
            Ok(Err(error)) => return Err(Failure::Passing(format!("cannot reach the webhook: {error}"))),
            Err(_) => return Err(Failure::Passing("the webhook did not answer in time".into())),
        };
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

/// The path is kept apart, as the client would put a slash after it.
async fn client_for(kubeconfig: &Path) -> Result<(kube::Client, Uri), Box<dyn Error>> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    if kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref()).any(|cluster| cluster.proxy_url.is_some())
    {
        return Err("proxy-url is not supported".into());
    }
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    let mut url = config.cluster_url.into_parts();
    if url.scheme.is_none() {
        return Err("the server must start with https:// or http://".into());
    }
    let path = url.path_and_query.replace("/".parse()?).map_or_else(Uri::default, Uri::from);
    config.cluster_url = Uri::from_parts(url)?;
    config.proxy_url = None;
    config.default_retry = false;
    Ok((config.try_into()?, path))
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
