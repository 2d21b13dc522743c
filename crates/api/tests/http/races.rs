//! Requests that overlap, over a store whose commits take time as a disk's do.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};

use towtank_api::admission::Admission;
use towtank_api::{Config, Effects, InMemory, Pending};
use towtank_model::{Object, Timestamp, Value};
use towtank_store::{CommitError, HistoryLimit, Store, Transaction};

use crate::client::{Client, document, finish, in_memory};

pub struct Slow {
    pub inner: InMemory<fn() -> Timestamp>,
    /// How many of the next commits wait for one poll.
    pub delays: AtomicUsize,
}

/// For one poll.
fn pause_if(mut waits: bool) -> impl Future<Output = ()> {
    poll_fn(move |context| {
        context.waker().wake_by_ref();
        if std::mem::take(&mut waits) { Poll::Pending } else { Poll::Ready(()) }
    })
}

impl Effects for Slow {
    fn store(&self) -> &Arc<Store> {
        self.inner.store()
    }

    fn now(&self) -> Timestamp {
        self.inner.now()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        Box::pin(async {
            pause_if(self.delays.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok())
                .await;
            self.inner.commit(transaction).await
        })
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        self.inner.barrier()
    }

    fn wait_for_watchers(&self) -> Pending<'_, ()> {
        Box::pin(pause_if(true))
    }
}

