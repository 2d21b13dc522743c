//! The one writer of a replica's store: it loads what etcd holds, and then follows it.

use std::sync::Arc;

use tokio::sync::watch;
use towtank_store::{Contents, Store};

use super::EtcdError;
use super::client::{Client, RETRY_PAUSE};
use super::layout::Layout;
use super::wire::{Range, Watch, WatchFrom};

/// A new replica starts this many of etcd's revisions back, so that other replicas' watches can resume on it.
const REPLAYED_REVISIONS: u64 = 10_000;

const KEYS_A_PAGE: u64 = 2_000;

pub(super) struct Follower {
    pub client: Arc<Client>,
    pub layout: Arc<Layout>,
    pub store: Arc<Store>,
    /// The store holds all up to this revision of etcd's.
    pub followed: watch::Sender<u64>,
}

impl Follower {
    /// Goes back from `newest` as far as compaction allows, give or take a half.
    pub async fn load_with_history(&self, newest: u64) -> Result<(), EtcdError> {
        let mut revisions_back = REPLAYED_REVISIONS;
        loop {
            match self.load_at(newest.saturating_sub(revisions_back).max(1)).await {
                Err(EtcdError::Compacted) if revisions_back > 0 => revisions_back /= 2,
                outcome => return outcome,
            }
        }
    }

    async fn load_at(&self, revision: u64) -> Result<(), EtcdError> {
        let mut range = Range { revision, limit: KEYS_A_PAGE, ..Range::under(&self.layout.cluster) };
        let mut contents = Contents::default();
        loop {
            let page = self.client.range(range.clone()).await?;
            page.pairs.iter().try_for_each(|pair| self.layout.add(pair, &mut contents)).map_err(EtcdError::Damaged)?;
            let Some(last) = page.pairs.last().filter(|_| page.more) else { break };
            range.key = format!("{}\0", last.key);
        }
        self.store.load(contents);
        self.followed.send_replace(revision);
        Ok(())
    }

    /// Ends only when etcd holds what cannot be followed.
    pub async fn run(self) -> EtcdError {
        let mut complaint = None;
        loop {
            let before = *self.followed.borrow();
            let error = match self.follow().await {
                Err(EtcdError::Compacted) => self.reload().await.err(),
                ended => ended.err(),
            };
            match error {
                Some(damage @ EtcdError::Damaged(_)) => return damage,
                Some(error) if complaint.replace(before) != Some(before) => {
                    tracing::warn!(logger = "storage", "{error}; trying again");
                }
                _ => {}
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    async fn reload(&self) -> Result<(), EtcdError> {
        let head = self.client.range(Range::of(self.layout.head.clone()).without_values()).await?;
        self.load_at(head.header.revision).await
    }

    async fn follow(&self) -> Result<(), EtcdError> {
        let Range { key, range_end, .. } = Range::under(&self.layout.cluster);
        // A compaction at a revision drops that revision's deletions, yet lets a watch start there. Starting one
        // earlier gets the refusal that is due.
        let start_revision = *self.followed.borrow();
        let (member, mut replies) =
            self.client.watch(Watch { create: WatchFrom { key, range_end, start_revision } }).await?;
        while let Some(reply) = replies.message().await.map_err(|status| self.client.failure(member, &status))? {
            if reply.compact_revision > 0 {
                return Err(EtcdError::Compacted);
            }
            if reply.canceled {
                return Err(self.client.failure(member, &tonic::Status::unavailable(reply.cancel_reason)));
            }
            // etcd never splits a revision over two replies.
            for events in reply.events.chunk_by(|one, next| one.pair.mod_revision == next.pair.mod_revision) {
                let revision = events[0].pair.mod_revision;
                if revision > start_revision {
                    self.store.publish(self.layout.record(events, &self.store).map_err(EtcdError::Damaged)?);
                    self.followed.send_replace(revision);
                }
            }
        }
        Ok(())
    }
}
