//! The autoscaler's picture of the cluster. It follows changes, so a scan costs what changed, not what there is.

mod member;
mod pods;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use towtank_model::views::Pod;
use towtank_model::{Key, Str};
use towtank_scheduler::{PodInfo, Scratch};
use towtank_store::Mirror;

pub use self::member::{Facts, Member, Utilisation};
pub use self::pods::{Applicant, Role, Tenant, gpus, is_unschedulable};
use crate::Flags;

#[derive(Default)]
pub struct Picture {
    /// Every Node, of a group or not.
    pub members: BTreeMap<Str, Member>,
    /// The Pods that the scheduler has turned down, less the expendable ones.
    pub applicants: BTreeMap<Key, Applicant>,
    pub scratch: Scratch,
    /// A Pod changes several times as it starts, and is read only once, by [`Picture::refresh`].
    stale_pods: FxHashSet<Key>,
    stale_nodes: BTreeSet<Str>,
}

impl Picture {
    pub fn touch_pod(&mut self, key: &Key) {
        self.stale_pods.insert(key.clone());
    }

    pub fn put_node(&mut self, node: Facts) {
        let name = node.object.name().clone();
        self.scratch.put_node(node.object.tree());
        self.scratch.keep();
        match self.members.get_mut(&name) {
            Some(member) => member.node = node,
            None => drop(self.members.insert(name.clone(), Member::new(node))),
        }
        self.stale_nodes.insert(name);
    }

    pub fn remove_node(&mut self, name: &Str) -> Option<Member> {
        self.scratch.remove_node(name);
        self.scratch.keep();
        self.members.remove(name)
    }

    pub fn refresh(&mut self, cluster: &Mirror, flags: &Flags) {
        // In any order, as nothing depends on the order of the scratch cluster.
        std::mem::take(&mut self.stale_pods).into_iter().for_each(|key| self.refresh_pod(key, cluster, flags));
        for name in std::mem::take(&mut self.stale_nodes) {
            let Some(member) = self.members.get_mut(&name) else { continue };
            let tenants = cluster.pods_on(&name).filter_map(|pod| {
                let (_, info) = self.scratch.pod(pod.key())?;
                Some(Tenant::new(pod, info.clone()))
            });
            member.house(tenants.collect());
        }
    }

    fn refresh_pod(&mut self, key: Key, cluster: &Mirror, flags: &Flags) {
        self.applicants.remove(&key);
        if let Some(member) = self.scratch.pod(&key).and_then(|(node, _)| self.members.get_mut(node)) {
            member.lodge(&key, None);
        }
        self.scratch.unplace(&key);
        let counts = |pod: Pod| !pod.is_terminal() && pod.spec().priority() >= flags.priority_cutoff;
        if let Some(object) = cluster.get(&key).filter(|object| counts(object.view())) {
            let tenant = || Tenant::new(object, Arc::new(PodInfo::new(object.tree())));
            let node = object.tree()["spec"]["nodeName"].to_str();
            if !node.is_empty() {
                let tenant = tenant();
                self.scratch.place(&key, tenant.info.clone(), node.clone());
                if let Some(member) = self.members.get_mut(&node) {
                    member.lodge(&key, Some(tenant));
                }
            } else if is_unschedulable(object.view()) {
                self.applicants.insert(key, Applicant::new(tenant()));
            }
        }
        self.scratch.keep();
    }
}
