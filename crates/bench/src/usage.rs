//! The CPU time and memory of a server's processes, from /proc.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::param::{clock_ticks_per_second, page_size};
use towtank_suites::{PATIENCE, memory_bytes};

/// Processes are quiet when they use less than a tenth of a core for this long.
const QUIET_WINDOW: Duration = Duration::from_millis(250);

pub struct Processes(BTreeSet<u32>);

impl Processes {
    pub fn new(ids: Vec<u32>) -> Self {
        Self(ids.into_iter().collect())
    }

    /// User and system time since they started.
    pub fn cpu(&self) -> Result<Duration> {
        // Each count is a lower bound. The threads' is exact until one ends; the process's forgets none, but is coarse.
        self.0.iter().map(|&id| Ok(cpu_of_process(id)?.max(cpu_of_live_threads(id)?))).sum()
    }

    /// Sleeps for `seconds`, and returns what they used meanwhile.
    pub fn cpu_each_second(&self, seconds: NonZeroU32) -> Result<Duration> {
        let before = self.cpu()?;
        std::thread::sleep(Duration::from_secs(seconds.get().into()));
        Ok(self.cpu()?.saturating_sub(before) / seconds.get())
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        self.0.iter().map(|id| Ok(number(&read(&format!("/proc/{id}/statm"))?, 1)? * page_size() as u64)).sum()
    }

    /// The sum of each one's highest resident memory.
    pub fn peak_bytes(&self) -> Result<u64> {
        self.0.iter().map(|id| memory_bytes(*id, "VmHWM")).sum()
    }

    /// What they use from the quiet before `work` to the quiet after it, so that work which is put off counts too.
    pub async fn cpu_for<T>(&self, work: impl Future<Output = Result<T>>) -> Result<(Duration, T)> {
        let before = self.settle()?;
        let outcome = work.await?;
        Ok((self.settle()?.saturating_sub(before), outcome))
    }

    /// Waits until they are quiet, and returns their [`cpu`](Self::cpu) from when the quiet began.
    pub fn settle(&self) -> Result<Duration> {
        for _ in 0..PATIENCE.div_duration_f64(QUIET_WINDOW) as u32 {
            let before = self.cpu()?;
            std::thread::sleep(QUIET_WINDOW);
            if self.cpu()?.saturating_sub(before) < QUIET_WINDOW / 10 {
                return Ok(before);
            }
        }
        bail!("the server was still busy after {PATIENCE:?}")
    }
}

pub async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<(Duration, T)> {
    let start = Instant::now();
    let outcome = work.await?;
    Ok((start.elapsed(), outcome))
}

fn cpu_of_process(id: u32) -> Result<Duration> {
    let ticks = ticks_in(&read(&format!("/proc/{id}/stat"))?)?;
    Ok(Duration::from_millis(ticks * 1000 / clock_ticks_per_second()))
}

fn ticks_in(stat: &str) -> Result<u64> {
    // The program's name may hold spaces and brackets of its own.
    let (_, fields) = stat.rsplit_once(')').context("no program name")?;
    let (user, system) = (number(fields, 11)?, number(fields, 12)?);
    Ok(user + system)
}

fn cpu_of_live_threads(id: u32) -> Result<Duration> {
    let mut nanoseconds = 0;
    for thread in fs::read_dir(format!("/proc/{id}/task"))? {
        // A thread may end between the listing and the read.
        if let Ok(statistics) = fs::read_to_string(thread?.path().join("schedstat")) {
            nanoseconds += number(&statistics, 0)?;
        }
    }
    Ok(Duration::from_nanos(nanoseconds))
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("reading {path}"))
}

fn number(fields: &str, index: usize) -> Result<u64> {
    let number = fields.split_whitespace().nth(index).and_then(|field| field.parse().ok());
    number.with_context(|| format!("no number at field {index} of {fields:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_user_and_system_time_without_children() {
        assert_eq!(ticks_in("7 (a) b) S 1 7 7 0 -1 4194304 90 0 0 0 300 45 8000 9000 20 0").unwrap(), 345);
    }

    #[test]
    fn a_process_that_is_gone_is_an_error() {
        let gone = Processes::new(vec![u32::MAX]);
        assert!(gone.cpu().is_err() && gone.resident_bytes().is_err());
    }
}
