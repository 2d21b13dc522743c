use std::collections::BTreeSet;

use towtank_model::views::storage::Claim;
use towtank_model::{Key, Resource, Value};

use super::{find, named_claims, touches_storage};
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::plugins::Impossible;
use crate::{NodeInfo, PodInfo};

/// Keeps a `ReadWriteOncePod` claim to one Pod, and a disk that Pods name directly to one writer on a node.
pub struct VolumeRestrictions;

/// Each kind of disk, and the fields that tell two apart.
const DISKS: [(&str, &[&str]); 4] = [
    ("awsElasticBlockStore", &["volumeID"]),
    ("gcePersistentDisk", &["pdName"]),
    ("iscsi", &["iqn"]),
    ("rbd", &["pool", "image"]),
];

const REASONS: [&str; 2] = [
    "node(s) had no available disk",
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
];

struct Exclusive<'a> {
    disks: Vec<&'a Value>,
    claims: BTreeSet<Key>,
    /// How many of those claims some Pod holds.
    taken: usize,
}

impl Filter for VolumeRestrictions {
    fn name(&self) -> &'static str {
        "VolumeRestrictions"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let mut claims = BTreeSet::new();
        for key in named_claims(pod) {
            match find(&key, context.cluster).map(|claim| claim.view::<Claim>().access_modes()) {
                Ok(modes) if modes.iter().any(|mode| *mode == "ReadWriteOncePod") => _ = claims.insert(key),
                Ok(_) => {}
                Err(absence) => return Some(Impossible::because(absence)),
            }
        }
        let is_taken = |claim: &&Key| {
            let others = context.nodes.iter().flat_map(NodeInfo::pods);
            let mut others = others.filter(|other| other.view().meta().uid() != pod.view().meta().uid());
            others.any(|other| named_claims(other).any(|held| held == **claim))
        };
        let taken = claims.iter().filter(is_taken).count();
        let is_disk = |volume: &&Value| DISKS.iter().any(|(kind, _)| volume.get(kind).is_some());
        let disks: Vec<_> = pod.view().spec().volumes().iter().filter(is_disk).collect();
        (taken > 0 || !disks.is_empty()).then(|| Box::new(Exclusive { disks, claims, taken }) as _)
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        match event {
            Event::Node { before, .. } => before.is_none(),
            Event::NodeRemoved(node) => node.pods().iter().any(|other| shares_with(pod, other)),
            Event::Pod { before: Some(other), after: None, .. } => shares_with(pod, other),
            Event::Other(change) if change.key().resource == Resource::PERSISTENT_VOLUMES => false,
            // A nominated Pod may have held a disk.
            Event::RoomFreed(_) => named_claims(pod).next().is_none(),
            _ => touches_storage(pod, event, &[]),
        }
    }
}

fn shares_with(pod: &PodInfo, other: &PodInfo) -> bool {
    pod.view().spec().volumes().iter().any(|volume| clashes_with(volume, other))
        || named_claims(pod).any(|claim| named_claims(other).any(|held| held == claim))
}

fn clashes_with(volume: &Value, other: &PodInfo) -> bool {
    other.view().spec().volumes().iter().any(|held| {
        DISKS.iter().any(|(kind, identity)| {
            let Some((ours, theirs)) = volume.get(kind).zip(held.get(kind)) else { return false };
            let are_readers = [ours, theirs].iter().all(|disk| !disk["readOnly"].is_zero());
            let has_monitor = |monitor| theirs["monitors"].items().contains(monitor);
            identity.iter().all(|field| ours[*field] == theirs[*field])
                && (*kind != "rbd" || ours["monitors"].items().iter().any(has_monitor))
                && (*kind == "awsElasticBlockStore" || !are_readers)
        })
    })
}

impl Exclusive<'_> {
    fn has_clash(&self, node: &NodeInfo) -> bool {
        self.disks.iter().any(|disk| node.pods().iter().any(|other| clashes_with(disk, other)))
    }

    fn uses(&self, pods: &[&PodInfo]) -> usize {
        pods.iter().flat_map(|pod| named_claims(pod)).filter(|claim| self.claims.contains(claim)).count()
    }
}

impl Check for Exclusive<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        self.check_amid(node, &[], &[])
    }

    fn check_amid(&self, node: &NodeInfo, removed: &[&PodInfo], added: &[&PodInfo]) -> Verdict {
        if self.has_clash(node) {
            Verdict::UnfitUnlessPreempting(0)
        } else if self.taken + self.uses(added) > self.uses(removed) {
            Verdict::UnfitUnlessPreempting(1)
        } else {
            Verdict::Fits
        }
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        vec![REASONS[usize::from(!self.has_clash(node))].into()]
    }
}
