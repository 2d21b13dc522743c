//! What a seed decides before it starts. Each takes a few workloads and faults, so that they meet often.

use towtank_autoscaler::{NodeGroup, Settings};
use towtank_controllers::ready_node;
use towtank_engine::Selection;
use towtank_model::patch::merge_patch;
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Duration, Seed, Timestamp, Value, value};

use crate::backend::Weather;
use crate::dice::Dice;

pub const START: Timestamp = Timestamp::constant(1_767_571_200, 0);
pub const NAMESPACE: &str = "shop";
pub const ZONES: [&str; 2] = ["east", "west"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    Edits,
    Evictions,
    LostPods,
    Intruders,
    Services,
    Removals,
    Nodes,
    Provider,
    Restarts,
    Stalls,
}

#[derive(Debug)]
pub struct Plan {
    pub weather: Weather,
    /// A short one makes watches expire and the engine's feed overflow.
    pub history: usize,
    pub workloads: Vec<Workload>,
    pub troubles: Vec<Trouble>,
    pub acts: usize,
    pub nodes: usize,
    pub is_autoscaled: bool,
    pub pod_quota: Option<usize>,
    /// Of the Deployment's Pods.
    pub min_available: Option<usize>,
    pub has_user_namespaces: bool,
    pub has_late_volumes: bool,
    pub has_spare_volume: bool,
    pub cools_down_locally: bool,
}

impl Plan {
    pub fn draw(dice: &mut Dice) -> Plan {
        use Trouble::*;
        use Workload::*;
        let weather = Weather {
            usual_delay_ms: dice.among(&[0, 5, 200, 3_000]),
            refused_percent: dice.among(&[0, 5, 25]),
            lost_reply_percent: dice.among(&[0, 5, 20]),
        };
        let kinds = [Deployment, Deployment, Deployment, StatefulSet, StatefulSet, DaemonSet, Job, CronJob];
        let mut workloads: Vec<_> = (0..dice.among(&[1, 1, 2])).map(|_| dice.among(&kinds)).collect();
        workloads.dedup();
        let troubles = [Edits, Evictions, LostPods, Intruders, Services, Removals, Nodes, Provider, Restarts, Stalls];
        let troubles: Vec<_> = (0..4).map(|_| dice.among(&troubles)).collect();
        let is_autoscaled = troubles.contains(&Provider);
        Plan {
            weather,
            history: dice.among(&[1, 4, 1_000, 1_000]),
            acts: 3 + dice.below(8),
            nodes: if is_autoscaled { 1 } else { 2 },
            is_autoscaled,
            pod_quota: dice.percent(20).then(|| 2 + dice.below(3)),
            min_available: (troubles.contains(&Evictions) || dice.percent(20)).then(|| 1 + dice.below(2)),
            has_user_namespaces: dice.percent(40),
            has_late_volumes: dice.percent(60),
            has_spare_volume: dice.percent(50),
            cools_down_locally: dice.percent(50),
            workloads,
            troubles,
        }
    }

    pub fn selection(&self) -> Selection {
        let group = |zone: &str| NodeGroup {
            name: zone.into(),
            max: 12,
            boot_time: Duration::from_secs(15),
            allocatable: value!({"cpu": "1500m"}).entries().clone(),
            zones: vec![zone.into()],
            ..NodeGroup::default()
        };
        let groups = ZONES.into_iter().filter(|_| self.is_autoscaled).map(group).collect();
        let mut settings = Settings { groups, ..Settings::default() };
        for (flag, value) in [
            ("scale-down-unneeded-time", "20s"),
            ("scale-down-delay-after-add", "20s"),
            ("scale-down-delay-after-failure", "30s"),
            ("scale-down-utilization-threshold", "0.7"),
            ("scale-down-delay-type-local", &self.cools_down_locally.to_string()),
            ("max-node-provision-time", "2m"),
            ("initial-node-group-backoff-duration", "30s"),
            ("max-node-group-backoff-duration", "2m"),
        ] {
            settings.flags.set(flag, value).expect(flag);
        }
        Selection::default().with_autoscaler(settings)
    }

