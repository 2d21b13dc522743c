//! Sends requests written as `METHOD PATH [accept:TYPE] [type:TYPE] [BODY]`.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use towtank_api::admission::Admission;
use towtank_api::rest::{Body, Caller, Reply, User};
use towtank_api::{Api, Config, Effects, InMemory};
use towtank_model::codec::json;
use towtank_model::{Seed, Timestamp, Value};
use towtank_store::{HistoryLimit, Store};

pub struct Client {
    pub api: Api,
    pub user: User,
    requests_sent: Cell<u64>,
}

pub fn finish<T>(call: impl Future<Output = T>) -> T {
    match pin!(call).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("the call waits"),
    }
}

pub fn in_memory(history: HistoryLimit) -> InMemory<fn() -> Timestamp> {
    InMemory { store: Arc::new(Store::new(history)), clock: || "2026-01-05T00:00:00Z".parse().unwrap() }
}

impl Client {
    pub fn new() -> Client {
        Client::over(Arc::new(in_memory(HistoryLimit::default())))
    }

    pub fn over(effects: Arc<dyn Effects>) -> Client {
        let admission = Admission::without(&["ServiceAccount".into(), "TaintNodesByCondition".into()]).unwrap();
        Client::configured(effects, Config { admission, ..Config::default() })
    }

    pub fn configured(effects: Arc<dyn Effects>, config: Config) -> Client {
        let api = finish(Api::start(effects, config, Seed(1))).unwrap();
        Client { api, user: User::Admin, requests_sent: Cell::new(0) }
    }

    pub async fn begin(&self, line: &str) -> Reply {
        let mut words = line.splitn(3, ' ');
        let mut request = http::Request::builder()
            .method(words.next().unwrap())
            .uri(words.next().unwrap())
            .header("user-agent", "test");
        let mut body = words.next().unwrap_or_default();
        while body.starts_with("accept:") || body.starts_with("type:") {
            let (header, rest) = body.split_once(' ').unwrap_or((body, ""));
            request = match header.split_once(':').unwrap() {
                ("type", media_type) => request.header("content-type", media_type),
                (_, "metadata") => {
                    request.header("accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
                }
                (_, "metadata-list") => {
                    request.header("accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
                }
                (_, media_type) => request.header("accept", media_type),
            };
            body = rest;
        }
        let seed = Seed(self.requests_sent.replace(self.requests_sent.get() + 1));
        let (head, ()) = request.body(()).unwrap().into_parts();
        self.api
            .handle(
                &head,
                async { Ok(body.to_owned().into()) },
                &Caller { user: self.user.clone(), address: None, seed, other_paths: &() },
            )
            .await
            .0
    }

    pub fn send(&self, line: &str) -> Reply {
        finish(self.begin(line))
    }

    /// The JSON of a reply that must be a success.
    pub fn succeed(&self, line: &str) -> Value {
        let reply = self.send(line);
        let (status, body) = (reply.status(), document(reply));
        assert!(status.is_success(), "{line}: {body}");
        body
    }
}

pub fn bytes(reply: Reply) -> Vec<u8> {
    match reply.into_body() {
        Body::Whole(bytes) => bytes.into(),
        Body::Chunks(chunks) => chunks.flatten().collect(),
        Body::Watch(_) => panic!("a watch has no end"),
    }
}

pub fn document(reply: Reply) -> Value {
    json::decode(&bytes(reply)).unwrap().value
}
