//! Tells whether two machines play the same runs, wherever each keeps the files.

use serde::{Deserialize, Serialize};
use towtank_model::Seed;

use super::Scenario;
use crate::document::Source;
use crate::{Import, Problem};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// These two as the caller chose them.
    pub variant: Option<String>,
    pub seed: Option<u64>,
    pub runs: usize,
    /// A digest of what the scenario says, without its comments and its layout.
    pub file: String,
    /// A digest of what the files that it names hold.
    pub named_files: String,
}

impl Scenario {
    pub(crate) fn identity(&self) -> Result<Identity, Problem> {
        // A lone variant's files have not been read yet.
        self.variant(0)?;
        let mut digests: Vec<u64> = self.files.lock().0.values().map(Import::fingerprint).collect();
        for path in self.file.named_files() {
            digests.push(Seed(0).with(&Source::read(&path)?.text).0);
        }
        digests.sort_unstable();
        // The names keep the order of the variants and of the sweep, which a map forgets.
        let file = self.names().fold(Seed(0).with(&self.file.value.to_string()), Seed::with);
        let named_files = digests.into_iter().fold(Seed(0), Seed::with_number);
        let [file, named_files] = [file, named_files].map(|digest| format!("{:016x}", digest.0));
        let (variant, seed) = (self.only.clone(), self.seed.map(|seed| seed.0));
        Ok(Identity { variant, seed, runs: self.runs(), file, named_files })
    }
}
