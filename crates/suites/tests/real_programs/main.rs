//! The suites that need real programs. Run them with `tools/real-programs test`.

mod application;
mod audit;
mod custom_resources;
mod deletion;
mod drain;
mod editing;
mod facts;
mod helm;
mod launcher;
mod libraries;
mod reading;
mod rollouts;
mod scheduler;
mod schema;
mod shell;
mod storage;
mod stress;
mod why;
mod workload_rollouts;

/// A number that the environment can set, for a longer run by hand.
fn number_from(variable: &str, usual: u64) -> anyhow::Result<u64> {
    Ok(std::env::var(variable).map_or(Ok(usual), |given| given.parse())?)
}