    /// What exists before the faults begin.
    pub fn scenery(&self) -> Vec<Value> {
        let mut objects = vec![object("Namespace", NAMESPACE, value!({}))];
        objects.extend(self.is_autoscaled.then(|| object("Namespace", "kube-system", value!({}))));
        objects.extend((0..self.nodes).map(|index| node(index, "1500m")));
        objects.push(object("PriorityClass", "urgent", value!({"value": 1_000})));
        let quota =
            |pods: usize| object("ResourceQuota", "few", value!({"spec": {"hard": {"pods": pods.to_string()}}}));
        objects.extend(self.pod_quota.map(quota));
        if self.workloads.contains(&Workload::Deployment) {
            let mut service = service("web", value!({"selector": {"app": "web"}}));
            service["metadata"]["annotations"].set("service.kubernetes.io/topology-mode", "Auto");
            let budget = |least: usize| value!({"spec": {"minAvailable": least, "selector": selector("web")}});
            objects.push(service);
            objects.extend(self.min_available.map(|least| object("PodDisruptionBudget", "web", budget(least))));
        }
        if self.workloads.contains(&Workload::StatefulSet) {
            let mode = if self.has_late_volumes { "WaitForFirstConsumer" } else { "Immediate" };
            let class = value!({"provisioner": "disks.example.com", "volumeBindingMode": mode});
            let volume = value!({"spec": {
                "storageClassName": "disks", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
                "hostPath": {"path": "/spare"},
            }});
            objects.push(object("StorageClass", "disks", class));
            objects.extend(self.has_spare_volume.then(|| object("PersistentVolume", "spare", volume)));
        }
        objects
    }

    pub fn pod_spec(&self, cpu: &str) -> Value {
        let container = value!({"name": "main", "image": "main:1", "resources": {"requests": {"cpu": cpu}}});
        value!({"containers": [container], "hostUsers": !self.has_user_namespaces, "automountServiceAccountToken": false})
    }

    pub fn manifest(&self, workload: Workload, dice: &mut Dice) -> Value {
        let name = workload.name();
        let cpu = if workload == Workload::DaemonSet { "100m" } else { dice.among(&["400m", "700m"]) };
        let mut template = value!({"metadata": {"labels": {"app": name}}, "spec": self.pod_spec(cpu)});
        let mut spec = value!({"selector": selector(name), "template": &template});
        template["spec"].set("restartPolicy", "Never");
        template["metadata"]["annotations"].set("towtank/run-for", "20s");
        let mut job = value!({"template": template, "backoffLimit": 100});
        match workload {
            Workload::Deployment => {
                spec.set("replicas", 2 + dice.below(3));
                spec["strategy"].set("type", dice.among(&["RollingUpdate", "RollingUpdate", "Recreate"]));
            }
            Workload::StatefulSet => {
                let claim = value!({"metadata": {"name": "data"}, "spec": {
                    "storageClassName": "disks", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
                }});
                spec.set("replicas", 2);
                spec.set("podManagementPolicy", dice.among(&["OrderedReady", "Parallel"]));
                spec.set("volumeClaimTemplates", value!([claim]));
                spec["persistentVolumeClaimRetentionPolicy"].set("whenDeleted", dice.among(&["Retain", "Delete"]));
            }
            Workload::DaemonSet => {}
            Workload::Job => {
                job.set("completionMode", dice.among(&["NonIndexed", "Indexed"]));
                spec = merge_patch(&job, &value!({"completions": 3, "parallelism": 2}));
            }
            Workload::CronJob => {
                let policy = dice.among(&["Allow", "Forbid", "Replace"]);
                spec = value!({"schedule": "1-3 0 * * *", "concurrencyPolicy": policy, "jobTemplate": {"spec": job}});
            }
        }
        object(&format!("{workload:?}"), name, value!({"spec": spec}))
    }
}

impl Workload {
    pub fn name(self) -> &'static str {
        match self {
            Workload::Deployment => "web",
            Workload::StatefulSet => "db",
            Workload::DaemonSet => "agent",
            Workload::Job => "report",
            Workload::CronJob => "nightly",
        }
    }
}

pub fn object(kind: &str, name: &str, mut tree: Value) -> Value {
    tree.set("kind", kind);
    tree["metadata"].set("name", name);
    tree
}

pub fn service(name: &str, mut spec: Value) -> Value {
    spec = merge_patch(&value!({"ports": [{"port": 80}]}), &spec);
    object("Service", name, value!({"spec": spec}))
}

/// One that is in no group. Its addresses are far from those that the autoscaler gives.
pub fn node(index: usize, cpu: &str) -> Value {
    let (labels, allocatable) = (value!({ZONE_LABEL: ZONES[index % 2]}), value!({"cpu": cpu}));
    ready_node(&format!("node-{index}"), 1_000 + index, labels.entries(), &[], allocatable.entries(), START, Seed(1))
}

fn selector(app: &str) -> Value {
    value!({"matchLabels": {"app": app}})
}
