//! A cluster in etcd, which several replicas serve. etcd decides each commit, and every replica hears of it by a watch.

mod client;
mod follower;
mod layout;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use towtank_model::Object;
use towtank_store::{CommitError, HistoryLimit, Store, Transaction};

use crate::format;
use client::{Client, PATIENCE};
use follower::Follower;
use layout::{Layout, PLACES};
use wire::{Compare, Range, Step, Txn};

/// Further barriers wait with their requests.
const MOST_QUEUED: usize = 1_024;

#[derive(Clone, Debug)]
pub struct EtcdOptions {
    pub servers: Vec<String>,
    pub prefix: String,
    pub authority_pem: Option<String>,
    /// A client certificate and its key.
    pub identity_pem: Option<(String, String)>,
    /// Zero leaves compaction to others.
    pub compaction_interval: Duration,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum EtcdError {
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Refused(String),
    #[error("etcd has compacted the revision that was being read")]
    Compacted,
    #[error("etcd's data cannot be used: {0}")]
    Damaged(String),
}

impl From<EtcdError> for CommitError {
    fn from(error: EtcdError) -> CommitError {
        CommitError::Unavailable(error.to_string())
    }
}

/// One replica's time as the leader. A commit made in a term fails once a later term has begun.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term(u64);

/// Gets the revision of the last commit.
type Barrier = oneshot::Sender<Result<u64, EtcdError>>;

pub struct Etcd {
    client: Arc<Client>,
    layout: Arc<Layout>,
    store: Arc<Store>,
    followed: watch::Receiver<u64>,
    barriers: mpsc::Sender<Barrier>,
    tasks: Mutex<JoinSet<EtcdError>>,
}

impl Etcd {
    pub async fn connect(options: &EtcdOptions) -> Result<Etcd, EtcdError> {
        let (client, layout) = (Arc::new(Client::new(options)?), Arc::new(Layout::new(&options.prefix)));
        let prefix = &options.prefix;
        let sign = client.range(Range::of(layout.sign_of_kubernetes()).without_values()).await?;
        if !sign.pairs.is_empty() {
            return Err(EtcdError::Refused(format!(
                "{prefix} in etcd holds a kube-apiserver's cluster, which towtank cannot read: give another --etcd-prefix"
            )));
        }
        let store = Arc::new(Store::new(HistoryLimit::default()));
        let ((sender, followed), (barriers, inbox)) = (watch::channel(0), mpsc::channel(MOST_QUEUED));
        let follower =
            Follower { client: client.clone(), layout: layout.clone(), store: store.clone(), followed: sender };
        let mut etcd = Etcd { client, layout, store, followed, barriers, tasks: Mutex::default() };
        format::check_version(&etcd.add_note(format::VERSION_NOTE, &format::version()).await?)
            .map_err(|cause| EtcdError::Refused(format!("{prefix} in etcd {cause}")))?;

        // On a thread of the runtime's, whose stack has room for any object.
        let load = async move { follower.load_with_history(sign.header.revision).await.map(|()| follower) };
        let follower = tokio::spawn(load).await.map_err(|panic| EtcdError::Damaged(panic.to_string()))??;
        let tasks = etcd.tasks.get_mut();
        tasks.spawn(follower.run());
        tasks.spawn(answer_barriers(etcd.client.clone(), etcd.layout.clone(), etcd.followed.clone(), inbox));
        if !options.compaction_interval.is_zero() {
            tasks.spawn(compact(etcd.client.clone(), etcd.followed.clone(), options.compaction_interval));
        }
        tokio::select! {
            biased;
            failure = etcd.failure() => Err(failure),
            caught_up = etcd.barrier() => caught_up,
        }?;
        Ok(etcd)
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }

    /// Ends when this replica can no longer follow etcd.
    pub async fn failure(&self) -> EtcdError {
        match self.tasks.lock().await.join_next().await {
            Some(Ok(failure)) => failure,
            _ => EtcdError::Unreachable("towtank has stopped following etcd; its log says why".into()),
        }
    }

    /// Ends once the store holds every commit that any replica acknowledged before the call.
    pub async fn barrier(&self) -> Result<(), EtcdError> {
        let (answer, answered) = oneshot::channel();
        drop(self.barriers.send(answer).await);
        self.catch_up(answered.await.map_err(|_| fell_behind())??).await
    }

