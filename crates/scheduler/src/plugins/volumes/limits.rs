use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use towtank_model::views::storage::Claim;
use towtank_model::volumes::{BUILT_IN_DRIVERS, claims_of, driver};
use towtank_model::{Key, Resource, Value};
use towtank_store::Mirror;

use super::{find_class, find_volume, touches_storage};
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::{NodeInfo, PodInfo};

/// Keeps the volumes of each CSI driver on a node within the count that its CSINode allows.
pub struct NodeVolumeLimits;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity<'a> {
    Handle(&'a str),
    /// The volume that this claim will get.
    Coming(&'a Key),
}

/// A volume, after its driver.
type Attachment<'a> = (&'a str, Identity<'a>);

struct Attachments<'a> {
    wanted: BTreeSet<Attachment<'a>>,
    /// What VolumeAttachments hold on each node, whether or not a Pod still uses it.
    lingering: FxHashMap<&'a str, Vec<(&'a str, &'a str)>>,
    cluster: &'a Mirror,
}

/// Of a PersistentVolume's spec, or of one of a Pod's volumes.
fn of_source(source: &Value) -> Option<Attachment<'_>> {
    let csi = || Some((source["csi"]["driver"].as_str()?, source["csi"]["volumeHandle"].as_str()?));
    let built_in =
        || BUILT_IN_DRIVERS.iter().find_map(|old| Some((old.driver, source[old.source][old.handle].as_str()?)));
    csi().or_else(built_in).map(|(driver, handle)| (driver, Identity::Handle(handle)))
}

fn of_claim<'a>(key: &Key, cluster: &'a Mirror) -> Option<Attachment<'a>> {
    let object = cluster.get(key)?;
    let claim: Claim = object.view();
    match find_volume(claim.volume_name(), cluster) {
        Ok(volume) => of_source(&volume.0["spec"]),
        Err(_) => {
            Some((driver(find_class(claim.class(), cluster).ok()?.provisioner())?, Identity::Coming(object.key())))
        }
    }
}

fn of_pod<'a>(pod: &'a PodInfo, cluster: &'a Mirror) -> impl Iterator<Item = Attachment<'a>> {
    let claimed = claims_of(pod.view()).filter_map(|claim| of_claim(&claim.key, cluster));
    claimed.chain(pod.view().spec().volumes().iter().filter_map(of_source))
}

fn lingering(cluster: &Mirror) -> FxHashMap<&str, Vec<(&str, &str)>> {
    let mut by_node = FxHashMap::<_, Vec<_>>::default();
    for spec in cluster.list(&Resource::VOLUME_ATTACHMENTS, "").map(|attachment| &attachment.tree()["spec"]) {
        let volume = find_volume(spec["source"]["persistentVolumeName"].text(), cluster).ok();
        if let Some(handle) = volume.and_then(|volume| volume.0["spec"]["csi"]["volumeHandle"].as_str()) {
            by_node.entry(spec["nodeName"].text()).or_default().push((spec["attacher"].text(), handle));
        }
    }
    by_node
}

impl Filter for NodeVolumeLimits {
    fn name(&self) -> &'static str {
        "NodeVolumeLimits"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let (cluster, wanted) = (context.cluster, of_pod(pod, context.cluster).collect::<BTreeSet<_>>());
        (!wanted.is_empty()).then(|| Box::new(Attachments { wanted, lingering: lingering(cluster), cluster }) as _)
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        match event {
            Event::Node { before, .. } => before.is_none(),
            Event::RoomFreed(_) => true,
            _ => touches_storage(pod, event, &[Resource::CSI_NODES, Resource::VOLUME_ATTACHMENTS]),
        }
    }
}

impl Attachments<'_> {
    fn would_exceed(&self, driver: &str, limit: i64, node: &NodeInfo) -> bool {
        let mut wanted = self.wanted.iter().filter(|(name, _)| *name == driver).peekable();
        if wanted.peek().is_none() {
            return false;
        }
        let held = node.pods().iter().flat_map(|pod| of_pod(pod, self.cluster));
        let mut held: BTreeSet<_> = held.filter(|(name, _)| *name == driver).collect();
        let new = wanted.filter(|volume| !held.contains(volume)).count();
        let lingering =
            self.lingering.get(node.name.as_str()).into_iter().flatten().filter(|(name, _)| *name == driver);
        held.extend(lingering.map(|(name, handle)| (*name, Identity::Handle(handle))));
        new > 0 && (held.len() + new) as i64 > limit
    }
}

impl Check for Attachments<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        let Some(limits) = self.cluster.get(&Resource::CSI_NODES.key("", &node.name)) else { return Verdict::Fits };
        let is_full = limits.tree()["spec"]["drivers"].items().iter().any(|driver| {
            driver["allocatable"]["count"]
                .as_int()
                .is_some_and(|limit| self.would_exceed(driver["name"].text(), limit, node))
        });
        if is_full { Verdict::UnfitUnlessPreempting(0) } else { Verdict::Fits }
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) exceed max volume count".into()]
    }
}
