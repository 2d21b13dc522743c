//! A Pod's claims, and where each that waits for its consumer would get a volume on a given node.

use towtank_model::selector::{LabelSelector, Operator, Requirement};
use towtank_model::views::storage::{Claim, StorageClass, Volume};
use towtank_model::views::{Pod, Read};
use towtank_model::volumes::{self, PodClaim, Reach, claims_of};
use towtank_model::{Object, Quantity, Resource, Value};
use towtank_store::Mirror;

use super::{find, find_class, find_volume};
use crate::NodeInfo;

#[derive(Clone, Copy)]
pub enum Conflict {
    Unreachable,
    NoVolume,
    NoSpace,
    VolumeGone,
}

/// In the order of [`Conflict`].
pub const REASONS: [&str; 4] = [
    "node(s) didn't match PersistentVolume's node affinity",
    "node(s) didn't find available persistent volumes to bind",
    "node(s) did not have enough free storage",
    "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
];

pub struct Plan<'a> {
    /// For each bound claim, where its volume can be used, if that exists.
    bound: Vec<Option<Reach>>,
    /// The smallest first. As in kube-scheduler, a claim that is mounted twice must find two volumes.
    waiting: Vec<Waiting<'a>>,
}

/// A claim, and the volume that it is to take. With none, one is provisioned.
pub struct Source<'a> {
    pub claim: &'a Object,
    pub volume: Option<&'a Object>,
}

struct Waiting<'a> {
    claim: &'a Object,
    /// The best first.
    volumes: Vec<(&'a Object, Reach)>,
    /// Where its class provisions, if it does.
    topologies: Option<Reach>,
    /// Where its driver reports enough space, if it reports any.
    space: Option<Reach>,
}

impl<'a> Plan<'a> {
    /// An error says why no node could do.
    pub fn of(pod: Pod, cluster: &'a Mirror) -> Result<Plan<'a>, String> {
        let claims = claims_of(pod).map(|claim| usable(&claim, pod, cluster)).collect::<Result<Vec<_>, _>>()?;
        let mut plan = Plan { bound: Vec::new(), waiting: Vec::new() };
        for object in claims {
            let claim: Claim = object.view();
            if claim.is_bound() {
                plan.bound.push(find_volume(claim.volume_name(), cluster).ok().map(Reach::of));
            } else {
                let class = find_class(claim.class(), cluster).ok();
                let class = class.filter(|class| class.waits_for_consumer() && claim.volume_name().is_empty());
                let class = class.ok_or("pod has unbound immediate PersistentVolumeClaims")?;
                plan.waiting.push(Waiting::new(object, class, cluster));
            }
        }
        plan.waiting.sort_by_key(|waiting| waiting.claim.view::<Claim>().size());
        Ok(plan)
    }

    pub fn conflicts(&self, node: &NodeInfo) -> impl Iterator<Item = Conflict> {
        let of_bound = self.bound.iter().find_map(|reach| match reach {
            None => Some(Conflict::VolumeGone),
            Some(reach) => (!reach.includes(&node.labels)).then_some(Conflict::Unreachable),
        });
        of_bound.into_iter().chain(self.sources(node).err())
    }

    pub fn sources(&self, node: &NodeInfo) -> Result<Vec<Source<'a>>, Conflict> {
        let is_elsewhere = |waiting: &Waiting| waiting.selected_node().is_some_and(|name| node.name != name);
        if self.waiting.iter().any(is_elsewhere) {
            return Err(Conflict::NoVolume);
        }
        let mut sources: Vec<Source> = Vec::new();
        for waiting in &self.waiting {
            let is_taken = |volume: &Object| {
                sources.iter().filter_map(|source| source.volume).any(|taken| taken.key() == volume.key())
            };
            let reachable = waiting.volumes.iter().filter(|(_, reach)| reach.includes(&node.labels));
            let volume = reachable.map(|(volume, _)| *volume).find(|volume| !is_taken(volume));
            if volume.is_none() {
                waiting.check_provisioning(node)?;
            }
            sources.push(Source { claim: waiting.claim, volume });
        }
        Ok(sources)
    }
}

