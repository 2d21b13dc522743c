//! A cluster in memory whose outbound calls go to a function.

use std::sync::Arc;

use towtank_api::{Effects, Pending};
use towtank_model::codec::json;
use towtank_model::outbound::{Endpoint, Response};
use towtank_model::{Object, Timestamp, Value, patch, value};
use towtank_store::{CommitError, Store, Transaction};

pub const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1";

pub struct WithWebhook<Answer> {
    pub inner: Arc<dyn Effects>,
    /// Takes the URL's path and query, and the review.
    pub answer: Answer,
}

impl<Answer: Fn(&str, &Value) -> Response + Send + Sync> Effects for WithWebhook<Answer> {
    fn store(&self) -> &Arc<Store> {
        self.inner.store()
    }

    fn now(&self) -> Timestamp {
        self.inner.now()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        self.inner.commit(transaction)
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        self.inner.barrier()
    }

    fn post<'a>(&'a self, endpoint: &'a Endpoint, body: Vec<u8>) -> Pending<'a, Result<Response, String>> {
        let path = endpoint.url.strip_prefix("https://webhook.test").unwrap();
        Box::pin(std::future::ready(Ok((self.answer)(path, &json::decode(&body).unwrap().value))))
    }
}

/// Answers a review with this response, which gets the request's UID unless it has one. Its `review` is merged over
/// the whole.
pub fn respond(review: &Value, mut response: Value) -> Response {
    let changes = response.remove("review").unwrap_or(value!({}));
    let response = patch::merge_patch(&value!({"uid": &review["request"]["uid"]}), &response);
    let whole = value!({"apiVersion": &review["apiVersion"], "kind": &review["kind"], "response": response});
    Response { status: 200, body: patch::merge_patch(&whole, &changes).to_string().into() }
}

pub fn config_map_rules() -> Value {
    value!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["*"]}])
}

/// A configuration's entry for all writes to ConfigMaps, unless `settings` say otherwise. Its `name` is its path.
pub fn webhook(settings: &Value) -> Value {
    let name = settings["name"].text();
    let usual = value!({
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "rules": config_map_rules(),
        "clientConfig": {"url": format!("https://webhook.test//{name}")},
    });
    let mut webhook = patch::merge_patch(&usual, settings);
    webhook.remove("answer");
    webhook.set("name", format!("{name}.example.com"));
    webhook
}
