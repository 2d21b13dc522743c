//! Requests that overlap, over a store whose commits take time as a disk's do.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};

use towtank_api::{Effects, InMemory, Pending};
use towtank_model::{Object, Timestamp, Value};
use towtank_store::{CommitError, HistoryLimit, Store, Transaction};

use crate::client::{Client, document, finish, in_memory};

pub struct Slow {
    pub inner: InMemory<fn() -> Timestamp>,
    /// How many of the next commits wait for one poll.
    pub delays: AtomicUsize,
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
            let mut waits =
                self.delays.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok();
            poll_fn(|context| {
                context.waker().wake_by_ref();
                if std::mem::take(&mut waits) { Poll::Pending } else { Poll::Ready(()) }
            })
            .await;
            self.inner.commit(transaction).await
        })
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        self.inner.barrier()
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
