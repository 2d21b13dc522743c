//! The effects of a live cluster, which can call webhooks and extenders.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use towtank_api::{Effects, Pending};
use towtank_model::outbound::{Endpoint, Response};
use towtank_model::{Object, Timestamp};
use towtank_store::{CommitError, Store, Transaction};

use crate::outbound::Client;

/// Webhooks come and go with tests, and each may have a port and a certificate of its own.
const MOST_CLIENTS: usize = 256;

/// Other effects, with a network.
pub(crate) struct Networked<Inner> {
    inner: Inner,
    clients: Mutex<HashMap<Endpoint, Client>>,
    /// See [`crate::Options::watchers_head_start`].
    head_start: Duration,
    /// None after a commit. The head start runs from the first wait: on a busy machine, the time before it was a stall.
    head_start_ends: Mutex<Option<Instant>>,
}

impl<Inner> Networked<Inner> {
    pub fn new(inner: Inner, head_start: Duration) -> Self {
        Networked { inner, clients: Mutex::default(), head_start, head_start_ends: Mutex::default() }
    }

    /// The first use of an endpoint reads its certificates.
    pub async fn client(&self, endpoint: &Endpoint) -> Result<Client, String> {
        if let Some(client) = self.clients.lock().get(endpoint) {
            return Ok(client.clone());
        }
        let client = Client::for_endpoint(endpoint).await.map_err(|error| error.to_string())?;
        let mut clients = self.clients.lock();
        if clients.len() >= MOST_CLIENTS {
            clients.clear();
        }
        Ok(clients.entry(endpoint.clone()).or_insert(client).clone())
    }
}

impl<Inner: Effects> Effects for Networked<Inner> {
    fn store(&self) -> &Arc<Store> {
        self.inner.store()
    }

    fn now(&self) -> Timestamp {
        self.inner.now()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        if !self.head_start.is_zero() {
            *self.head_start_ends.lock() = None;
        }
        self.inner.commit(transaction)
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        self.inner.barrier()
    }

    fn wait_for_watchers(&self) -> Pending<'_, ()> {
        Box::pin(async {
            let end = *self.head_start_ends.lock().get_or_insert_with(|| Instant::now() + self.head_start);
            if Instant::now() < end {
                tokio::time::sleep_until(end).await;
            }
        })
    }

    fn post<'a>(&'a self, endpoint: &'a Endpoint, json: Vec<u8>) -> Pending<'a, Result<Response, String>> {
        Box::pin(async move {
            self.wait_for_watchers().await;
            let response = self.client(endpoint).await?.post(json, endpoint.timeout.unsigned_abs()).await;
            response.map_err(|cause| format!("Post {:?}: {cause}", endpoint.url))
        })
    }
}

#[cfg(test)]
mod tests {
    use towtank_api::{Api, Config, InMemory};
    use towtank_model::Seed;
    use towtank_store::HistoryLimit;

    use super::*;

    #[tokio::test]
    async fn the_first_call_after_a_write_leaves_watchers_a_whole_head_start() {
        let head_start = Duration::from_millis(200);
        let store = Arc::new(Store::new(HistoryLimit::default()));
        let effects = Arc::new(Networked::new(InMemory { store, clock: Timestamp::now }, head_start));
        let api = Api::start(effects.clone(), Config::default(), Seed(1)).await.unwrap();
        tokio::time::sleep(head_start).await;
        let called = Instant::now();
        let endpoint = Endpoint { url: "not a URL".into(), tls: Default::default(), timeout: Default::default() };
        assert!(api.post(&endpoint, Vec::new()).await.is_err());
        assert!(called.elapsed() >= head_start);
    }
}
