//! The one door from the core to the world. Whatever can wait is a future, which the driver polls.

use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;

use towtank_model::outbound::{Endpoint, Response};
use towtank_model::{Object, Timestamp};
use towtank_store::{CommitError, Store, Transaction};

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

pub trait Effects: Send + Sync {
    /// The durable state, which is all that readers and watches may see.
    fn store(&self) -> &Arc<Store>;

    fn now(&self) -> Timestamp;

    /// Ends once the outcome is final and can be read from [`Effects::store`]: the transaction's own changes, or the
    /// change that it lost to. A backend checks conditions against what it has accepted, durable yet or not.
    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>>;

    /// Ends once the store holds every commit that was acknowledged, by any replica, before the call.
    fn barrier(&self) -> Pending<'_, Result<(), CommitError>>;

    /// Gives watchers time to act on the last commit, in a cluster that stands in for a slower one.
    fn wait_for_watchers(&self) -> Pending<'_, ()> {
        Box::pin(ready(()))
    }

    /// Posts JSON to a server outside the cluster. An error says why no response came.
    fn post<'a>(&'a self, endpoint: &'a Endpoint, _json: Vec<u8>) -> Pending<'a, Result<Response, String>> {
        Box::pin(ready(Err(format!("cannot call {}: this cluster has no network", endpoint.url))))
    }
}

/// A cluster that lives as long as its process: nothing ever waits.
pub struct InMemory<Clock> {
    pub store: Arc<Store>,
    pub clock: Clock,
}

impl<Clock: Fn() -> Timestamp + Send + Sync> Effects for InMemory<Clock> {
    fn store(&self) -> &Arc<Store> {
        &self.store
    }

    fn now(&self) -> Timestamp {
        (self.clock)()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        Box::pin(ready(self.store.commit(transaction)))
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        Box::pin(ready(Ok(())))
    }
}
