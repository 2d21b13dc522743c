//! The thread that writes. Whatever arrives during one fsync shares the next.

use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::{mpsc, oneshot};
use towtank_model::{Key, Object, Str};
use towtank_store::{CommitError, Group, Record, Store, Transaction};

use super::database::{Database, Rows};
use super::{MOST_QUEUED, Shared};

/// The error completes a sentence that begins with the folder's name.
pub(super) type Answer<T> = oneshot::Sender<Result<T, String>>;

pub(super) enum Order {
    Commit(Transaction, Answer<Result<Vec<Object>, CommitError>>),
    Save(Answer<()>),
    Close(Answer<()>),
}

/// Where memory is ahead of the disk.
#[derive(Default)]
pub(super) struct Unsaved {
    keys: BTreeSet<Key>,
    claims: BTreeSet<Str>,
    pub notes: BTreeMap<String, String>,
}

impl Unsaved {
    pub fn commit(&mut self, store: &Store, transaction: Transaction) -> Result<Vec<Object>, CommitError> {
        self.claims.extend(transaction.new_claims().chain(transaction.ended_claims()).cloned());
        let objects = store.commit(transaction)?;
        self.keys.extend(objects.iter().map(|object| object.key().clone()));
        Ok(objects)
    }

    fn rows(&self, store: &Store) -> Rows {
        Rows {
            objects: self.keys.iter().map(|key| (key.clone(), store.get(key))).collect(),
            claims: self.claims.iter().map(|claim| (claim.clone(), store.is_claimed(claim))).collect(),
            notes: self.notes.clone(),
            revision: store.revision(),
        }
    }

    fn take_back(&mut self, mut earlier: Unsaved) {
        self.keys.append(&mut earlier.keys);
        self.claims.append(&mut earlier.claims);
        earlier.notes.append(&mut self.notes);
        self.notes = earlier.notes;
    }
}

pub(super) fn run(mut database: Database, shared: &Shared, mut inbox: mpsc::Receiver<Order>) {
    let (mut orders, mut closing) = (Vec::new(), None);
    let mut last_save = Ok(());
    while closing.is_none() && inbox.blocking_recv_many(&mut orders, MOST_QUEUED) > 0 {
        let mut group = Group::new(&shared.store);
        let (mut commits, mut saves) = (Vec::new(), Vec::new());
        for order in orders.drain(..) {
            match order {
                Order::Commit(transaction, answer) => commits.push((group.accept(transaction), answer)),
                Order::Save(answer) => saves.push(answer),
                Order::Close(answer) => closing = Some(answer),
            }
        }
        let saved = save(&mut database, shared, group.into_record());
        if let Some(cause) = saved.as_ref().err().filter(|_| saved != last_save) {
            tracing::error!(logger = "storage", "the data folder {cause}");
        }
        // A loser waits too, as it may have lost to a transaction of this group.
        commits.into_iter().for_each(|(outcome, answer)| drop(answer.send(saved.clone().map(|()| outcome))));
        saves.into_iter().for_each(|answer| drop(answer.send(saved.clone())));
        last_save = saved;
    }
    let closed = database.close();
    closing.into_iter().for_each(|answer| drop(answer.send(last_save.clone().and(closed.clone()))));
}

fn save(database: &mut Database, shared: &Shared, record: Record) -> Result<(), String> {
    let mut unsaved = shared.unsaved.lock();
    let (mut rows, taken) = (unsaved.rows(&shared.store), std::mem::take(&mut *unsaved));
    drop(unsaved);
    rows.objects.extend(record.changes.iter().map(|change| (change.key().clone(), change.after().cloned())));
    rows.claims.extend(record.claims.iter().cloned());
    rows.revision = rows.revision.max(record.revision);
    database.write(&rows).inspect_err(|_| shared.unsaved.lock().take_back(taken))?;
    shared.store.publish(record);
    Ok(())
}
