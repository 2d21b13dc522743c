//! The claims that a Pod has to mount before it starts.

use towtank_model::views::Pod;
use towtank_model::volumes::claims_of;
use towtank_model::{Key, Object};

pub fn of(pod: Pod<'_>) -> impl Iterator<Item = Key> {
    claims_of(pod).filter(|claim| !claim.is_ephemeral).map(|claim| claim.key)
}

pub fn is_bound(claim: &Object) -> bool {
    claim.tree()["status"]["phase"] == "Bound"
}
