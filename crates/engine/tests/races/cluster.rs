//! An API whose commits are made by other threads, as a disk's are, and an engine on a thread of its own.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Poll;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use towtank_api::admission::Admission;
use towtank_api::rest::{Body, Caller, User};
use towtank_api::{Api, Config, Effects, Pending, Request};
use towtank_engine::{Engine, Progress, Selection};
use towtank_model::codec::json;
use towtank_model::outbound::{Endpoint, Response};
use towtank_model::{Duration, Object, Resource, Seed, Timestamp, Value, value};
use towtank_store::{Change, CommitError, HistoryLimit, Store, Transaction};

use crate::threads::Threads;

pub const START: Timestamp = Timestamp::constant(1_767_571_200, 0);

struct Elsewhere {
    threads: Threads,
    store: Arc<Store>,
    now: Mutex<Timestamp>,
}

impl Elsewhere {
    fn on_another_thread<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Pending<'static, T> {
        let (answer, answered) = oneshot::channel();
        drop(self.threads.spawn(move || drop(answer.send(work()))));
        Box::pin(async { answered.await.unwrap() })
    }
}

impl Effects for Elsewhere {
    fn store(&self) -> &Arc<Store> {
        &self.store
    }

    fn now(&self) -> Timestamp {
        *self.now.lock()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        let store = self.store.clone();
        self.on_another_thread(move || store.commit(transaction))
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        Box::pin(std::future::ready(Ok(())))
    }

    /// A webhook that allows everything, and leaves the object's name as an audit annotation.
    fn post<'a>(&'a self, _: &'a Endpoint, body: Vec<u8>) -> Pending<'a, Result<Response, String>> {
        self.on_another_thread(move || {
            let mut review = json::decode(&body).unwrap().value;
            let request = review.remove("request").unwrap();
            let name = request["name"].as_str().unwrap_or(request["oldObject"]["metadata"]["name"].text());
            review
                .set("response", value!({"uid": &request["uid"], "allowed": true, "auditAnnotations": {name: "seen"}}));
            Ok(Response { status: 200, body: review.to_string().into() })
        })
    }
}

#[derive(Clone)]
pub struct Cluster {
    pub threads: Threads,
    pub api: Arc<Api>,
    effects: Arc<Elsewhere>,
    requests: Arc<AtomicU64>,
}

impl Cluster {
    pub fn new(threads: Threads, config: Config) -> Cluster {
        let store = threads.store(HistoryLimit::default());
        let effects = Arc::new(Elsewhere { threads, store, now: Mutex::new(START) });
        let admission = Admission::without(&["ServiceAccount".into(), "TaintNodesByCondition".into()]).unwrap();
        let api = Arc::new(Api::new(effects.clone(), Config { admission, ..config }, Seed(1)));
        let cluster = Cluster { threads, api, effects, requests: Arc::default() };
        cluster.load(Resource::NAMESPACES, value!({"metadata": {"name": "default"}, "status": {"phase": "Active"}}));
        cluster
    }

    fn seed(&self) -> Seed {
        Seed(self.requests.fetch_add(1, Ordering::Relaxed))
    }

    /// Stores an object with its status, as an import does.
    pub fn load(&self, resource: Resource, tree: Value) -> Object {
        let (target, mut request) =
            (self.api.target(resource.key("default", "")).unwrap(), Request::new("test", self.seed()));
        let target = towtank_api::Target::new(&target.served, "default", tree["metadata"]["name"].text());
        self.threads.block_on(self.api.restore(&mut request, &target, tree)).unwrap()
    }

    /// Returns the status code and the body. A patch is a merge patch.
    pub fn send_as(&self, user: User, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header("content-type", media_type);
        let (head, ()) = request.body(()).unwrap().into_parts();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let caller = Caller { user, address: None, seed: self.seed(), other_paths: &() };
        let reply = self.threads.block_on(self.api.handle(&head, async { Ok(body.into()) }, &caller)).0;
        let code = reply.status().as_u16();
        let bytes: Vec<u8> = match reply.into_body() {
            Body::Whole(bytes) => bytes.into(),
            Body::Chunks(chunks) => chunks.flatten().collect(),
            Body::Watch(_) => panic!("a watch has no end"),
        };
        (code, json::decode(&bytes).map_or(Value::Null, |document| document.value))
    }

    pub fn send(&self, method: &str, path: &str, body: &Value) -> u16 {
        self.send_as(User::Admin, method, path, body).0
    }

    pub fn succeed(&self, method: &str, path: &str, body: &Value) -> Value {
        let (code, reply) = self.send_as(User::Admin, method, path, body);
        assert!(code < 300, "{method} {path}: {reply}");
        reply
    }

    pub fn pass(&self, duration: Duration) {
        *self.effects.now.lock() += duration;
    }

    /// Every change of a resource so far.
    pub fn history(&self, resource: &Resource) -> Vec<Change> {
        self.api.store().changes_since(resource, 0).unwrap()
    }

    /// Runs the components while `clients` does.
    pub fn with_engine<T>(&self, selection: &Selection, clients: impl FnOnce(Components) -> T) -> T {
        let (mut engine, threads) = (Engine::new(self.api.clone(), selection, Seed(1)), self.threads);
        let (questions, mut inbox) = mpsc::unbounded_channel::<Question>();
        let mut asked = Vec::new();
        let join = threads.spawn(move || {
            threads.block_on(poll_fn(|context| {
                while let Poll::Ready(question) = inbox.poll_recv(context) {
                    let Some(question) = question else { return Poll::Ready(()) };
                    asked.push(question);
                }
                while engine.poll(context.waker(), &mut |_| ()) == Progress::Busy {}
                assert_eq!(engine.panics(), 0);
                let is_settled = !engine.is_writing();
                asked.extract_if(.., |(waits, _)| is_settled || !*waits).for_each(|(_, question)| question(&engine));
                Poll::Pending
            }))
        });
        let outcome = clients(Components { threads, questions });
        join();
        outcome
    }
}

/// With whether it waits until nothing is due.
type Question = (bool, Box<dyn FnOnce(&Engine) + Send>);

#[derive(Clone)]
pub struct Components {
    threads: Threads,
    questions: mpsc::UnboundedSender<Question>,
}

impl Components {
    pub fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Engine) -> T + Send + 'static) -> T {
        self.post(false, question)
    }

    pub fn settle(&self) {
        self.post(true, |_| ());
    }

    fn post<T: Send + 'static>(&self, waits: bool, question: impl FnOnce(&Engine) -> T + Send + 'static) -> T {
        let (answer, answered) = oneshot::channel();
        assert!(self.questions.send((waits, Box::new(|engine| drop(answer.send(question(engine)))))).is_ok());
        self.threads.block_on(answered).unwrap()
    }
}

pub fn node(name: &str, labels: Value, cpu: usize) -> Value {
    let allocatable = value!({"cpu": cpu.to_string()});
    towtank_controllers::ready_node(name, 0, labels.entries(), &[], allocatable.entries(), START, Seed(1))
}

pub fn pod(name: &str) -> Value {
    value!({"metadata": {"name": name, "labels": {"app": "web"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}})
}

pub fn ready_pod(number: usize, node: &str) -> Value {
    let (mut pod, ip) = (pod(&format!("web-{number}")), format!("10.0.0.{}", number + 1));
    pod["spec"].set("nodeName", node);
    let conditions = value!([{"type": "Ready", "status": "True"}]);
    pod.set("status", value!({"phase": "Running", "podIP": &ip, "podIPs": [{"ip": ip}], "conditions": conditions}));
    pod
}
