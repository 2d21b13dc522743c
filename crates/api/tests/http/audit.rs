//! The audit trail of requests that overlap, fail, panic or lose their client.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use towtank_api::audit::{Audit, Counts, Event, Level, NotStored, Policy, Rule, Sink};
use towtank_api::rest::Reply;
use towtank_api::{Config, Pending};
use towtank_model::codec::json;
use towtank_model::outbound::Response;
use towtank_model::{Value, value};
use towtank_store::HistoryLimit;

use crate::client::{Client, document, in_memory};
use crate::mock_webhook::{CONFIGURATIONS, WithWebhook, respond, webhook};
use crate::races::Slow;

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

#[derive(Default)]
pub struct Collector {
    pub events: Mutex<Vec<Value>>,
    is_broken: AtomicBool,
    counts: Counts,
}

impl Sink for Collector {
    fn record(&self, event: Event) -> Pending<'static, Result<(), NotStored>> {
        self.events.lock().push(json::decode(&event.to_line()).unwrap().value);
        Box::pin(std::future::ready(if self.is_broken.load(Ordering::Relaxed) { Err(NotStored) } else { Ok(()) }))
    }

    fn counts(&self) -> &Counts {
        &self.counts
    }
}

impl Collector {
    pub fn at_level(self: &Arc<Self>, level: Level) -> Audit {
        Audit { policy: Arc::new(Policy { rules: vec![Rule { level, ..Rule::default() }] }), sink: self.clone() }
    }

    pub fn last(&self) -> Value {
        self.events.lock().last().unwrap().clone()
    }
}

/// The webhook `seen` annotates every object, and refuses to delete those whose names end in `-locked`. The call to
/// the other panics at `fatal`.
fn annotate(path: &str, review: &Value) -> Response {
    let request = &review["request"];
    let name = request["name"].as_str().unwrap_or(request["oldObject"]["metadata"]["name"].text());
    assert!(path.starts_with("/seen") || name != "fatal", "a fatal name");
    let is_locked = name.ends_with("-locked") && request["operation"] == "DELETE";
    let annotations = value!({name: "yes", "first": name, "bad key": "dropped"});
    respond(review, value!({"allowed": !is_locked, "auditAnnotations": annotations}))
}

struct Audited {
    client: Client,
    effects: Arc<Slow>,
    log: Arc<Collector>,
}