fn usable<'a>(wanted: &PodClaim, pod: Pod, cluster: &'a Mirror) -> Result<&'a Object, String> {
    let name = &wanted.key.name;
    let object = find(&wanted.key, cluster).map_err(|absence| match wanted.is_ephemeral {
        true => format!("waiting for ephemeral volume controller to create the persistentvolumeclaim {name:?}"),
        false => absence,
    })?;
    let claim: Claim = object.view();
    if claim.phase() == "Lost" {
        Err(format!("persistentvolumeclaim {name:?} bound to non-existent persistentvolume {:?}", claim.volume_name()))
    } else if claim.meta().is_deleting() {
        Err(format!("persistentvolumeclaim {name:?} is being deleted"))
    } else if wanted.is_ephemeral {
        volumes::check_owner(claim, pod).map(|()| object)
    } else {
        Ok(object)
    }
}

impl<'a> Waiting<'a> {
    fn new(claim: &'a Object, class: StorageClass, cluster: &'a Mirror) -> Waiting<'a> {
        let has_node = claim.view::<Claim>().selected_node().is_some();
        let volumes = if has_node { Vec::new() } else { candidates(claim, cluster) };
        let provisions = !matches!(class.provisioner(), "" | "kubernetes.io/no-provisioner");
        Waiting {
            claim,
            volumes: volumes.into_iter().map(|volume| (volume, Reach::of(volume.view()))).collect(),
            topologies: provisions.then(|| topologies(class)),
            space: space(claim.view(), class, cluster),
        }
    }

    fn selected_node(&self) -> Option<&str> {
        self.claim.view::<Claim>().selected_node()
    }

    fn check_provisioning(&self, node: &NodeInfo) -> Result<(), Conflict> {
        if !self.topologies.as_ref().is_some_and(|reach| reach.includes(&node.labels)) {
            return Err(Conflict::NoVolume);
        }
        if self.space.as_ref().is_none_or(|reach| reach.includes(&node.labels)) {
            Ok(())
        } else {
            Err(Conflict::NoSpace)
        }
    }
}

/// A volume that is reserved for the claim, or else the free ones that suit it, the smallest first.
fn candidates<'a>(object: &Object, cluster: &'a Mirror) -> Vec<&'a Object> {
    let claim: Claim = object.view();
    let all = || {
        cluster
            .list(&Resource::PERSISTENT_VOLUMES, "")
            .filter(|volume| volume.view::<Volume>().class() == claim.class())
    };
    if let Some(reserved) = volumes::reserved_for(all(), object) {
        return vec![reserved];
    }
    let available = all().filter(|volume| volume.view::<Volume>().phase() == "Available");
    let mut suitable: Vec<_> = volumes::free_for(available, claim).collect();
    suitable.sort_by_cached_key(|volume| volume.view::<Volume>().size());
    suitable
}

fn topologies(class: StorageClass) -> Reach {
    let requirement = |label: &Value| Requirement {
        key: label["key"].to_str(),
        operator: Operator::In,
        values: label["values"].items().iter().map(Value::to_str).collect(),
    };
    let selector =
        |term: &Value| LabelSelector(term["matchLabelExpressions"].items().iter().map(requirement).collect());
    match class.0["allowedTopologies"].items() {
        [] => Reach::everywhere(),
        terms => Reach(terms.iter().map(selector).filter(|selector| !selector.is_empty()).collect()),
    }
}

fn space(claim: Claim, class: StorageClass, cluster: &Mirror) -> Option<Reach> {
    let driver = cluster.get(&Resource::CSI_DRIVERS.key("", class.provisioner()))?;
    let is_enough = |report: &&Value| {
        let most = report.get("maximumVolumeSize").or(report.get("capacity"));
        report["storageClassName"] == claim.class() && most.is_some_and(|most| Quantity::read(most) >= claim.size())
    };
    let reports = cluster.list(&Resource::CSI_STORAGE_CAPACITIES, "").map(Object::tree).filter(is_enough);
    let places = reports.filter_map(|report| LabelSelector::from_value(&report["nodeTopology"]));
    (!driver.tree()["spec"]["storageCapacity"].is_zero()).then(|| Reach(places.collect()))
}
