//! Calls to one member of etcd at a time. A member that fails gives way to the next.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::uri::PathAndQuery;
use prost::Message;
use tokio::time::{Instant, sleep, timeout};
use tonic::client::Grpc;
use tonic::metadata::MetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::wire::{Compact, Range, RangeReply, Txn, TxnReply, Watch, WatchReply};
use super::{EtcdError, EtcdOptions};

/// How long a request waits for etcd in all, which outlasts an election.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// How long one member has to answer a read.
const READ_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// etcd hangs up on a client that pings more than once in five seconds.
const PING_INTERVAL: Duration = Duration::from_secs(6);

pub(super) struct Client {
    members: Vec<(String, Channel)>,
    current: AtomicUsize,
}

impl Client {
    pub fn new(options: &EtcdOptions) -> Result<Client, EtcdError> {
        let mut tls = ClientTlsConfig::new().ca_certificates(options.authority_pem.iter().map(Certificate::from_pem));
        if let Some((certificate, key)) = &options.identity_pem {
            tls = tls.identity(Identity::from_pem(certificate, key));
        }
        let has_tls_files = options.authority_pem.is_some() || options.identity_pem.is_some();
        let member = |url: &String| {
            let unusable = |cause: &str| EtcdError::Refused(format!("cannot use {url:?} as etcd's address: {cause}"));
            let endpoint = Endpoint::from_shared(url.clone()).map_err(|error| unusable(&root_cause(&error)))?;
            let endpoint = match endpoint.uri().scheme_str() {
                Some("https") if options.authority_pem.is_none() => Err(unusable("https needs --etcd-cafile")),
                Some("https") => endpoint.tls_config(tls.clone()).map_err(|error| unusable(&root_cause(&error))),
                Some("http") if has_tls_files => Err(unusable("certificates are given, and http would not use them")),
                Some("http") => Ok(endpoint),
                _ => Err(unusable("it must start with http:// or https://")),
            }?;
            let endpoint = endpoint.connect_timeout(READ_TIMEOUT).tcp_nodelay(true);
            let endpoint = endpoint.http2_keep_alive_interval(PING_INTERVAL).keep_alive_timeout(READ_TIMEOUT);
            Ok((url.clone(), endpoint.connect_lazy()))
        };
        let members: Vec<_> = options.servers.iter().map(member).collect::<Result<_, EtcdError>>()?;
        if members.is_empty() {
            return Err(EtcdError::Refused("etcd has no address".into()));
        }
        Ok(Client { members, current: AtomicUsize::new(0) })
    }

    /// Linearizable.
    pub async fn range(&self, range: Range) -> Result<RangeReply, EtcdError> {
        // A page of a load may be large.
        let limit = if range.range_end.is_empty() { READ_TIMEOUT } else { PATIENCE };
        self.repeat("/etcdserverpb.KV/Range", range, limit).await
    }

    /// Sent once: if no answer comes, it may or may not have been applied.
    pub async fn txn(&self, txn: Txn) -> Result<TxnReply, EtcdError> {
        self.call("/etcdserverpb.KV/Txn", txn, PATIENCE).await
    }

    /// For a transaction that does no harm when it is applied twice.
    pub async fn repeatable_txn(&self, txn: Txn) -> Result<TxnReply, EtcdError> {
        self.repeat("/etcdserverpb.KV/Txn", txn, READ_TIMEOUT).await
    }

    pub async fn compact(&self, revision: u64) -> Result<(), EtcdError> {
        self.call("/etcdserverpb.KV/Compact", Compact { revision }, PATIENCE).await
    }

    /// Returns the member too, for [`Client::failure`].
    pub async fn watch(&self, watch: Watch) -> Result<(usize, Streaming<WatchReply>), EtcdError> {
        // The request stays open, as its end would mean that no more watches are wanted.
        let request = needing_leader(stream::iter([watch]).chain(stream::pending()));
        let path = PathAndQuery::from_static("/etcdserverpb.Watch/Watch");
        let open = async |mut grpc: Grpc<Channel>| grpc.streaming(request, path, ProstCodec::default()).await;
        self.ask(READ_TIMEOUT, open).await.map(|(member, reply)| (member, reply.into_inner()))
    }

    pub fn failure(&self, member: usize, status: &Status) -> EtcdError {
        let cause = status.source().map_or_else(|| status.message().into(), root_cause);
        let message = format!("etcd at {}: {cause}", self.members[member].0);
        match status.code() {
            Code::OutOfRange if cause.contains("compacted") => EtcdError::Compacted,
            // etcd's own words, which clients of Kubernetes know.
            Code::InvalidArgument | Code::ResourceExhausted => EtcdError::Refused(cause),
            Code::PermissionDenied | Code::Unauthenticated | Code::Unimplemented => EtcdError::Refused(message),
            _ => {
                let next = (member + 1) % self.members.len();
                let _ = self.current.compare_exchange(member, next, Ordering::Relaxed, Ordering::Relaxed);
                EtcdError::Unreachable(message)
            }
        }
    }

    async fn repeat<Q: Message + Clone + 'static, A: Message + Default + 'static>(
        &self,
        path: &'static str,
        question: Q,
        limit: Duration,
    ) -> Result<A, EtcdError> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.call(path, question.clone(), limit).await {
                Err(EtcdError::Unreachable(_)) if Instant::now() < deadline => sleep(RETRY_PAUSE).await,
                outcome => return outcome,
            }
        }
    }

    async fn call<Q: Message + 'static, A: Message + Default + 'static>(
        &self,
        path: &'static str,
        question: Q,
        limit: Duration,
    ) -> Result<A, EtcdError> {
        let (request, path) = (needing_leader(question), PathAndQuery::from_static(path));
        let call = async |mut grpc: Grpc<Channel>| grpc.unary(request, path, ProstCodec::default()).await;
        Ok(self.ask(limit, call).await?.1.into_inner())
    }

    async fn ask<T, F: Future<Output = Result<T, Status>>>(
        &self,
        limit: Duration,
        call: impl FnOnce(Grpc<Channel>) -> F,
    ) -> Result<(usize, T), EtcdError> {
        let member = self.current.load(Ordering::Relaxed);
        let mut grpc = Grpc::new(self.members[member].1.clone()).max_decoding_message_size(usize::MAX);
        let exchange = async {
            grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
            call(grpc).await
        };
        let late = |_| Err(Status::deadline_exceeded(format!("no answer in {limit:?}")));
        let outcome = timeout(limit, exchange).await.unwrap_or_else(late);
        outcome.map(|answer| (member, answer)).map_err(|status| self.failure(member, &status))
    }
}

/// A member that is cut off from its leader then fails the call, where it would otherwise stay silent.
fn needing_leader<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("hasleader", MetadataValue::from_static("true"));
    request
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
