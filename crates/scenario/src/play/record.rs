//! What a run keeps: the journal, what the report needs, and the dump.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use towtank_model::{Object, Timestamp};
use towtank_store::{Change, Mirror};

use super::Progress;
use super::demand::Endings;
use crate::report::Observer;
use crate::{Problem, Snapshot};

pub struct Recorder<'a> {
    pub observer: Observer,
    pub endings: Endings,
    pub progress: Progress<'a>,
    journal: Option<Journal<'a>>,
}

struct Journal<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    /// The first failure, held until the simulation pauses and it can be returned.
    outcome: io::Result<()>,
}

#[derive(Serialize)]
struct Line<'a> {
    time: Timestamp,
    r#type: &'static str,
    object: &'a Object,
}

impl<'a> Recorder<'a> {
    pub fn new(journal: Option<&'a Path>, progress: Progress<'a>, observer: Observer) -> Result<Recorder<'a>, Problem> {
        let open = |path| Ok(Journal { path, file: create(path).map_err(unwritable(path))?, outcome: Ok(()) });
        Ok(Recorder { observer, endings: Endings::default(), progress, journal: journal.map(open).transpose()? })
    }

    pub fn notice(&mut self, time: Timestamp, change: &Change) {
        self.progress.reach(time);
        self.observer.notice(time, change);
        self.endings.notice(change);
        if let Some(Journal { file, outcome: outcome @ Ok(()), .. }) = &mut self.journal {
            let line = Line { time, r#type: change.event_type(), object: change.object() };
            *outcome = serde_json::to_writer(&mut *file, &line).map_err(io::Error::from).and_then(|()| writeln!(file));
        }
    }

    pub fn flush(&mut self) -> Result<(), Problem> {
        let Some(Journal { path, file, outcome }) = &mut self.journal else { return Ok(()) };
        std::mem::replace(outcome, Ok(())).and_then(|()| file.flush()).map_err(unwritable(path))
    }
}

/// One object a line, so that `grep` and `diff` work on it.
pub fn dump(cluster: &Mirror, path: &Path) -> Result<(), Problem> {
    let write = || -> io::Result<()> {
        let mut file = create(path)?;
        write!(file, r#"{{"apiVersion":"v1","kind":"List","metadata":{{}},"items":["#)?;
        for (index, object) in cluster.all().enumerate() {
            file.write_all(if index == 0 { b"\n" } else { b",\n" })?;
            serde_json::to_writer(&mut file, object)?;
        }
        writeln!(file, "\n]}}")?;
        file.flush()
    };
    write().map_err(unwritable(path))
}

pub fn snapshot(snapshot: &Snapshot, path: &Path) -> Result<(), Problem> {
    let write = |mut file: BufWriter<File>| {
        serde_json::to_writer(&mut file, snapshot)?;
        writeln!(file).and_then(|()| file.flush())
    };
    create(path).and_then(write).map_err(unwritable(path))
}

fn create(path: &Path) -> io::Result<BufWriter<File>> {
    File::create(path).map(|file| BufWriter::with_capacity(1 << 16, file))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Problem {
    move |error| Problem::new(format!("cannot write {}: {error}", path.display()))
}
