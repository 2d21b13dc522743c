//! The three stores: one contract for all, and what each must survive. See `docs/guarantees.md`.

mod churn;
mod client;
mod contract;
mod folder;
mod kills;
mod limits;
mod linearizable;
mod replicas;

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use tempfile::TempDir;
use towtank_suites::{Etcd, Towtank};

const NO_COMPONENTS: &str = "--components=none";

/// What outlives a towtank.
enum Store {
    Memory,
    Disk(TempDir),
    Etcd(Etcd),
}

impl Store {
    fn disk() -> Result<Store> {
        Ok(Store::Disk(TempDir::new()?))
    }

    fn etcd(members: usize) -> Result<Store> {
        Ok(Store::Etcd(Etcd::launch(members, &[])?))
    }

    fn start(&self, flags: &[&str]) -> Result<Towtank> {
        let own = match self {
            Store::Memory => None,
            Store::Disk(folder) => Some(format!("--data-dir={}", folder.path().display())),
            Store::Etcd(etcd) => Some(format!("--etcd-servers={}", etcd.urls())),
        };
        Towtank::start(&Vec::from_iter(own.as_deref().into_iter().chain(flags.iter().copied())))
    }

    /// As many as can serve it, up to two, all starting at the same moment.
    fn start_replicas(&self, flags: &[&str]) -> Result<Vec<Towtank>> {
        let count = if matches!(self, Store::Etcd(_)) { 2 } else { 1 };
        std::thread::scope(|scope| {
            let starting = Vec::from_iter((0..count).map(|_| scope.spawn(|| self.start(flags))));
            starting.into_iter().map(|replica| replica.join().expect("a start does not panic")).collect()
        })
    }
}

/// Not from a seed: these tests depend on real timing, which no seed would repeat.
fn random_below(bound: u64) -> u64 {
    RandomState::new().hash_one(()) % bound
}