    pub async fn commit(&self, transaction: Transaction, term: Option<Term>) -> Result<Vec<Object>, CommitError> {
        if transaction.operations.len() as u64 >= PLACES {
            return Err(CommitError::Unavailable(format!("a commit to etcd changes fewer than {PLACES} objects")));
        }
        let mut txn = self.layout.txn(&transaction);
        txn.compare.extend(term.map(|Term(began)| Compare::last_changed(self.layout.term.clone(), began)));
        let revision_of = |key: &String| Step::range(Range::of(key.clone()).without_values());
        txn.failure = vec![revision_of(&self.layout.head), revision_of(&self.layout.term)];
        loop {
            let reply = self.client.txn(txn.clone()).await?;
            if reply.succeeded {
                self.catch_up(reply.header.revision).await?;
                let placed = transaction.operations.into_iter().zip(reply.header.revision * PLACES..);
                return Ok(placed.map(|(operation, revision)| operation.at(revision).object().clone()).collect());
            }
            let mut revisions = reply.replies.iter().flat_map(|reply| &reply.range).map(|range| range.mod_revision());
            let (head, present_term) = (revisions.next().unwrap_or(0), revisions.next().map(Term));
            if term.is_some() && term != present_term {
                return Err(CommitError::Unavailable("another replica now runs the components".into()));
            }
            // The store then tells which condition failed, unless what stood in the way has gone again.
            self.catch_up(head).await?;
            self.store.check(&transaction)?;
            if self.store.revision() <= layout::end_of(head) {
                return Err(EtcdError::Damaged("it differs from what this replica has followed".into()).into());
            }
        }
    }

    /// Ends any earlier term, on condition that `lease` is still the latest revision of its object.
    pub async fn begin_term(&self, lease: &Object) -> Result<Option<Term>, EtcdError> {
        let success = vec![Step::put(self.layout.term.clone(), "")];
        let txn = Txn { compare: vec![self.layout.is_latest(lease)], success, failure: Vec::new() };
        let reply = self.client.repeatable_txn(txn).await?;
        self.barrier().await?;
        Ok(reply.succeeded.then_some(Term(reply.header.revision)))
    }

    pub async fn note(&self, name: &str) -> Result<Option<String>, EtcdError> {
        let reply = self.client.range(Range::of(self.layout.note(name))).await?;
        Ok(reply.pairs.first().map(|pair| String::from_utf8_lossy(&pair.value).into()))
    }

    /// The first text that any replica gave is kept, and returned.
    pub async fn add_note(&self, name: &str, text: &str) -> Result<String, EtcdError> {
        let key = self.layout.note(name);
        let (compare, success) = (vec![Compare::last_changed(key.clone(), 0)], vec![Step::put(key, text.to_owned())]);
        self.client.repeatable_txn(Txn { compare, success, failure: Vec::new() }).await?;
        Ok(self.note(name).await?.unwrap_or_else(|| text.into()))
    }

    async fn catch_up(&self, revision: u64) -> Result<(), EtcdError> {
        let mut followed = self.followed.clone();
        let reached = timeout(PATIENCE, followed.wait_for(|followed| *followed >= revision)).await;
        reached.ok().and_then(Result::ok).map(drop).ok_or_else(fell_behind)
    }
}

fn fell_behind() -> EtcdError {
    EtcdError::Unreachable("this replica has not heard of etcd's latest changes".into())
}

/// Barriers that wait together share one read, which is sent after the last of them came.
async fn answer_barriers(
    client: Arc<Client>,
    layout: Arc<Layout>,
    followed: watch::Receiver<u64>,
    mut inbox: mpsc::Receiver<Barrier>,
) -> EtcdError {
    let mut waiting = Vec::new();
    while inbox.recv_many(&mut waiting, MOST_QUEUED).await > 0 {
        let known = *followed.borrow();
        let head = client.range(Range::of(layout.head.clone()).without_values()).await;
        if head.as_ref().is_ok_and(|head| head.header.revision < known) {
            return EtcdError::Damaged("its revision has gone back, as after a restore. Start towtank again".into());
        }
        let revision = head.map(|head| head.mod_revision());
        waiting.drain(..).for_each(|barrier| drop(barrier.send(revision.clone())));
    }
    fell_behind()
}

/// As kube-apiserver does: up to where etcd stood one interval ago.
async fn compact(client: Arc<Client>, followed: watch::Receiver<u64>, interval: Duration) -> EtcdError {
    loop {
        let revision = *followed.borrow();
        sleep(interval).await;
        match client.compact(revision).await {
            Ok(()) | Err(EtcdError::Compacted) => {}
            Err(error) => tracing::warn!(logger = "storage", "cannot compact: {error}"),
        }
    }
}
