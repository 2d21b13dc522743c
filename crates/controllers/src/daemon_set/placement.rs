//! Which Nodes a DaemonSet wants, by the scheduler's own plugins, and the Pod that it makes for each.

use towtank_model::views::{
    CORDON_TAINT, DISK_PRESSURE_TAINT, MEMORY_PRESSURE_TAINT, NO_NETWORK_TAINT, NOT_READY_TAINT, PID_PRESSURE_TAINT,
    REVISION_LABEL, UNREACHABLE_TAINT,
};
use towtank_model::{Object, Resource, Value, Write, value};
use towtank_scheduler::explain::Obstacle;
use towtank_scheduler::plugin::{Check, Context, Filter, Verdict};
use towtank_scheduler::plugins::{NodeAffinity, NodeName, TaintToleration};
use towtank_scheduler::{Census, NodeInfo, PodInfo};
use towtank_store::Mirror;

use super::view::{DaemonSet, GENERATION_LABEL};
use crate::workload::create_pod;

const FILTERS: [&dyn Filter; 3] = [&NodeName, &NodeAffinity, &TaintToleration];

/// The taints that every DaemonSet's Pod tolerates.
const TOLERATED: [(&str, &str); 6] = [
    (NOT_READY_TAINT, "NoExecute"),
    (UNREACHABLE_TAINT, "NoExecute"),
    (DISK_PRESSURE_TAINT, "NoSchedule"),
    (MEMORY_PRESSURE_TAINT, "NoSchedule"),
    (PID_PRESSURE_TAINT, "NoSchedule"),
    (CORDON_TAINT, "NoSchedule"),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fit {
    Wanted,
    /// Only a `NoSchedule` taint is in the way, so a Pod that is there stays.
    Tolerated,
    Barred,
    /// There is no such Node.
    #[default]
    Absent,
}

pub struct Placement {
    arriving: PodInfo,
    /// The same Pod, blind to `NoSchedule` taints.
    staying: PodInfo,
    /// Empty, as these plugins count no Pods.
    census: Census,
}

impl Placement {
    pub fn new(set: DaemonSet, hash: &str) -> Placement {
        let mut template = set.template().clone();
        let labels = &mut template["metadata"]["labels"];
        labels.set(REVISION_LABEL, hash);
        labels.set(GENERATION_LABEL, set.template_generation());
        let network = (!template["spec"]["hostNetwork"].is_zero()).then_some((NO_NETWORK_TAINT, "NoSchedule"));
        for (key, effect) in TOLERATED.into_iter().chain(network) {
            let ours = value!({"key": key, "operator": "Exists", "effect": effect});
            tolerate(template["spec"]["tolerations"].items_mut(), ours);
        }
        template.share();
        let arriving = PodInfo::new(&template);
        template["spec"]["tolerations"].items_mut().push(value!({"operator": "Exists", "effect": "NoSchedule"}));
        Placement { arriving, staying: PodInfo::new(&template), census: Census::default() }
    }

    /// Prepares the plugins once, for any number of Nodes.
    pub fn judge<'a>(&'a self, cluster: &'a Mirror) -> impl Fn(&str) -> Fit + 'a {
        let [arriving, staying] = [&self.arriving, &self.staying].map(|pod| checks(pod, cluster, &self.census));
        move |name| {
            let Some(node) = cluster.get(&Resource::NODES.key("", name)) else { return Fit::Absent };
            let node = NodeInfo::new(node.tree());
            let passes = |checks: &Checks| checks.iter().all(|(_, check)| check.check(&node) == Verdict::Fits);
            match passes(&arriving) {
                true => Fit::Wanted,
                false if passes(&staying) => Fit::Tolerated,
                false => Fit::Barred,
            }
        }
    }

    /// Why the other Nodes are not wanted. Each counts under the first plugin that refuses it.
    pub fn obstacles(&self, cluster: &Mirror) -> Vec<Obstacle> {
        let nodes: Vec<_> = cluster.list(&Resource::NODES, "").map(|node| NodeInfo::new(node.tree())).collect();
        let (mut left, mut obstacles): (Vec<&NodeInfo>, _) = (nodes.iter().collect(), Vec::new());
        for (plugin, check) in checks(&self.arriving, cluster, &self.census) {
            let refused: Vec<_> = left.extract_if(.., |node| check.check(node) != Verdict::Fits).collect();
            let found = check.obstacles(&refused).into_iter();
            obstacles.extend(found.map(|obstacle| Obstacle { plugin: plugin.into(), ..obstacle }));
        }
        obstacles
    }

    pub fn create_on(&self, set: &Object, node: &str) -> Write {
        let mut template = self.arriving.view().0.clone();
        let pin = value!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
        template["spec"]["affinity"]["nodeAffinity"]
            .set("requiredDuringSchedulingIgnoredDuringExecution", value!({"nodeSelectorTerms": [pin]}));
        create_pod(set, &template)
    }
}

/// The Pod that a DaemonSet would run on a Node that need not exist.
pub fn daemon_pod(set: &Object, node: &NodeInfo, cluster: &Mirror) -> Option<PodInfo> {
    let Placement { arriving, census, .. } = Placement::new(set.view(), "");
    let is_wanted = checks(&arriving, cluster, &census).iter().all(|(_, check)| check.check(node) == Verdict::Fits);
    let mut pod = arriving.view().0.clone();
    pod["metadata"].set("namespace", set.namespace());
    is_wanted.then(|| PodInfo::new(&pod))
}

type Checks<'a> = Vec<(&'static str, Box<dyn Check + 'a>)>;

fn checks<'a>(pod: &'a PodInfo, cluster: &'a Mirror, census: &'a Census) -> Checks<'a> {
    let context = Context { nodes: &[], cluster, census };
    FILTERS.into_iter().filter_map(|filter| Some((filter.name(), filter.prepare(pod, context)?))).collect()
}

/// Replaces the template's own version, which may have a time limit.
fn tolerate(tolerations: &mut Vec<Value>, ours: Value) {
    let is_alike = |theirs: &Value| ["key", "operator", "effect"].iter().all(|name| theirs[*name] == ours[*name]);
    if !tolerations.iter().any(is_alike) {
        return tolerations.push(ours);
    }
    tolerations.iter_mut().filter(|theirs| is_alike(theirs)).for_each(|theirs| *theirs = ours.clone());
}
