//! What the writes of imports, node groups and steps have in common.

use towtank_api::{Api, Patch, Target};
use towtank_model::{Seed, Value};

/// The field manager of everything that a file or a step writes.
pub const MANAGER: &str = "towtank";

/// For a live cluster, where UIDs need only differ from those of other runs.
pub fn seed_from_clock(api: &Api) -> Seed {
    Seed(api.now().as_nanosecond() as u64).with_number(api.store().revision())
}

/// A strategic merge patch, except for a custom kind, which has no merge keys.
pub fn merging(target: &Target, changes: Value) -> Patch {
    if target.served.custom.is_some() { Patch::Merge(changes) } else { Patch::Strategic(changes) }
}
