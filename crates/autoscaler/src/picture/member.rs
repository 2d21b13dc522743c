//! A Node, with what a scan needs of it worked out once for each change.

use std::sync::Arc;

use towtank_model::views::{Condition, DISK_PRESSURE_TAINT, NO_NETWORK_TAINT, NOT_READY_TAINT, Node};
use towtank_model::{Duration, Key, Object, Timestamp};
use towtank_scheduler::{Amounts, ResourceName};

use super::pods::{Role, Tenant, gpus};
use crate::account::Spell;
use crate::clock::Clock;
use crate::scale_down::{Obstacle, Standing, Verdict};
use crate::{Flags, taints};

const STARTUP_TIME: Duration = Duration::from_mins(15);

/// A condition, the status that is well, and the taint that goes with any other.
const VITAL_SIGNS: [[&str; 3]; 3] = [
    ["Ready", "True", NOT_READY_TAINT],
    ["DiskPressure", "False", DISK_PRESSURE_TAINT],
    ["NetworkUnavailable", "False", NO_NETWORK_TAINT],
];

pub struct Member {
    pub node: Facts,
    /// In the order of their keys, without expendable Pods.
    pub tenants: Arc<Vec<Tenant>>,
    /// Kept for as long as neither the Node nor its Pods change, unless time alone could change it.
    utilisation: Option<Utilisation>,
    pub standing: Standing,
    pub verdict: Verdict,
    pub spell: Option<Spell>,
}

pub struct Facts {
    pub object: Object,
    /// Its place among the groups.
    pub group: Option<usize>,
    pub is_ready: bool,
    pub ready_since: Timestamp,
    pub is_cordoned: bool,
    pub has_soft_taint: bool,
    pub has_hard_taint: bool,
    pub is_pinned: bool,
    allocatable: Amounts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Utilisation {
    pub resource: ResourceName,
    pub share: f64,
    pub threshold: f64,
}

impl Utilisation {
    pub fn is_idle(&self) -> bool {
        self.share <= self.threshold
    }
}

impl Facts {
    pub fn new(object: &Object, group: Option<usize>, flags: &Flags) -> Facts {
        let (node, condition) = (object.view::<Node>(), |name| Condition::of(object.tree(), name));
        let is_ill = |[name, well, taint]: [&'static str; 3]| {
            let is_bad = |condition: Condition| condition.status() != well && condition.status() != "Unknown";
            condition(name).is_some_and(is_bad) || taints::has(node, taint)
        };
        let is_starting = node.taints().any(|taint| taints::is_of_startup(taint.key(), flags));
        let changes = VITAL_SIGNS.into_iter().filter_map(|[name, ..]| condition(name)?.changed_at());
        Facts {
            object: object.clone(),
            group,
            is_ready: node.is_ready() && !VITAL_SIGNS.into_iter().any(is_ill) && !is_starting,
            ready_since: changes.max().unwrap_or_default(),
            is_cordoned: node.is_cordoned(),
            has_soft_taint: taints::has(node, taints::SOFT),
            has_hard_taint: taints::has(node, taints::HARD),
            is_pinned: node.meta().annotations().text("cluster-autoscaler.kubernetes.io/scale-down-disabled")
                == Some("true"),
            allocatable: Amounts::from_list(node.allocatable()),
        }
    }

    /// Not ready, but young enough to be expected.
    pub fn is_starting(&self, clock: &Clock) -> bool {
        !self.is_ready && !clock.has_reached(towtank_model::time::after(self.object.meta().created_at(), STARTUP_TIME))
    }

    pub fn takes_pods(&self) -> bool {
        self.is_ready && !self.is_cordoned
    }
}

impl Member {
    pub fn new(node: Facts) -> Member {
        let (tenants, utilisation, standing, verdict, spell) = Default::default();
        Member { node, tenants, utilisation, standing, verdict, spell }
    }

    /// The Pod that its verdict is about.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        match &self.standing {
            Standing::Blocked { obstacle, .. } if obstacle.cause == self.verdict.cause => Some(obstacle),
            _ => None,
        }
    }

    pub(super) fn house(&mut self, tenants: Vec<Tenant>) {
        (self.tenants, self.utilisation) = (Arc::new(tenants), None);
    }

    /// Puts in, replaces or takes out one Pod.
    pub(super) fn lodge(&mut self, key: &Key, tenant: Option<Tenant>) {
        let tenants = Arc::make_mut(&mut self.tenants);
        let first = tenants.partition_point(|other| other.object.key() < key);
        let is_here = tenants.get(first).is_some_and(|other| other.object.key() == key);
        tenants.splice(first..first + usize::from(is_here), tenant);
        self.utilisation = None;
    }

    /// `guests` are pending Pods that this scan has found room for here.
    pub fn utilisation(&mut self, guests: &[Tenant], flags: &Flags, clock: &Clock) -> Utilisation {
        if let Some(known) = self.utilisation.clone().filter(|_| guests.is_empty()) {
            return known;
        }
        let measure = |resource, threshold| Utilisation {
            share: self.share_of(&resource, guests, flags, clock),
            resource,
            threshold,
        };
        let utilisation = match gpus(&self.node.allocatable) {
            Some((gpu, _)) => measure(gpu, flags.gpu_threshold),
            None => {
                let [cpu, memory] =
                    [ResourceName::Cpu, ResourceName::Memory].map(|name| measure(name, flags.threshold));
                if cpu.share >= memory.share { cpu } else { memory }
            }
        };
        if guests.is_empty() && !self.tenants.iter().any(|tenant| tenant.deleted_at.is_some()) {
            self.utilisation = Some(utilisation.clone());
        }
        utilisation
    }

    fn share_of(&self, resource: &ResourceName, guests: &[Tenant], flags: &Flags, clock: &Clock) -> f64 {
        let (mut requested, mut available) = (0.0, self.node.allocatable.get(resource) as f64);
        for tenant in self.tenants.iter().chain(guests) {
            let request = tenant.info.requests.get(resource) as f64;
            match tenant.role {
                Role::Daemon if flags.ignores_daemon_sets => available -= request,
                Role::Mirror if flags.ignores_mirror_pods => available -= request,
                _ if tenant.is_overdue(clock) => {}
                _ => requested += request,
            }
        }
        if requested == 0.0 { 0.0 } else { requested / available }
    }
}
