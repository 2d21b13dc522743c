//! Whether a volume will do for a claim, and which of several does best.

use towtank_model::selector::LabelSelector;
use towtank_model::views::storage::{Claim, Volume};
use towtank_model::{Map, Object};

/// Why the volume cannot serve the claim, in Kubernetes' words. A volume that is reserved for it may be of any class.
pub fn mismatch(volume: Volume, claim: Claim) -> Option<String> {
    let cause = if volume.meta().is_deleting() {
        return Some(format!("the volume is marked for deletion {:?}", volume.meta().name()));
    } else if volume.size() < claim.size() {
        "requested PV is too small"
    } else if volume.class() != claim.class() && volume.0["spec"]["claimRef"].is_null() {
        "storageClassName does not match"
    } else if volume.attributes_class() != claim.attributes_class() {
        "volumeAttributesClassName does not match"
    } else if volume.mode() != claim.mode() {
        "incompatible volumeMode"
    } else if !claim.access_modes().iter().all(|mode| volume.access_modes().contains(mode)) {
        "incompatible accessMode"
    } else {
        return None;
    };
    Some(cause.into())
}

/// Whether the volume is bound to this very claim, or reserved for its name.
pub fn is_meant_for(volume: Volume, claim: &Object) -> bool {
    volume.claim().as_ref() == Some(claim.key()) && ["", claim.uid()].contains(&volume.claim_uid())
}

/// Of those that fit, the one with the fewest access modes and then the smallest. `node` has a Node's labels.
pub fn best<'a>(free: impl Iterator<Item = &'a Object>, claim: Claim, node: Option<&Map>) -> Option<&'a Object> {
    let selector = LabelSelector::from_value(&claim.0["spec"]["selector"]).unwrap_or_default();
    let fits = |object: &&Object| {
        let volume: Volume = object.view();
        selector.matches(volume.meta().labels())
            && mismatch(volume, claim).is_none()
            && node.is_none_or(|labels| is_reachable(volume, labels))
    };
    free.filter(fits).min_by_key(|object| {
        let volume: Volume = object.view();
        (volume.access_modes().len(), volume.size())
    })
}

fn is_reachable(volume: Volume, node_labels: &Map) -> bool {
    let terms = volume.0["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"].items();
    let mut selectors = terms.iter().filter_map(LabelSelector::from_value);
    terms.is_empty() || selectors.any(|selector| !selector.is_empty() && selector.matches(node_labels))
}
