//! The log backend: a file or standard output, which holds whole lines only.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use towtank_api::Pending;
use towtank_api::audit::{Counts, Event, NotStored, Sink};
use towtank_model::Timestamp;

use super::backend::{Closing, Destination};
use super::{AuditError, Rotation};

const STANDARD_OUTPUT: &str = "-";

pub struct Log {
    path: PathBuf,
    /// `None` between a rotation and the next line.
    file: Option<File>,
    rotation: Option<Rotation>,
}

impl Log {
    /// Appends to the file, or to standard output for `-`. Only a regular file is rotated.
    pub fn open(path: &Path, rotation: Rotation) -> Result<Log, AuditError> {
        let mut log = Log::without_rotation(path)?;
        if !log.is_standard_output() && path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            rotation.prune(path, Timestamp::now());
            log.rotation = Some(rotation);
        }
        Ok(log)
    }

    fn without_rotation(path: &Path) -> Result<Log, AuditError> {
        let mut log = Log { path: path.into(), file: None, rotation: None };
        log.file().map(drop).map_err(|cause| log.error(cause))?;
        Ok(log)
    }

    fn is_standard_output(&self) -> bool {
        self.path == Path::new(STANDARD_OUTPUT)
    }

    fn error(&self, cause: io::Error) -> AuditError {
        AuditError::Log { path: self.path.clone(), cause }
    }

    fn file(&mut self) -> io::Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None if self.is_standard_output() => io::stdout().as_fd().try_clone_to_owned()?.into(),
            None => {
                self.path.parent().map(fs::create_dir_all).transpose()?;
                // Bodies can hold Secrets.
                File::options().append(true).create(true).mode(0o600).open(&self.path)?
            }
        };
        Ok(self.file.insert(file))
    }

    fn append(&mut self, event: &Event) -> io::Result<()> {
        let line = event.to_line();
        if let Some(rotation) = self.rotation {
            let size = self.file()?.metadata()?.len();
            if size > 0 && size.saturating_add(line.len() as u64) > rotation.largest_bytes {
                self.file = None;
                rotation.set_aside(&self.path, Timestamp::now())?;
            }
        }
        // A pipe takes a long line in pieces, and nothing else may be printed between them.
        let _turn = self.is_standard_output().then(|| io::stdout().lock());
        write_whole(self.file()?, &line)
    }
}

/// A disk that fills up takes part of a line, which is then taken back.
fn write_whole(file: &mut File, line: &[u8]) -> io::Result<()> {
    let mut written = 0;
    while written < line.len() {
        let error = match file.write(&line[written..]) {
            Ok(0) => io::ErrorKind::WriteZero.into(),
            Ok(count) => {
                written += count;
                continue;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => error,
        };
        if written > 0 && file.metadata()?.is_file() {
            let start = file.seek(SeekFrom::Current(-(written as i64)))?;
            file.set_len(start)?;
        }
        return Err(error);
    }
    Ok(())
}

impl Destination for Log {
    const NAME: &str = "log";

    fn lost(counts: &Counts) -> &AtomicU64 {
        &counts.lost_by_log
    }

    async fn deliver(&mut self, events: &[&Event], _closing: &mut Closing) -> Vec<Result<(), String>> {
        events.iter().map(|event| self.append(event).map_err(|cause| self.error(cause).to_string())).collect()
    }
}

/// The sink of a run in virtual time, where nothing may wait for another thread. It stops at its first failure.
pub struct ImmediateLog {
    log: Mutex<(Log, io::Result<()>)>,
    counts: Counts,
}

impl ImmediateLog {
    /// Replaces the file, so that one seed gives one log.
    pub fn create(path: &Path) -> Result<ImmediateLog, AuditError> {
        let mut log = Log::without_rotation(path)?;
        if !log.is_standard_output() && path.is_file() {
            log.file().and_then(|file| file.set_len(0)).map_err(|cause| log.error(cause))?;
        }
        Ok(ImmediateLog { log: Mutex::new((log, Ok(()))), counts: Counts::default() })
    }

    /// Whether the log is complete.
    pub fn finish(&self) -> Result<(), AuditError> {
        let (log, outcome) = &mut *self.log.lock();
        std::mem::replace(outcome, Ok(())).map_err(|cause| log.error(cause))
    }
}

impl Sink for ImmediateLog {
    fn record(&self, event: Event) -> Pending<'static, Result<(), NotStored>> {
        let (log, outcome) = &mut *self.log.lock();
        if outcome.is_ok() {
            *outcome = log.append(&event);
        }
        self.counts.events.fetch_add(1, Ordering::Relaxed);
        self.counts.lost_by_log.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
        Box::pin(std::future::ready(Ok(())))
    }

    fn counts(&self) -> &Counts {
        &self.counts
    }
}
