//! Generates Pods that use every plugin.

use towtank_model::{Value, value};

use super::cluster::{APPS, HOSTNAME, NAMESPACES, OWNERS, TIERS, ZONE, ZONES};
use super::dice::Dice;
use super::volumes;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const KEYS: [&str; 3] = [HOSTNAME, ZONE, "rack"];
/// Those of `inputs/scheduler-profiles.yaml`.
const PROFILES: [&str; 6] = ["default-scheduler", "default-scheduler", "packing", "shaped", "weighted", "listed"];

pub fn pod(dice: &mut Dice, name: &str, has_priorities: bool) -> Value {
    let (app, namespace) = (dice.pick(&APPS), if dice.chance(60) { NAMESPACES[0] } else { dice.pick(&NAMESPACES) });
    let mut metadata = value!({"name": name, "namespace": namespace, "labels": {"app": app}});
    dice.maybe(70, &mut metadata["labels"], "tier", |dice| dice.pick(&TIERS));
    dice.maybe(60, &mut metadata["labels"], "version", |dice| dice.pick(&["1", "2"]));
    dice.maybe(50, &mut metadata, "ownerReferences", |dice| {
        let (api_version, kind) = dice.pick(&OWNERS);
        value!([{"apiVersion": api_version, "kind": kind, "name": app, "uid": "unchecked", "controller": true}])
    });
    let mut spec = value!({"schedulerName": dice.pick(&PROFILES), "containers": dice.some(2, container)});
    dice.maybe(15, &mut spec, "initContainers", |dice| dice.some(2, init_container));
    dice.maybe(12, &mut spec, "nodeSelector", |dice| value!({"disk": dice.pick(&["ssd", "hdd"])}));
    dice.maybe(35, &mut spec, "tolerations", |dice| dice.some(2, toleration));
    dice.maybe(25, &mut spec, "volumes", |dice| dice.some(2, volumes::volume));
    let first_key = dice.below(3) as usize;
    let spread = |dice: &mut Dice, index| constraint(dice, KEYS[(first_key + index) % KEYS.len()], app);
    dice.maybe(35, &mut spec, "topologySpreadConstraints", |dice| dice.some(3, spread));
    dice.maybe(25, &mut spec["affinity"], "nodeAffinity", node_affinity);
    dice.maybe(20, &mut spec["affinity"], "podAffinity", |dice| pod_affinity(dice, app));
    dice.maybe(20, &mut spec["affinity"], "podAntiAffinity", |dice| pod_affinity(dice, app));
    if has_priorities {
        dice.maybe(80, &mut spec, "priorityClassName", |dice| dice.pick(&["low", "low", "high", "high", "polite"]));
    }
    value!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

fn container(dice: &mut Dice, index: usize) -> Value {
    let image = dice.pick(&["small", "large:1", "large", "host:5000/app", "huge:2", "absent"]);
    let mut container = value!({"name": format!("main-{index}"), "image": image});
    let resources = &mut container["resources"];
    dice.maybe(70, &mut resources["requests"], "cpu", |dice| {
        dice.pick(&["0", "50m", "100m", "250m", "333m", "1", "3"])
    });
    dice.maybe(70, &mut resources["requests"], "memory", |dice| dice.pick(&["0", "64Mi", "300M", "1Gi", "3Gi"]));
    dice.maybe(5, &mut resources["requests"], "ephemeral-storage", |dice| dice.pick(&["1Gi", "8Gi"]));
    dice.maybe(3, resources, "limits", |_| value!({"example.com/gpu": "1"}));
    if index == 0 {
        dice.maybe(12, &mut container, "ports", |dice| ports(dice, [80, 443]));
    }
    container
}

fn init_container(dice: &mut Dice, index: usize) -> Value {
    let mut container = container(dice, 1);
    container.set("name", format!("init-{index}"));
    dice.maybe(50, &mut container, "restartPolicy", |_| "Always");
    dice.maybe(30, &mut container, "ports", |dice| ports(dice, [80, 9000]));
    container
}

fn ports(dice: &mut Dice, numbers: [i64; 2]) -> Value {
    let mut port =
        value!({"containerPort": 80, "hostPort": dice.pick(&numbers), "protocol": dice.pick(&["TCP", "TCP", "UDP"])});
    dice.maybe(40, &mut port, "hostIP", |dice| dice.pick(&["0.0.0.0", "192.0.2.1", "192.0.2.2"]));
    value!([port])
}

fn toleration(dice: &mut Dice, index: usize) -> Value {
    let key = format!("taint-{index}");
    dice.pick(&[
        value!({"operator": "Exists"}),
        value!({"key": key.as_str(), "value": "x"}),
        value!({"key": key, "operator": "Exists", "effect": "NoSchedule"}),
    ])
}

fn node_affinity(dice: &mut Dice) -> Value {
    let term = |dice: &mut Dice| {
        let (zone, node) = (dice.pick(&ZONES[..3]), format!("n{}", dice.below(8)));
        dice.pick(&[
            value!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone, "a"]}]}),
            value!({"matchExpressions": [{"key": ZONE, "operator": "NotIn", "values": [zone]}]}),
            value!({"matchExpressions": [{"key": "rack", "operator": "Gt", "values": ["1"]}]}),
            value!({"matchExpressions": [{"key": "disk", "operator": "Exists"}]}),
            value!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}),
        ])
    };
    let mut affinity = value!({});
    dice.maybe(50, &mut affinity, REQUIRED, |dice| value!({"nodeSelectorTerms": dice.some(2, |dice, _| term(dice))}));
    let weighted = |dice: &mut Dice, _| value!({"weight": 1 + dice.below(100) as i64, "preference": term(dice)});
    dice.maybe(70, &mut affinity, PREFERRED, |dice| dice.some(3, weighted));
    affinity
}

