//! Loads what people have: manifests, which go through the API's whole pipeline, and exports, which are put back as
//! they were.

mod echo;
mod entry;
mod files;
mod gaps;
mod legacy;
mod load;
mod logs;
mod order;
mod questions;
mod recording;
mod resolve;
mod snapshot;
mod stand_ins;
mod summary;

use std::path::PathBuf;

pub use echo::Echo;
use entry::Entry;
pub(crate) use questions::Rescheduled;
pub use recording::{Recording, Replay};
pub use snapshot::{SNAPSHOT_LISTS, Snapshot, SnapshotList};
pub use summary::Summary;
use towtank_api::Api;
use towtank_model::{Seed, Timestamp, Value, time};

use crate::Problem;
use crate::document::Document;
use crate::writing::seed_from_clock;

/// Objects that have been read, and are not yet in a cluster.
#[derive(Clone, Default)]
pub struct Import {
    entries: Vec<Entry>,
    /// Those of kube-scheduler-simulator's snapshots.
    scheduler_configs: Vec<Entry>,
    summary: Summary,
    /// Only where Nodes come and go, so that any other import holds just what its files do.
    pub(crate) wants_stand_ins: bool,
}

/// Reads files, folders and, for `-`, standard input. Like loading, it needs a stack of
/// [`STACK_BYTES`](towtank_model::STACK_BYTES).
pub fn read(paths: &[PathBuf]) -> Result<Import, Problem> {
    let mut import = Import::default();
    paths.iter().try_for_each(|path| import.read_path(path))?;
    Ok(import)
}

impl Import {
    /// Adds what a cluster has listed at `origin`, each with its `apiVersion` and `kind`.
    pub fn add_objects(&mut self, origin: &str, objects: &[Value]) {
        let document = Document::without_text(origin);
        self.entries.extend(objects.iter().map(|tree| Entry::new(document.clone(), tree.clone())));
    }

    /// Stops at the first manifest that is refused, and leaves in the cluster what was loaded before it.
    pub async fn load(self, api: &Api) -> Result<Summary, Problem> {
        self.load_seeded(api, seed_from_clock(api), "default").await
    }

    /// The same for the same objects, wherever they were read from.
    pub fn fingerprint(&self) -> u64 {
        self.trees().fold(Seed(0), |sum, tree| sum.with(&tree.to_string())).0
    }

    pub(crate) fn trees(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().map(|entry| &entry.tree)
    }

    pub(crate) fn trees_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.entries.iter_mut().map(|entry| &mut entry.tree)
    }

    /// The latest moment at which the exports say that something happened.
    pub(crate) fn newest_time(&self) -> Option<Timestamp> {
        self.entries.iter().filter(|entry| entry.is_export()).filter_map(|entry| newest_time(&entry.tree)).max()
    }
}

/// Only fields that tell of the past count: a deletion's deadline or a certificate's end lies ahead.
fn newest_time(tree: &Value) -> Option<Timestamp> {
    let (metadata, status) = (&tree["metadata"], &tree["status"]);
    let own =
        [&metadata["creationTimestamp"], &status["startTime"], &tree["lastTimestamp"], &tree["spec"]["renewTime"]];
    let written = metadata["managedFields"].items().iter().map(|manager| &manager["time"]);
    let observed = (status["conditions"].items().iter()).flat_map(|condition| {
        ["lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime"].map(|field| &condition[field])
    });
    own.into_iter().chain(written).chain(observed).filter_map(|time| time::parse(time.as_str()?)).max()
}
