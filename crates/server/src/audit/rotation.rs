//! Sets a full log aside under the name that kube-apiserver gives it, such as `audit-2026-01-05T10-30-00.000.log`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use towtank_model::{Duration, Timestamp, time};

#[derive(Clone, Copy, Debug)]
pub struct Rotation {
    pub largest_bytes: u64,
    pub most_backups: Option<usize>,
    pub longest_kept: Option<Duration>,
}

const TIME_FORMAT: &str = "%Y-%m-%dT%H-%M-%S%.3f";

impl Rotation {
    pub(super) fn set_aside(&self, log: &Path, now: Timestamp) -> io::Result<()> {
        // Later than every other, so that none is overwritten and the names keep their order.
        let after_newest = backups(log)?.last().map(|(newest, _)| time::after(*newest, Duration::from_millis(1)));
        let (prefix, suffix) = affixes(log);
        let time = after_newest.map_or(now, |earliest| earliest.max(now)).strftime(TIME_FORMAT);
        match fs::rename(log, log.with_file_name(format!("{prefix}{time}{suffix}"))) {
            // Someone else has moved it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            outcome => outcome?,
        }
        self.prune(log, now);
        Ok(())
    }

    /// A failure here loses no event, so it is only logged.
    pub(super) fn prune(&self, log: &Path, now: Timestamp) {
        let is_unwanted = |newer: usize, time: Timestamp| {
            self.most_backups.is_some_and(|most| newer >= most)
                || self.longest_kept.is_some_and(|longest| now.duration_since(time) > longest)
        };
        let outcome = backups(log).and_then(|backups| {
            let mut unwanted = backups.iter().rev().enumerate().filter(|(newer, (time, _))| is_unwanted(*newer, *time));
            unwanted.try_for_each(|(_, (_, path))| fs::remove_file(path))
        });
        if let Err(error) = outcome {
            tracing::warn!(logger = "audit", "cannot remove old copies of {}: {error}", log.display());
        }
    }
}

/// What stands before and after the time in a backup's name.
fn affixes(log: &Path) -> (String, String) {
    let suffix = log.extension().map(|extension| format!(".{}", extension.display()));
    (format!("{}-", log.file_stem().unwrap_or_default().display()), suffix.unwrap_or_default())
}

/// The oldest first.
fn backups(log: &Path) -> io::Result<Vec<(Timestamp, PathBuf)>> {
    let (prefix, suffix) = affixes(log);
    let time_of = |path: &Path| {
        let text = path.file_name()?.to_str()?.strip_prefix(&prefix)?.strip_suffix(&suffix)?;
        let (date, clock) = text.split_once('T')?;
        time::parse(&format!("{date}T{}Z", clock.replace('-', ":")))
    };
    let mut found = Vec::new();
    for entry in fs::read_dir(log.with_file_name("."))? {
        let path = entry?.path();
        found.extend(time_of(&path).map(|time| (time, path)));
    }
    found.sort();
    Ok(found)
}
