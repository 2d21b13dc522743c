//! What the page's forms do.

use std::sync::atomic::Ordering::Relaxed;

use http::header::{CONTENT_TYPE, USER_AGENT, WARNING};
use http::{Method, Request};
use hyper::body::Incoming;
use serde::Serialize;
use towtank_api::Target;
use towtank_api::rest::{Body, Caller, LARGEST_BODY_BYTES, User};
use towtank_controllers::Outage;
use towtank_model::codec::json;
use towtank_model::{ApiError, Value, value};

use super::Page;
use super::look::Look;
use super::place::{Place, path};
use crate::loopback::bounded;
use crate::simulator::LARGEST_SNAPSHOT_BYTES;

pub const MERGE_PATCH: &str = "application/merge-patch+json";

/// The script shows the message, and first goes to the location if there is one.
#[derive(Default, Serialize)]
pub struct Outcome {
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
}

#[derive(Serialize)]
pub struct Problem {
    pub message: String,
    /// In the editor's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

pub struct Refusal {
    pub code: u16,
    pub problems: Vec<Problem>,
}

/// What the API said to a request that it took.
pub struct Accepted {
    pub object: Value,
    pub warnings: Vec<String>,
}

impl Outcome {
    pub fn new(message: impl Into<String>, warnings: &[String]) -> Outcome {
        let message = warnings.iter().fold(message.into(), |message, warning| format!("{message}\nWarning: {warning}"));
        Outcome { message, ..Outcome::default() }
    }

    pub fn at(self, location: String) -> Outcome {
        Outcome { location: Some(location), ..self }
    }
}

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Refusal {
        Refusal { code: error.reason.code(), problems: vec![Problem { message: error.message, line: None }] }
    }
}

/// A `Status`.
impl From<Value> for Refusal {
    fn from(status: Value) -> Refusal {
        let code = status["code"].as_int().and_then(|code| code.try_into().ok()).unwrap_or(500);
        Refusal { code, problems: vec![Problem { message: status["message"].text().into(), line: None }] }
    }
}

impl Page {
    pub(super) async fn act(&self, action: &str, body: Incoming) -> (u16, Outcome) {
        match self.try_to(action, body).await {
            Ok(outcome) => (200, outcome),
            Err(Refusal { code, problems }) => (code, Outcome { problems, ..Outcome::default() }),
        }
    }

    async fn try_to(&self, action: &str, body: Incoming) -> Result<Outcome, Refusal> {
        if action == "import" {
            let summary = self.simulator.clone().import(&bounded(body, LARGEST_SNAPSHOT_BYTES).await?).await?;
            return Ok(Outcome::new(summary.to_string().trim_end(), &[]));
        }
        // An editor sends its text as it was and as it is, each escaped.
        let form = json::decode(&bounded(body, 4 * LARGEST_BODY_BYTES).await?);
        let form = form.map_err(|error| ApiError::bad_request(error.to_string()))?.value;
        match action {
            "create" => self.create(form["text"].text()).await,
            "save" => self.save(self.subject(&form)?, form["original"].text(), form["text"].text()).await,
            "configure" => self.configure(form["text"].text()).await,
            "delete" => self.delete(self.subject(&form)?, &form["uid"]).await,
            "scale" => self.scale(self.subject(&form)?, form["replicas"].text()).await,
            "fail" | "restore" => self.set_failed(self.subject(&form)?, action == "fail").await,
            "reset" => {
                self.simulator.clone().reset().await?;
                Ok(Outcome::new("The cluster is as it was at the start.", &[]))
            }
            _ => Err(ApiError::bad_request(format!("no action is named {action:?}")).into()),
        }
    }

    fn subject(&self, form: &Value) -> Result<Target, ApiError> {
        let [resource, namespace, name] = ["resource", "namespace", "name"].map(|field| form[field].text());
        // Without a name, a deletion would take the whole collection.
        let target = self.api.catalog().by_name(resource).map(|served| Target::new(served, namespace, name));
        target.filter(|_| !name.is_empty()).ok_or_else(|| ApiError::bad_request("the form names no object"))
    }

    /// A request like any client's, with admission, webhooks and audit. An error is a `Status`.
    pub(super) async fn request(
        &self,
        (method, content_type): (Method, &str),
        target: &Target,
        query: &str,
        body: String,
    ) -> Result<Accepted, Value> {
        let Target { served, key, subresource } = target;
        let root = if served.resource.group().is_empty() { "api" } else { "apis" };
        let scope = if key.namespace.is_empty() { "" } else { "namespaces" };
        let rest = path(&[scope, &key.namespace, served.resource.plural(), &key.name, subresource]);
        let request = Request::builder().method(method).uri(format!("/{root}/{}/{rest}?{query}", served.api_version));
        let request = request.header(CONTENT_TYPE, content_type).header(USER_AGENT, "towtank-page").body(());
        let (head, ()) = request.map_err(|error| ApiError::bad_request(error.to_string()).to_status())?.into_parts();
        let seed = self.seed.with_number(self.requests_made.fetch_add(1, Relaxed));
        let caller = Caller { user: User::Admin, address: Some([127, 0, 0, 1].into()), seed, other_paths: &() };
        let (reply, _) = self.api.handle(&head, std::future::ready(Ok(body.into())), &caller).await;
        let bytes = if let Body::Whole(bytes) = reply.body() { &bytes[..] } else { b"{}" };
        let object = json::decode(bytes)
            .map_or_else(|_| value!({"message": String::from_utf8_lossy(bytes).into_owned()}), |decoded| decoded.value);
        let warning = |header: &http::HeaderValue| {
            Some(json::decode(header.as_bytes().strip_prefix(b"299 - ")?).ok()?.value.text().to_owned())
        };
        let warnings = reply.headers().get_all(WARNING).iter().filter_map(warning).collect();
        if reply.status().is_success() { Ok(Accepted { object, warnings }) } else { Err(object) }
    }

    async fn delete(&self, target: Target, uid: &Value) -> Result<Outcome, Refusal> {
        let options = value!({"propagationPolicy": "Background", "preconditions": {"uid": uid}}).to_string();
        let deleted = self.request((Method::DELETE, "application/json"), &target, "", options).await?;
        let message = format!("Deleted {} {}.", target.served.kind, target.key.name);
        Ok(Outcome::new(message, &deleted.warnings).at(path(&[target.served.resource.as_str()])))
    }

    async fn scale(&self, target: Target, replicas: &str) -> Result<Outcome, Refusal> {
        let unreadable = |_| ApiError::bad_request(format!("replicas must be a whole number, not {replicas:?}"));
        let patch = value!({"spec": {"replicas": replicas.parse::<i64>().map_err(unreadable)?}}).to_string();
        let target = target.with_subresource("scale");
        let scaled = self.request((Method::PATCH, MERGE_PATCH), &target, "", patch).await?;
        Ok(Outcome::new(format!("Scaled {} to {replicas}.", target.key.name), &scaled.warnings))
    }

    async fn set_failed(&self, node: Target, fails: bool) -> Result<Outcome, Refusal> {
        // Anywhere else, the annotation would be stored and nothing would follow.
        if Look::new(self, &Place::default()).why(&node.key).await.is_none_or(|why| !why.fields.contains_key("health"))
        {
            return Err(
                ApiError::bad_request("this needs a Node, in a cluster that runs the component \"nodes\"").into()
            );
        }
        let patched = self.request((Method::PATCH, MERGE_PATCH), &node, "", Outage::patch(fails).to_string()).await?;
        Ok(Outcome::new(format!("{} {}.", if fails { "Failed" } else { "Restored" }, node.key.name), &patched.warnings))
    }
}