/// The part that spread constraints and affinity terms share.
fn selection(dice: &mut Dice, key: &str, own_app: &str) -> Value {
    let (app, tier) = (dice.pick(&APPS), dice.pick(&TIERS));
    let selector = match dice.below(20) {
        0 => return value!({"topologyKey": key}),
        1 => value!({}),
        2..=9 => value!({"matchLabels": {"app": own_app}}),
        10..=13 => value!({"matchLabels": {"app": app}}),
        14 | 15 => value!({"matchLabels": {"app": app, "tier": tier}}),
        16 | 17 => value!({"matchExpressions": [{"key": "app", "operator": "In", "values": [app, own_app]}]}),
        _ => value!({"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": [tier]}]}),
    };
    let mut selection = value!({"topologyKey": key, "labelSelector": selector});
    dice.maybe(20, &mut selection, "matchLabelKeys", |_| value!(["version"]));
    selection
}

fn constraint(dice: &mut Dice, key: &str, app: &str) -> Value {
    let (mut constraint, is_hard) = (selection(dice, key, app), dice.chance(50));
    constraint.set("maxSkew", dice.pick(&[1, 1, 2, 4_i64]));
    constraint.set("whenUnsatisfiable", if is_hard { "DoNotSchedule" } else { "ScheduleAnyway" });
    dice.maybe(if is_hard { 25 } else { 0 }, &mut constraint, "minDomains", |dice| dice.pick(&[2, 3, 5_i64]));
    for policy in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
        dice.maybe(40, &mut constraint, policy, |dice| dice.pick(&["Honor", "Ignore"]));
    }
    constraint
}

fn pod_affinity(dice: &mut Dice, app: &str) -> Value {
    let mut affinity = value!({});
    dice.maybe(45, &mut affinity, REQUIRED, |dice| dice.some(2, |dice, _| pod_term(dice, app)));
    let weighted =
        |dice: &mut Dice, _| value!({"weight": 1 + dice.below(100) as i64, "podAffinityTerm": pod_term(dice, app)});
    dice.maybe(70, &mut affinity, PREFERRED, |dice| dice.some(2, weighted));
    affinity
}

fn pod_term(dice: &mut Dice, app: &str) -> Value {
    let key = dice.pick(&[HOSTNAME, HOSTNAME, ZONE, "rack"]);
    let mut term = selection(dice, key, app);
    if term.get("labelSelector").is_some() && term.get("matchLabelKeys").is_none() {
        dice.maybe(10, &mut term, "mismatchLabelKeys", |_| value!(["version"]));
    }
    dice.maybe(20, &mut term, "namespaces", |dice| dice.some(2, |dice, _| dice.pick(&NAMESPACES).into()));
    dice.maybe(25, &mut term, "namespaceSelector", |dice| {
        dice.pick(&[
            value!({}),
            value!({"matchLabels": {"team": "warm"}}),
            value!({"matchExpressions": [{"key": "team", "operator": "Exists"}]}),
            value!({"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["warm"]}]}),
        ])
    });
    term
}
