//! Where a cluster is kept, and the notes that are kept beside its objects.

use std::future::{pending, ready};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use towtank_api::{Effects, Pending};
use towtank_durable::{Disk, Etcd, EtcdOptions, Fsync, Term};
use towtank_model::{Object, Timestamp};
use towtank_store::{CommitError, HistoryLimit, Store, Transaction};

use crate::{Clock, ServerError};

#[derive(Clone, Debug, Default)]
pub enum Storage {
    #[default]
    Memory,
    Disk {
        folder: PathBuf,
        fsync: Fsync,
    },
    Etcd {
        options: EtcdOptions,
        /// How long the other replicas wait for one that ran the components and has gone silent.
        lease_duration: Duration,
    },
}

#[derive(Clone)]
pub(crate) enum Backend {
    Memory(Arc<Store>),
    Disk(Arc<Disk>, Fsync),
    Etcd(Arc<Etcd>, Duration),
}

impl Backend {
    pub async fn open(storage: Storage) -> Result<Backend, ServerError> {
        Ok(match storage {
            Storage::Memory => Backend::Memory(Arc::new(Store::new(HistoryLimit::default()))),
            Storage::Disk { folder, fsync } => Backend::Disk(Arc::new(Disk::open(&folder).await?), fsync),
            Storage::Etcd { options, lease_duration } => {
                Backend::Etcd(Arc::new(Etcd::connect(&options).await?), lease_duration)
            }
        })
    }

    pub fn is_durable(&self) -> bool {
        !matches!(self, Backend::Memory(_))
    }

    pub async fn note(&self, name: &str) -> Result<Option<String>, ServerError> {
        Ok(match self {
            Backend::Memory(_) => None,
            Backend::Disk(disk, _) => disk.note(name),
            Backend::Etcd(etcd, _) => etcd.note(name).await?,
        })
    }

    /// What the cluster's first start made, whichever process that was.
    pub async fn keep(
        &self,
        name: &str,
        make: impl FnOnce() -> Result<String, ServerError>,
    ) -> Result<String, ServerError> {
        if let Some(kept) = self.note(name).await? {
            return Ok(kept);
        }
        let made = make()?;
        match self {
            Backend::Memory(_) => {}
            Backend::Disk(disk, _) => disk.set_note(name, &made),
            Backend::Etcd(etcd, _) => return Ok(etcd.add_note(name, &made).await?),
        }
        Ok(made)
    }

    /// From here on, a commit is as durable as the storage promises.
    pub async fn begin(&self) -> Result<(), ServerError> {
        let Backend::Disk(disk, fsync) = self else { return Ok(()) };
        Ok(disk.begin(*fsync).await?)
    }

    /// Ends if what this process serves can no longer be trusted.
    pub async fn failure(&self) -> ServerError {
        let Backend::Etcd(etcd, _) = self else { return pending().await };
        etcd.failure().await.into()
    }

    pub async fn close(&self) -> Result<(), ServerError> {
        let Backend::Disk(disk, _) = self else { return Ok(()) };
        Ok(disk.close().await?)
    }
}

pub(crate) struct Stored {
    pub backend: Backend,
    pub clock: Clock,
    /// That of the components which write through it.
    pub term: Option<Term>,
}

impl Effects for Stored {
    fn store(&self) -> &Arc<Store> {
        match &self.backend {
            Backend::Memory(store) => store,
            Backend::Disk(disk, _) => disk.store(),
            Backend::Etcd(etcd, _) => etcd.store(),
        }
    }

    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        match &self.backend {
            Backend::Memory(store) => Box::pin(ready(store.commit(transaction))),
            Backend::Disk(disk, _) => Box::pin(disk.commit(transaction)),
            Backend::Etcd(etcd, _) => Box::pin(etcd.commit(transaction, self.term)),
        }
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        let Backend::Etcd(etcd, _) = &self.backend else { return Box::pin(ready(Ok(()))) };
        Box::pin(async { Ok(etcd.barrier().await?) })
    }
}
