//! The tables, and what becomes of them when the disk fails. Errors complete a sentence that begins with the folder's name.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use towtank_model::{Key, Object, Revision, Str};
use towtank_store::Contents;

use crate::format;

const NOTES: TableDefinition<&str, &str> = TableDefinition::new("notes");
const OBJECTS: TableDefinition<&str, (Revision, &[u8])> = TableDefinition::new("objects");
const CLAIMS: TableDefinition<&str, ()> = TableDefinition::new("claims");
const REVISION: TableDefinition<(), Revision> = TableDefinition::new("revision");

/// Objects are read from memory, so only the trees' branches are worth caching.
const CACHE_BYTES: usize = 16 << 20;

pub(super) type Opener = Box<dyn Fn(&redb::Builder, IfMissing) -> Result<redb::Database, redb::Error> + Send>;

#[derive(PartialEq)]
pub(super) enum IfMissing {
    Fail,
    Create,
}

type Notes = BTreeMap<String, String>;

/// What one fsync covers.
#[derive(Default)]
pub(super) struct Rows {
    pub objects: BTreeMap<Key, Option<Object>>,
    pub claims: BTreeMap<Str, bool>,
    pub notes: Notes,
    pub revision: Revision,
}

pub(super) struct Database {
    opener: Opener,
    state: State,
    /// The last that is known to be durable.
    revision: Revision,
}

enum State {
    Open(redb::Database),
    /// It is not made yet, or the disk was full. The next write opens it.
    Closed,
    /// After a failed fsync the system's cache may show what the disk lacks, so nothing more is built on it.
    Broken(String),
}

pub(super) fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
    builder
}

/// Makes an empty database a cluster's.
pub(super) fn initialize(database: redb::Database) -> Result<(), redb::Error> {
    write(&database, &Rows { notes: [(format::VERSION_NOTE.into(), format::version())].into(), ..Rows::default() })?;
    Ok(database.close()?)
}

impl Database {
    pub fn open(opener: Opener) -> Result<(Database, Contents, Notes), String> {
        let database = match opener(&builder(), IfMissing::Fail) {
            // Making it takes a dozen fsyncs, which a start under envtest should not wait for.
            Err(redb::Error::Io(error)) if error.kind() == ErrorKind::NotFound => {
                return Ok((Database { opener, state: State::Closed, revision: 0 }, Contents::default(), Notes::new()));
            }
            opened => opened.map_err(unreadable)?,
        };
        let notes = read_notes(&database).map_err(unreadable)?;
        format::check_version(notes.get(format::VERSION_NOTE).map_or("unknown", String::as_str))?;
        let contents = read_contents(&database).map_err(unreadable)?;
        Ok((Database { opener, state: State::Open(database), revision: contents.revision }, contents, notes))
    }

    pub fn write(&mut self, rows: &Rows) -> Result<(), String> {
        if rows.objects.is_empty() && rows.claims.is_empty() && rows.notes.is_empty() {
            return Ok(());
        }
        let database = match std::mem::replace(&mut self.state, State::Closed) {
            State::Open(database) => Ok(database),
            State::Closed => self.reopen(),
            State::Broken(cause) => return Err(self.give_up(cause)),
        };
        match database.and_then(|database| write(&database, rows).map(|()| database)) {
            Ok(database) => {
                (self.state, self.revision) = (State::Open(database), rows.revision);
                Ok(())
            }
            Err(redb::Error::Io(error)) if is_full(&error) => Err(format!("is full: {error}")),
            Err(error) => Err(self
                .give_up(format!("cannot be written, and takes no more writes until towtank starts again: {error}"))),
        }
    }

    /// A database that was closed can tell damage from a write that a crash cut short.
    pub fn close(self) -> Result<(), String> {
        let State::Open(database) = self.state else { return Ok(()) };
        database.close().map_err(|error| format!("cannot be closed: {error}"))
    }

    fn give_up(&mut self, cause: String) -> String {
        self.state = State::Broken(cause.clone());
        cause
    }

    fn reopen(&self) -> Result<redb::Database, redb::Error> {
        let database = (self.opener)(&builder(), IfMissing::Create)?;
        if read_revision(&database)? != self.revision {
            return Err(std::io::Error::other("a write that was reported as failed has reached the disk").into());
        }
        Ok(database)
    }
}

fn is_full(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
}

fn unreadable(error: redb::Error) -> String {
    match error {
        redb::Error::Io(error) if !matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof) => {
            format!("cannot be opened: {error}")
        }
        error => format!("is damaged ({error}). Restore it from a copy, or delete it to start an empty cluster"),
    }
}

fn write(database: &redb::Database, rows: &Rows) -> Result<(), redb::Error> {
    let transaction = database.begin_write()?;
    {
        let mut objects = transaction.open_table(OBJECTS)?;
        for (key, object) in &rows.objects {
            let path = format::path_of(key);
            match object {
                Some(object) => objects.insert(&*path, (object.revision(), &*format::encode(object.tree())))?,
                None => objects.remove(&*path)?,
            };
        }
        let mut claims = transaction.open_table(CLAIMS)?;
        for (claim, is_held) in &rows.claims {
            match is_held {
                true => claims.insert(claim.as_str(), ())?,
                false => claims.remove(claim.as_str())?,
            };
        }
        let mut notes = transaction.open_table(NOTES)?;
        for (name, text) in &rows.notes {
            notes.insert(name.as_str(), text.as_str())?;
        }
        transaction.open_table(REVISION)?.insert((), rows.revision)?;
    }
    Ok(transaction.commit()?)
}

fn read_notes(database: &redb::Database) -> Result<Notes, redb::Error> {
    let notes = database.begin_read()?.open_table(NOTES)?;
    notes.iter()?.map(|row| Ok(row.map(|(name, text)| (name.value().into(), text.value().into()))?)).collect()
}

fn read_revision(database: &redb::Database) -> Result<Revision, redb::Error> {
    Ok(database.begin_read()?.open_table(REVISION)?.get(())?.map_or(0, |revision| revision.value()))
}

fn read_contents(database: &redb::Database) -> Result<Contents, redb::Error> {
    let transaction = database.begin_read()?;
    let mut contents = Contents { revision: read_revision(database)?, ..Contents::default() };
    for row in transaction.open_table(OBJECTS)?.iter()? {
        let (path, stored) = row?;
        let (path, (revision, json)) = (path.value(), stored.value());
        let object = format::key_at(path).and_then(|key| Ok(Object::new(key, revision, format::decode(path, json)?)));
        contents.objects.push(object.map_err(redb::Error::Corrupted)?);
    }
    for row in transaction.open_table(CLAIMS)?.iter()? {
        contents.claims.push(row?.0.value().into());
    }
    Ok(contents)
}
