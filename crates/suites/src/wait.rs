//! Waiting on a condition.

use std::time::{Duration, Instant};

use anyhow::Result;

/// How long anything may take before it counts as stuck. Only a failure waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Repeats `attempt` until it succeeds, or returns its last error when `patience` runs out.
///
/// Pauses are a hundredth of the time spent so far: the benchmark can time a wait, and a long wait costs little.
pub fn wait_for<T>(what: &str, patience: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return Ok(value),
            Err(error) if start.elapsed() >= patience => {
                return Err(error.context(format!("waited {patience:?} for {what}")));
            }
            Err(_) => std::thread::sleep((start.elapsed() / 100).max(Duration::from_micros(200))),
        }
    }
}
