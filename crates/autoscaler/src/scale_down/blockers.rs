//! The rules by which one Pod keeps its Node.

use rustc_hash::FxHashMap;
use towtank_controllers::TASK_LABEL;
use towtank_model::selector::LabelSelector;
use towtank_model::views::{Budget, OwnerReference};
use towtank_model::{Object, Resource, Str, Value};
use towtank_store::Mirror;

use crate::clock::Clock;
use crate::picture::{Role, Tenant};
use crate::{Cause, Flags, Rule};

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// A Pod that cannot be evicted, or has nowhere to go.
#[derive(Clone)]
pub struct Obstacle {
    pub cause: Cause,
    pub pod: Object,
    pub budget: Option<Str>,
}

impl PartialEq for Obstacle {
    fn eq(&self, other: &Obstacle) -> bool {
        (self.cause, self.pod.key(), &self.budget) == (other.cause, other.pod.key(), &other.budget)
    }
}

impl Obstacle {
    /// What a user would change: the budget, the source of a task, or else the Pod's topmost controller.
    pub fn subject(&self, cluster: &Mirror) -> Str {
        if let Some(source) = self.pod.meta().labels().text(TASK_LABEL).filter(|_| self.budget.is_none()) {
            return format!("the tasks of {source}").into();
        }
        let namespace = self.pod.namespace();
        let above = |owner: &OwnerReference| cluster.with_uid(owner.uid())?.meta().controller();
        // Owners can form a ring.
        let top = std::iter::successors(self.pod.meta().controller(), above).take(4).last();
        let (kind, name) = match (&self.budget, top) {
            (Some(budget), _) => ("PodDisruptionBudget", budget.as_str()),
            (None, Some(owner)) => (owner.kind(), owner.name()),
            (None, None) => ("Pod", self.pod.name().as_str()),
        };
        format!("{kind} {namespace}/{name}").into()
    }
}

struct Allowance {
    budget: Str,
    selector: LabelSelector,
    left: i64,
}

pub struct Blockers<'a> {
    flags: &'a Flags,
    cluster: &'a Mirror,
    clock: &'a Clock,
    /// By namespace, read on first use.
    allowances: FxHashMap<Str, Vec<Allowance>>,
}

fn replicating_resource(kind: &str) -> Option<Resource> {
    match kind {
        "ReplicaSet" => Some(Resource::REPLICA_SETS),
        "ReplicationController" => Some(Resource::REPLICATION_CONTROLLERS),
        "Job" => Some(Resource::JOBS),
        "StatefulSet" => Some(Resource::STATEFUL_SETS),
        _ => None,
    }
}

fn has_local_storage(pod: &Tenant) -> bool {
    let spared = pod.annotation("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes").unwrap_or_default();
    let is_local = |volume: &&Value| {
        !volume["hostPath"].is_null() || !volume["emptyDir"].is_null() && volume["emptyDir"]["medium"] != "Memory"
    };
    let mut local = pod.info.view().spec().volumes().iter().filter(is_local);
    local.any(|volume| spared.split(',').all(|name| volume["name"] != name))
}

impl<'a> Blockers<'a> {
    pub fn new(flags: &'a Flags, cluster: &'a Mirror, clock: &'a Clock) -> Blockers<'a> {
        Blockers { flags, cluster, clock, allowances: FxHashMap::default() }
    }

    /// The Pods that would need another Node, or the first that may not be evicted.
    pub fn pods_to_move<'p>(&mut self, pods: impl Iterator<Item = &'p Tenant>) -> Result<Vec<Tenant>, Obstacle> {
        let mut moving = Vec::new();
        for pod in pods.filter(|pod| pod.role != Role::Mirror && !pod.is_overdue(self.clock)) {
            if let Some(rule) = self.rule_against(pod) {
                let budget = self.spent_budget(pod).filter(|_| rule == Rule::NotEnoughPdb);
                return Err(Obstacle { cause: Cause::Blocked(rule), pod: pod.object.clone(), budget });
            }
            moving.extend((pod.role == Role::Ordinary).then(|| pod.clone()));
        }
        Ok(moving)
    }

    /// Charges the budgets for these Pods, and says whether that overdraws one.
    pub fn debit<'p>(&mut self, pods: impl Iterator<Item = &'p Tenant>) -> bool {
        let mut is_overdrawn = false;
        for pod in pods {
            for allowance in self.covering(pod) {
                allowance.left -= 1;
                is_overdrawn |= allowance.left < 0;
            }
        }
        is_overdrawn
    }

    /// The first rule that applies decides, for or against.
    fn rule_against(&mut self, pod: &Tenant) -> Option<Rule> {
        let (flags, meta) = (self.flags, pod.object.meta());
        if let Some(rule) = self.fault_of_controller(pod).filter(|_| flags.skips_custom_controllers) {
            return Some(rule);
        }
        if pod.role == Role::Daemon || pod.annotation(SAFE_TO_EVICT) == Some("true") {
            return None;
        }
        let replicates =
            |owner: OwnerReference| !flags.skips_custom_controllers || replicating_resource(owner.kind()).is_some();
        if !meta.controller().is_some_and(replicates) {
            Some(Rule::NotReplicated)
        } else if flags.skips_system_pods && meta.namespace() == "kube-system" && self.covering(pod).next().is_none() {
            let is_old = self.clock.has_outlasted(meta.created_at(), flags.system_pod_timeout);
            (!is_old).then_some(Rule::UnmovableKubeSystemPod)
        } else if pod.annotation(SAFE_TO_EVICT) == Some("false") {
            Some(Rule::NotSafeToEvictAnnotation)
        } else if flags.skips_local_storage && has_local_storage(pod) {
            Some(Rule::LocalStorageRequested)
        } else {
            self.spent_budget(pod).map(|_| Rule::NotEnoughPdb)
        }
    }

    fn fault_of_controller(&self, pod: &Tenant) -> Option<Rule> {
        let meta = pod.object.meta();
        let owner = meta.controller()?;
        let resource = match owner.kind() {
            "DaemonSet" | "StatefulSet" if !owner.api_version().starts_with("apps/") => return None,
            "DaemonSet" => Resource::DAEMON_SETS,
            kind => replicating_resource(kind)?,
        };
        let Some(controller) = self.cluster.get(&resource.key(meta.namespace(), owner.name())) else {
            // An owner that an export left out exists in the real cluster.
            return (!meta.lacks_owner_by_import(owner.uid())).then_some(Rule::ControllerNotFound);
        };
        let replicas =
            controller.tree()["spec"]["replicas"].as_int().filter(|_| resource != Resource::STATEFUL_SETS)?;
        (replicas < self.flags.min_replicas).then_some(Rule::MinReplicasReached)
    }

    fn spent_budget(&mut self, pod: &Tenant) -> Option<Str> {
        self.covering(pod).find(|allowance| allowance.left < 1).map(|allowance| allowance.budget.clone())
    }

    fn covering(&mut self, pod: &Tenant) -> impl Iterator<Item = &mut Allowance> {
        let (namespace, cluster) = (pod.object.namespace(), self.cluster);
        let read = |object: &Object| {
            let budget: Budget = object.view();
            Some(Allowance { budget: object.name().clone(), selector: budget.selector()?, left: budget.allowed() })
        };
        let read_all = || cluster.list(&Resource::POD_DISRUPTION_BUDGETS, namespace).filter_map(read).collect();
        let allowances = self.allowances.entry(namespace.clone()).or_insert_with(read_all);
        allowances.iter_mut().filter(|allowance| allowance.selector.matches(pod.info.labels()))
    }
}
