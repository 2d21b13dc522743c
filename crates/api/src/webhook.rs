//! How a review reaches a webhook and its answer comes back, for admission and for conversion alike.

use towtank_cel::Url;
use towtank_model::codec::json;
use towtank_model::outbound::{Endpoint, Pem, Response, Tls};
use towtank_model::{Duration, Str, Value, value};

use crate::Effects;

/// Marks a configuration or a CRD whose webhooks are not called, because it was imported from a file.
pub const INERT_ANNOTATION: &str = "towtank/inert-webhooks";

const LONGEST_QUOTED_BODY: usize = 2_048;

/// Whether an object of any kind says that webhooks are to be called, inert or not.
pub fn names_webhooks(tree: &Value) -> bool {
    match (tree["apiVersion"].text(), tree["kind"].text()) {
        ("admissionregistration.k8s.io/v1", _) => !tree["webhooks"].is_zero(),
        ("apiextensions.k8s.io/v1", _) => tree["spec"]["conversion"]["strategy"] == "Webhook",
        _ => false,
    }
}

/// The same, unless it is inert.
pub fn calls_webhooks(tree: &Value) -> bool {
    names_webhooks(tree) && tree["metadata"]["annotations"][INERT_ANNOTATION] != "true"
}

pub(crate) fn inert_warning(tree: &Value) -> Option<String> {
    (names_webhooks(tree) && !calls_webhooks(tree))
        .then(|| format!("its webhooks are not called while it has the annotation {INERT_ANNOTATION}"))
}

pub(crate) struct Webhook {
    /// The error is why it cannot be reached.
    endpoint: Result<Endpoint, String>,
    /// Of its reviews.
    api_version: Str,
    kind: &'static str,
}

impl Webhook {
    /// `review` is the group and kind of what is sent, and `versions` those that the webhook reads.
    pub fn new(client: &Value, review: (&str, &'static str), versions: &Value, timeout_seconds: i64) -> Webhook {
        let known = versions.items().iter().map(Value::text).find(|version| matches!(*version, "v1" | "v1beta1"));
        let api_version = format!("{}/{}", review.0, known.unwrap_or("v1")).into();
        Webhook { endpoint: endpoint(client, timeout_seconds), api_version, kind: review.1 }
    }

    /// Of a review in `v1beta1`, little is checked.
    pub fn is_strict(&self) -> bool {
        self.api_version.ends_with("/v1")
    }

    /// Returns the whole review that came back.
    pub async fn post(&self, effects: &dyn Effects, request: Value) -> Result<Value, String> {
        let mut body = Vec::with_capacity(request.weight() + 256);
        json::encode(&value!({"apiVersion": &self.api_version, "kind": self.kind, "request": request}), &mut body);
        let response = effects.post(self.endpoint.as_ref()?, body).await?;
        match (response.status, json::decode(&response.body).map(|decoded| decoded.value)) {
            (_, Ok(status)) if status["kind"] == "Status" && status["status"] == "Failure" => {
                Err(status["message"].text().into())
            }
            (200..=206, Ok(review)) => Ok(review),
            (200..=206, Err(_)) if response.body.is_empty() => Err("0-length response".into()),
            (200..=206, Err(error)) => Err(format!("couldn't get version/kind; json parse error: {error}")),
            (_, decoded) => Err(describe_failure(&response, decoded.is_ok())),
        }
    }

    pub fn check_uid(&self, review: &Value, sent: &str) -> Result<(), String> {
        match review["response"]["uid"].text() {
            uid if self.is_strict() && uid != sent => Err(format!("expected response.uid={sent:?}, got {uid:?}")),
            _ => Ok(()),
        }
    }

    pub fn check_type(&self, review: &Value) -> Result<(), String> {
        let (version, kind) = (review["apiVersion"].text(), review["kind"].text());
        if !self.is_strict() || (version == self.api_version && kind == self.kind) {
            return Ok(());
        }
        let slash = if version.contains('/') { "" } else { "/" };
        let expected = format!("{}, Kind={}", self.api_version, self.kind);
        Err(format!("expected webhook response of {expected}, got {slash}{version}, Kind={kind}"))
    }
}

fn endpoint(client: &Value, timeout_seconds: i64) -> Result<Endpoint, String> {
    let Some(url) = client["url"].as_str() else {
        let service = &client["service"];
        return Err(format!(
            "the Service {}/{} cannot be reached, as towtank runs no containers: give the webhook a url",
            service["namespace"].text(),
            service["name"].text()
        ));
    };
    let Url { scheme, host, path, .. } = Url::parse(url)?;
    let steps: Vec<&str> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    let last_slash = if path.ends_with('/') && !steps.is_empty() { "/" } else { "" };
    let bundle = client["caBundle"].as_str().filter(|bundle| !bundle.is_empty());
    Ok(Endpoint {
        url: format!("{scheme}://{host}/{}{last_slash}?timeout={timeout_seconds}s", steps.join("/")),
        tls: Tls { authority: Pem { file: None, base64: bundle.map(Into::into) }, ..Tls::default() },
        timeout: Duration::from_secs(timeout_seconds),
    })
}

/// As Kubernetes' client words a reply that is no Status.
fn describe_failure(response: &Response, is_json: bool) -> String {
    let text = String::from_utf8_lossy(&response.body[..response.body.len().min(LONGEST_QUOTED_BODY)]);
    let text = if is_json { "unknown" } else { text.trim() };
    match response.status {
        400 => "the server rejected our request for an unknown reason".into(),
        401 => "the server has asked for the client to provide credentials".into(),
        403 | 415 => text.into(),
        404 => "the server could not find the requested resource".into(),
        405 => "the server does not allow this method on the requested resource".into(),
        503 => "the server is currently unable to handle the request".into(),
        500.. => format!("an error on the server ({text:?}) has prevented the request from succeeding"),
        code => format!("the server responded with the status code {code} but did not return more information"),
    }
}