impl Audited {
    fn new(workers: usize, names: &[String]) -> Audited {
        let effects = Arc::new(Slow { inner: in_memory(HistoryLimit::default()), delays: 0.into() });
        let log = Arc::new(Collector::default());
        let config = Config {
            audit: Some(log.at_level(Level::Metadata)),
            delete_collection_workers: workers.try_into().unwrap(),
            ..Config::default()
        };
        let client = Client::configured(Arc::new(WithWebhook { inner: effects.clone(), answer: annotate }), config);
        let webhooks = ["seen", "other"].map(|name| webhook(&value!({"name": name}))).to_vec();
        let configuration = value!({"metadata": {"name": "m"}, "webhooks": webhooks});
        client.succeed(&format!("POST {CONFIGURATIONS}/mutatingwebhookconfigurations {configuration}"));
        for name in names {
            client.succeed(&format!(r#"POST {CONFIG_MAPS} {{"metadata":{{"name":"{name}"}}}}"#));
        }
        log.events.lock().clear();
        effects.delays.store(usize::MAX, Ordering::Relaxed);
        Audited { client, effects, log }
    }

    fn waiting_commits(&self) -> usize {
        usize::MAX - self.effects.delays.load(Ordering::Relaxed)
    }

    fn stages(&self) -> Vec<String> {
        self.log.events.lock().iter().map(|event| event["stage"].text().into()).collect()
    }

    fn last_event(&self) -> Value {
        self.log.last()
    }

    fn remaining(&self) -> Vec<String> {
        let list = self.client.succeed(&format!("GET {CONFIG_MAPS}"));
        list["items"].items().iter().map(|item| item["metadata"]["name"].text().into()).collect()
    }
}

fn poll(call: std::pin::Pin<&mut impl Future<Output = Reply>>) -> Poll<Reply> {
    call.poll(&mut Context::from_waker(Waker::noop()))
}

fn complete(call: impl Future<Output = Reply>) -> Value {
    let mut call = pin!(call);
    let ended = |_| if let Poll::Ready(reply) = poll(call.as_mut()) { Some(reply) } else { None };
    document((0..10_000).find_map(ended).expect("the call ends"))
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("m{number:04}")).collect()
}

fn annotated_names(event: &Value) -> Vec<String> {
    let keys = event["annotations"].entries().keys().filter_map(|key| key.strip_prefix("seen.example.com/"));
    keys.filter(|key| *key != "first").map(Into::into).collect()
}

#[test]
fn workers_delete_at_once_and_one_event_holds_all_their_annotations() {
    for (workers, objects) in [(1, 5), (4, 20), (16, 1_000), (64, 3)] {
        let (cluster, line) = (Audited::new(workers, &numbered(objects)), format!("DELETE {CONFIG_MAPS}"));
        let mut call = pin!(cluster.client.begin(&line));
        assert!(poll(call.as_mut()).is_pending());
        assert_eq!(cluster.waiting_commits(), workers.min(objects));
        assert_eq!(complete(call)["items"].items().len(), objects);

        let event = cluster.last_event();
        assert_eq!(cluster.stages(), ["RequestReceived", "ResponseComplete"]);
        assert_eq!(annotated_names(&event), numbered(objects));
        assert_eq!(event["annotations"]["seen.example.com/first"], "m0000");
        assert!(cluster.remaining().is_empty());
    }
}

#[test]
fn an_object_that_goes_meanwhile_is_ignored() {
    let (cluster, line) = (Audited::new(2, &numbered(4)), format!("DELETE {CONFIG_MAPS}"));
    let mut call = pin!(cluster.client.begin(&line));
    assert!(poll(call.as_mut()).is_pending());
    cluster.effects.delays.store(0, Ordering::Relaxed);
    for name in ["m0001", "m0002"] {
        cluster.client.succeed(&format!("DELETE {CONFIG_MAPS}/{name}"));
    }
    assert_eq!(complete(call)["kind"], "ConfigMapList");
    assert!(cluster.remaining().is_empty());
}

#[test]
fn a_refusal_stops_only_its_worker_and_keeps_the_annotations() {
    for (workers, remaining, annotated) in [(4, 1, 20), (1, 17, 4)] {
        let mut names = numbered(20);
        names[3] += "-locked";
        let cluster = Audited::new(workers, &names);
        let reply = complete(cluster.client.begin(&format!("DELETE {CONFIG_MAPS}")));
        assert_eq!(reply["message"], r#"admission webhook "seen.example.com" denied the request without explanation"#);

        let event = cluster.last_event();
        assert_eq!(event["responseStatus"]["message"], reply["message"]);
        assert_eq!(annotated_names(&event), names[..annotated]);
        assert_eq!(cluster.remaining(), names[3..3 + remaining]);
    }
}

#[test]
fn a_panic_is_the_last_stage() {
    let cluster = Audited::new(1, &[]);
    let reply = cluster.client.send(&format!(r#"POST {CONFIG_MAPS} {{"metadata":{{"name":"fatal"}}}}"#));
    let event = cluster.last_event();
    assert_eq!(reply.status(), 500);
    assert_eq!(event["auditID"], reply.headers()["audit-id"].to_str().unwrap());
    assert_eq!(cluster.stages(), ["RequestReceived", "Panic"]);
    assert_eq!(event["responseStatus"]["message"], "APIServer panic'd: a fatal name");
    assert_eq!(annotated_names(&event), ["fatal"]);
}

#[test]
fn a_request_whose_client_leaves_is_completed() {
    let cluster = Audited::new(1, &numbered(1));
    assert!(poll(pin!(cluster.client.begin(&format!("DELETE {CONFIG_MAPS}/m0000")))).is_pending());
    assert_eq!(cluster.stages(), ["RequestReceived", "ResponseComplete"]);
    assert_eq!(cluster.last_event()["responseStatus"]["message"], "Connection closed early");
}

#[test]
fn a_watch_is_complete_when_it_is_dropped() {
    let cluster = Audited::new(1, &[]);
    let watch = cluster.client.send(&format!("GET {CONFIG_MAPS}?watch=1"));
    assert_eq!(cluster.stages(), ["RequestReceived", "ResponseStarted"]);
    drop(watch);
    assert_eq!(cluster.stages()[2..], ["ResponseComplete"]);
}

#[test]
fn a_request_that_a_strict_backend_cannot_log_is_not_served() {
    let cluster = Audited::new(1, &numbered(1));
    cluster.log.is_broken.store(true, Ordering::Relaxed);
    let refusal = document(cluster.client.send(&format!("DELETE {CONFIG_MAPS}/m0000")));
    assert_eq!(refusal["message"], "Internal error occurred: failed to store audit event");
    assert_eq!(cluster.stages(), ["RequestReceived"]);
    cluster.log.is_broken.store(false, Ordering::Relaxed);
    assert_eq!(cluster.remaining(), numbered(1));
}
