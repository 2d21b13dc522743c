//! What a new Node of a group is expected to be like, DaemonSets' Pods included.

use std::sync::Arc;

use towtank_controllers::daemon_pod;
use towtank_model::views::{HOSTNAME_LABEL, Node, Pod};
use towtank_model::{Duration, Object, Resource, Seed, Str, Timestamp, Value};
use towtank_scheduler::{Amounts, NodeInfo, PodInfo, Scratch};
use towtank_store::Mirror;

use crate::clock::Clock;
use crate::group::Group;
use crate::picture::{Member, Role, Tenant};
use crate::{Flags, taints};

/// A Node is a fair sample once its DaemonSets have had this long to arrive.
const SETTLING_TIME: Duration = Duration::from_mins(1);

pub struct Template {
    node: Value,
    daemons: Vec<Arc<PodInfo>>,
    pub capacity: Amounts,
    /// With its DaemonSets' Pods on it.
    pub info: NodeInfo,
}

#[derive(Default)]
pub struct Templates {
    /// The member that was last taken as a sample. It serves on after it has gone.
    sample: Option<(Object, Arc<Vec<Tenant>>)>,
    built: Option<Arc<Template>>,
}

impl Templates {
    /// Says whether the member will do as the sample.
    pub fn offer(&mut self, member: &Member, clock: &Clock) -> bool {
        let node = &member.node;
        let will_do = node.takes_pods() && !node.has_hard_taint && clock.has_outlasted(node.ready_since, SETTLING_TIME);
        if will_do && self.sample.as_ref().is_none_or(|(_, tenants)| !Arc::ptr_eq(tenants, &member.tenants)) {
            *self = Templates { sample: Some((node.object.clone(), member.tenants.clone())), built: None };
        }
        will_do
    }

    /// Due when a DaemonSet changes.
    pub fn forget(&mut self) {
        self.built = None;
    }
}

impl Group {
    pub fn template(&mut self, cluster: &Mirror) -> Arc<Template> {
        let (spec, flags, Templates { sample, built }) = (&self.spec, &self.flags, &mut self.templates);
        let build = || match &*sample {
            Some((node, tenants)) => {
                Template::new(node.tree().clone(), tenants, flags.forces_daemon_sets, flags, cluster)
            }
            None => {
                let node = spec.new_node(&spec.name, spec.zones.first(), 0, Timestamp::UNIX_EPOCH, Seed(0));
                Template::new(node, &[], true, flags, cluster)
            }
        };
        built.get_or_insert_with(|| Arc::new(build())).clone()
    }
}

fn is_critical(pod: Pod) -> bool {
    pod.spec().0["priorityClassName"] == "system-node-critical" && pod.spec().0["preemptionPolicy"] != "Never"
}

fn rename(node: &mut Value, name: &Str) {
    node["metadata"].set("name", name);
    node["metadata"]["labels"].set(HOSTNAME_LABEL, name);
}

impl Template {
    /// No real Node can have this name.
    pub const NAME: &str = "(template)";

    fn new(mut node: Value, tenants: &[Tenant], adds_all_daemons: bool, flags: &Flags, cluster: &Mirror) -> Template {
        taints::remove(&mut node, |key| taints::is_passing(key, flags));
        node["status"].remove("images");
        rename(&mut node, &Template::NAME.into());
        let mut info = NodeInfo::new(&node);
        let stays = |tenant: &&Tenant| tenant.role != Role::Ordinary && !tenant.object.meta().is_deleting();
        let present: Vec<&Tenant> = tenants.iter().filter(stays).collect();
        let is_missing = |set: &&Object| {
            !present
                .iter()
                .any(|tenant| tenant.object.meta().controller().is_some_and(|owner| owner.uid() == set.uid()))
        };
        let missing = cluster.list(&Resource::DAEMON_SETS, "").filter(is_missing);
        let expected = missing.filter_map(|set| daemon_pod(set, &info, cluster));
        let expected = expected.filter(|pod| adds_all_daemons || is_critical(pod.view())).map(Arc::new);
        let daemons: Vec<_> = present.iter().map(|tenant| tenant.info.clone()).chain(expected).collect();
        daemons.iter().for_each(|pod| info.add_pod(pod.clone()));
        Template { capacity: Amounts::from_list(Node(&node).capacity()), node, daemons, info }
    }

    pub fn node(&self) -> Node<'_> {
        Node(&self.node)
    }

    /// Adds a copy to the scratch cluster.
    pub fn stamp(&self, name: &Str, scratch: &mut Scratch) {
        let mut node = self.node.clone();
        rename(&mut node, name);
        scratch.put_node(&node);
        for (place, pod) in self.daemons.iter().enumerate() {
            scratch.place(&Resource::PODS.key(name, &format!("({place})")), pod.clone(), name.clone());
        }
    }
}
