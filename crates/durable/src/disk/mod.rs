//! A cluster in a folder. One thread owns the database, and commits reach it by message.

mod database;
mod folder;
#[cfg(test)]
mod interleavings;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use towtank_model::{Object, STACK_BYTES};
use towtank_store::{CommitError, HistoryLimit, Store, Transaction};

use database::{Database, Opener};
use writer::{Order, Unsaved};

/// Further commits wait with their requests.
const MOST_QUEUED: usize = 1_024;

/// How long a write stays in memory alone under [`Fsync::Later`].
const SAVE_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fsync {
    BeforeAnswering,
    /// Within a second, and at [`Disk::close`].
    Later,
}

#[derive(Debug, thiserror::Error)]
#[error("the data folder {} {cause}", folder.display())]
pub struct DiskError {
    folder: PathBuf,
    cause: String,
}

/// Until [`Disk::begin`], commits stay in memory. So a start that fails changes nothing, and a large load takes one fsync.
pub struct Disk {
    folder: PathBuf,
    shared: Arc<Shared>,
    orders: mpsc::Sender<Order>,
    notes: Mutex<BTreeMap<String, String>>,
    waits_for_fsync: AtomicBool,
}

struct Shared {
    store: Arc<Store>,
    /// Held around a commit in memory, so that a save takes whole transactions.
    unsaved: Mutex<Unsaved>,
}

impl Disk {
    /// Makes the folder if there is none.
    pub async fn open(folder: &Path) -> Result<Disk, DiskError> {
        let opener = folder::opener(folder).map_err(|cause| DiskError { folder: folder.into(), cause })?;
        Disk::open_with(folder, opener).await
    }

    async fn open_with(folder: &Path, opener: Opener) -> Result<Disk, DiskError> {
        let failure = |cause| DiskError { folder: folder.into(), cause };
        let store = Arc::new(Store::new(HistoryLimit::default()));
        let shared = Arc::new(Shared { store, unsaved: Mutex::default() });
        let ((orders, inbox), (answer, answered)) = (mpsc::channel(MOST_QUEUED), oneshot::channel());
        let for_writer = shared.clone();
        let write = move || match Database::open(opener) {
            Ok((database, contents, notes)) => {
                for_writer.store.load(contents);
                drop(answer.send(Ok(notes)));
                writer::run(database, &for_writer, inbox);
            }
            Err(cause) => drop(answer.send(Err(cause))),
        };
        let thread = std::thread::Builder::new().name("disk".into()).stack_size(STACK_BYTES);
        thread.spawn(write).map_err(|error| failure(format!("cannot get a thread: {error}")))?;
        let notes = answered.await.unwrap_or_else(|_| Err("cannot be read".into())).map_err(failure)?;
        Ok(Disk { folder: folder.into(), shared, orders, notes: Mutex::new(notes), waits_for_fsync: false.into() })
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.shared.store
    }

    /// Saves what was written since the folder was opened. No commit may be under way.
    pub async fn begin(self: &Arc<Self>, fsync: Fsync) -> Result<(), DiskError> {
        if fsync == Fsync::BeforeAnswering {
            self.order(Order::Save).await?;
            self.waits_for_fsync.store(true, Ordering::SeqCst);
        } else {
            let disk = Arc::downgrade(self);
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(SAVE_DELAY).await;
                    let Some(disk) = disk.upgrade() else { break };
                    // The writer logs a failure, and keeps what is unsaved for the next try.
                    drop(disk.order(Order::Save).await);
                }
            });
        }
        Ok(())
    }

    pub async fn commit(&self, transaction: Transaction) -> Result<Vec<Object>, CommitError> {
        if !self.waits_for_fsync.load(Ordering::SeqCst) {
            return self.shared.unsaved.lock().commit(&self.shared.store, transaction);
        }
        let outcome = self.order(|answer| Order::Commit(transaction, answer)).await;
        outcome.map_err(|error| CommitError::Unavailable(error.to_string()))?
    }

    pub fn note(&self, name: &str) -> Option<String> {
        self.notes.lock().get(name).cloned()
    }

    /// It is saved with the next commit, or by [`Disk::begin`].
    pub fn set_note(&self, name: &str, text: &str) {
        self.notes.lock().insert(name.into(), text.into());
        self.shared.unsaved.lock().notes.insert(name.into(), text.into());
    }

    /// Saves the rest and frees the folder. Later commits fail.
    pub async fn close(&self) -> Result<(), DiskError> {
        self.waits_for_fsync.store(true, Ordering::SeqCst);
        self.order(Order::Close).await
    }

    async fn order<T>(&self, order: impl FnOnce(writer::Answer<T>) -> Order) -> Result<T, DiskError> {
        let (answer, answered) = oneshot::channel();
        // If the writer has gone, the answer's sender is dropped with the order.
        drop(self.orders.send(order(answer)).await);
        let outcome = answered.await.unwrap_or_else(|_| Err("is closed".into()));
        outcome.map_err(|cause| DiskError { folder: self.folder.clone(), cause })
    }
}
