use towtank_model::Resource;
use towtank_model::views::storage::Claim;
use towtank_model::views::{BETA_REGION_LABEL, BETA_ZONE_LABEL, REGION_LABEL, ZONE_LABEL};
use towtank_store::Mirror;

use super::{brings_labels, find, find_class, find_volume, named_claims, touches_storage};
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::plugins::Impossible;
use crate::{NodeInfo, PodInfo};

/// Holds a Pod to the zones and regions with which its volumes are labelled.
pub struct VolumeZone;

/// Each label, and the one that a node may have in its place.
const LABELS: [[&str; 2]; 4] =
    [[BETA_ZONE_LABEL, ZONE_LABEL], [BETA_REGION_LABEL, REGION_LABEL], [ZONE_LABEL; 2], [REGION_LABEL; 2]];

/// A node's label must have one of the values.
struct Places<'a>(Vec<([&'static str; 2], Vec<&'a str>)>);

impl<'a> Places<'a> {
    fn of(pod: &PodInfo, cluster: &'a Mirror) -> Result<Places<'a>, String> {
        let mut places = Vec::new();
        for key in named_claims(pod) {
            let claim: Claim = find(&key, cluster)?.view();
            match (claim.volume_name(), claim.class()) {
                ("", "") => return Err("PersistentVolumeClaim had no pv name and storageClass name".into()),
                ("", class) if find_class(class, cluster)?.waits_for_consumer() => {}
                ("", _) => return Err("PersistentVolume had no name".into()),
                (volume, _) => {
                    let labels = find_volume(volume, cluster)?.meta().labels();
                    let read =
                        |keys: [&'static str; 2]| Some((keys, labels.text(keys[0])?.split("__").collect::<Vec<_>>()));
                    places.extend(LABELS.into_iter().filter_map(read).filter(|(_, values)| !values.contains(&"")));
                }
            }
        }
        Ok(Places(places))
    }
}

impl Filter for VolumeZone {
    fn name(&self) -> &'static str {
        "VolumeZone"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        match Places::of(pod, context.cluster) {
            Ok(places) => (!places.0.is_empty()).then(|| Box::new(places) as _),
            Err(cause) => Some(Impossible::because(cause)),
        }
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        brings_labels(event) || touches_storage(pod, event, &[Resource::STORAGE_CLASSES])
    }
}

impl Check for Places<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        let is_within = |(keys, values): &([&str; 2], Vec<&str>)| {
            keys.iter().find_map(|key| node.labels.text(key)).is_some_and(|value| values.contains(&value))
        };
        // A node with none of the labels is taken to be in a cluster of one zone.
        Verdict::fits_if(self.0.iter().all(is_within) || !LABELS.iter().any(|keys| node.labels.contains(keys[0])))
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) had no available volume zone".into()]
    }
}