/// The reply to `slow`, whose commit is overtaken by the whole of `quick`.
fn overtaken(first: &[&str], slow: &str, quick: &str) -> Value {
    let effects = Arc::new(Slow { inner: in_memory(HistoryLimit::default()), delays: 0.into() });
    let client = Client::over(effects.clone());
    first.iter().for_each(|line| drop(client.succeed(line)));
    effects.delays.store(1, Ordering::Relaxed);
    let mut waiting = pin!(client.begin(slow));
    assert!(waiting.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    client.succeed(quick);
    document(finish(waiting))
}

const CREATE: &str = r#"POST /api/v1/namespaces/default/configmaps {"metadata":{"name":"a"}}"#;

fn patch(body: &str) -> String {
    format!("PATCH /api/v1/namespaces/default/configmaps/a type:application/merge-patch+json {body}")
}

#[test]
fn a_patch_that_loses_the_commit_is_applied_again() {
    let patched = overtaken(&[CREATE], &patch(r#"{"data":{"slow":"1"}}"#), &patch(r#"{"data":{"quick":"1"}}"#));
    assert_eq!(patched["data"].to_string(), r#"{"quick":"1","slow":"1"}"#);
}

#[test]
fn a_deletion_sees_a_finalizer_that_overtook_it() {
    let held = overtaken(
        &[CREATE],
        "DELETE /api/v1/namespaces/default/configmaps/a",
        &patch(r#"{"metadata":{"finalizers":["a.example/b"]}}"#),
    );
    assert_eq!(held["metadata"]["deletionTimestamp"], "2026-01-05T00:00:00Z");
}

#[test]
fn of_two_creations_one_wins() {
    assert_eq!(overtaken(&[], CREATE, CREATE)["reason"], "AlreadyExists");
}

#[test]
fn two_services_never_share_an_address() {
    let service = |name: &str| {
        let spec = r#"{"clusterIP":"10.96.0.77","ports":[{"port":80}]}"#;
        format!(r#"POST /api/v1/namespaces/default/services {{"metadata":{{"name":"{name}"}},"spec":{spec}}}"#)
    };
    let refusal = overtaken(&[], &service("slow"), &service("quick"));
    assert!(refusal["message"].text().ends_with("provided IP is already allocated"), "{refusal}");
}

/// Two ready Pods under a budget that allows this many disruptions.
fn pods_under_budget(allowed: u32) -> Vec<String> {
    const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    const MERGE: &str = "type:application/merge-patch+json";
    let mut lines = vec![
        format!(r#"POST {BUDGETS} {{"metadata":{{"name":"all"}},"spec":{{"selector":{{}}}}}}"#),
        format!(
            r#"PATCH {BUDGETS}/all/status {MERGE} {{"status":{{"observedGeneration":1,"disruptionsAllowed":{allowed}}}}}"#
        ),
    ];
    for name in ["a", "b"] {
        let spec = r#"{"nodeName":"n","containers":[{"name":"c","image":"i"}]}"#;
        let status = r#"{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}"#;
        lines.push(format!(r#"POST /api/v1/namespaces/default/pods {{"metadata":{{"name":"{name}"}},"spec":{spec}}}"#));
        lines.push(format!(r#"PATCH /api/v1/namespaces/default/pods/{name}/status {MERGE} {{"status":{status}}}"#));
    }
    lines
}

fn eviction(name: &str) -> String {
    format!(r#"POST /api/v1/namespaces/default/pods/{name}/eviction {{"metadata":{{"name":"{name}"}}}}"#)
}

#[test]
fn racing_evictions_never_overdraw_a_budget() {
    for (allowed, slow_pod, code) in [(1, "a", 429), (2, "a", 201), (1, "b", 201)] {
        let first = pods_under_budget(allowed);
        let first: Vec<&str> = first.iter().map(String::as_str).collect();
        let reply = overtaken(&first, &eviction(slow_pod), &eviction("b"));
        assert_eq!(reply["code"], Value::Int(code), "{allowed} allowed, {slow_pod} overtaken by b: {reply}");
    }
}

#[test]
fn an_eviction_that_deletes_nothing_costs_nothing() {
    let client = Client::new();
    pods_under_budget(1).iter().for_each(|line| drop(client.succeed(line)));
    client.succeed(&eviction("a").replace("/eviction", "/eviction?dryRun=All"));
    let of_another = eviction("a").replace("}}", r#"},"deleteOptions":{"preconditions":{"uid":"other"}}}"#);
    assert_eq!(client.send(&of_another).status(), 409);
    assert!(client.succeed("GET /api/v1/namespaces/default/pods/a")["metadata"]["deletionTimestamp"].is_null());
    client.succeed(&eviction("b"));
    assert_eq!(client.send(&eviction("a")).status(), 429);
}

#[test]
fn an_eviction_waits_for_a_changed_budget_to_be_worked_out() {
    let client = Client::new();
    pods_under_budget(1).iter().for_each(|line| drop(client.succeed(line)));
    client.succeed(
        r#"PATCH /apis/policy/v1/namespaces/default/poddisruptionbudgets/all type:application/merge-patch+json {"spec":{"minAvailable":2}}"#,
    );
    let reply = client.send(&eviction("a"));
    assert_eq!((reply.status().as_u16(), reply.headers()["retry-after"].as_bytes()), (429, &b"10"[..]));
}

const QUOTA: &str = "/api/v1/namespaces/default/resourcequotas/ten";

/// How many of 64 clients, who all read the quota before any commits, get their Pod; and the quota's count.
fn race_for_ten_pods(disabled: &[&str], query: &str) -> (usize, Value) {
    let effects = Arc::new(Slow { inner: in_memory(HistoryLimit::default()), delays: 0.into() });
    let disabled: Vec<String> = disabled.iter().chain(&["ServiceAccount"]).map(ToString::to_string).collect();
    let config = Config { admission: Admission::without(&disabled).unwrap(), ..Config::default() };
    let client = Client::configured(effects.clone(), config);
    client.succeed(r#"POST /api/v1/namespaces/default/resourcequotas {"metadata":{"name":"ten"}}"#);
    let status = r#"{"status":{"hard":{"pods":"10"},"used":{"pods":"0"}}}"#;
    client.succeed(&format!("PATCH {QUOTA}/status type:application/merge-patch+json {status}"));

    effects.delays.store(usize::MAX, Ordering::Relaxed);
    let pod = r#"{"metadata":{"generateName":"a-"},"spec":{"containers":[{"name":"a","image":"x"}]}}"#;
    let create = format!("POST /api/v1/namespaces/default/pods{query} {pod}");
    let mut racers: Vec<_> = (0..64).map(|_| Box::pin(client.begin(&create))).collect();
    let mut codes = Vec::new();
    while !racers.is_empty() {
        racers.retain_mut(|racer| {
            let polled = racer.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            polled.map(|reply| codes.push(reply.status().as_u16())).is_pending()
        });
    }
    assert!(codes.iter().all(|code| matches!(code, 201 | 403)), "{codes:?}");
    let used = client.succeed(&format!("GET {QUOTA}"))["status"]["used"]["pods"].clone();
    (codes.iter().filter(|code| **code == 201).count(), used)
}

#[test]
fn racing_clients_cannot_overdraw_a_quota() {
    assert_eq!(race_for_ten_pods(&[], ""), (10, "10".into()));
}

#[test]
fn a_quota_is_charged_neither_for_dry_runs_nor_without_its_plugin() {
    assert_eq!(race_for_ten_pods(&[], "?dryRun=All"), (64, "0".into()));
    assert_eq!(race_for_ten_pods(&["ResourceQuota"], ""), (64, "0".into()));
}

#[test]
fn a_pod_without_a_node_is_seen_terminating_and_its_deletion_succeeds_whoever_removes_it() {
    const POD: &str = "/api/v1/namespaces/default/pods/a";
    const LABEL: &str = r#"type:application/merge-patch+json {"metadata":{"labels":{"a":"b"}}}"#;
    for meanwhile in [format!("GET {POD}"), format!("DELETE {POD}"), format!("PATCH {POD} {LABEL}")] {
        let client = Client::over(Arc::new(Slow { inner: in_memory(HistoryLimit::default()), delays: 0.into() }));
        client.succeed(r#"POST /api/v1/namespaces/default/serviceaccounts {"metadata":{"name":"default"}}"#);
        client.succeed(
            r#"POST /api/v1/namespaces/default/pods {"metadata":{"name":"a"},"spec":{"containers":[{"name":"a","image":"a"}]}}"#,
        );
        let line = format!("DELETE {POD}");
        let mut deletion = pin!(client.begin(&line));
        assert!(deletion.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        assert!(!document(client.send(&format!("GET {POD}")))["metadata"]["deletionTimestamp"].is_null());
        client.succeed(&meanwhile);
        assert_eq!(finish(deletion).status(), 200, "{meanwhile}");
        assert_eq!(client.send(&format!("GET {POD}")).status(), 404, "{meanwhile}");
    }
}
