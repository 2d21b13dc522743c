//! Generates all that is there before the first Pod.

use towtank_model::{Value, value};

use super::dice::Dice;
use super::volumes;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const ZONES: [&str; 4] = ["a", "b", "c", ""];
pub const APPS: [&str; 4] = ["web", "api", "db", "cache"];
pub const TIERS: [&str; 2] = ["front", "back"];
pub const NAMESPACES: [&str; 3] = ["red", "green", "blue"];
pub const OWNERS: [(&str, &str); 3] =
    [("apps/v1", "ReplicaSet"), ("apps/v1", "StatefulSet"), ("v1", "ReplicationController")];
/// With their sizes in MiB.
const IMAGES: [(&str, i64); 4] =
    [("small:latest", 40), ("large:1", 900), ("host:5000/app:latest", 450), ("huge:2", 3000)];

/// What all clusters share.
pub fn lasting_objects() -> Vec<Value> {
    let namespace =
        |name, labels| value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}});
    let class = |name, priority: i64, policy| {
        value!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name},
            "value": priority, "preemptionPolicy": policy,
        })
    };
    vec![
        namespace("red", value!({"team": "warm"})),
        namespace("green", value!({"team": "cool"})),
        namespace("blue", value!({})),
        class("low", 10, "PreemptLowerPriority"),
        class("high", 100, "PreemptLowerPriority"),
        class("polite", 200, "Never"),
    ]
}

pub fn objects(dice: &mut Dice, node_count: u64) -> Vec<Value> {
    let mut objects: Vec<_> = (0..node_count).map(|index| node(dice, index)).collect();
    for (namespace, app) in NAMESPACES.into_iter().flat_map(|namespace| APPS.map(|app| (namespace, app))) {
        let metadata = value!({"name": app, "namespace": namespace});
        if dice.chance(25) {
            let selector =
                dice.pick(&[value!({"app": app}), value!({"app": app}), value!({"tier": "front"}), Value::Null]);
            let spec = value!({"selector": selector, "clusterIP": "None"});
            objects.push(value!({"apiVersion": "v1", "kind": "Service", "metadata": &metadata, "spec": spec}));
        }
        if dice.chance(15) {
            let spec = value!({"selector": {"matchLabels": {"app": app}}, "minAvailable": 1});
            objects.push(
                value!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": &metadata, "spec": spec}),
            );
        }
        objects.extend(OWNERS.into_iter().filter(|_| dice.chance(50)).map(|kind| owner(kind, &metadata)));
    }
    objects.extend(volumes::consumables(dice, node_count));
    objects
}

fn owner((api_version, kind): (&str, &str), metadata: &Value) -> Value {
    let labels = value!({"app": &metadata["name"]});
    let selector = if api_version == "v1" { labels.clone() } else { value!({"matchLabels": &labels}) };
    let template = value!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app"}]}});
    value!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {"selector": selector, "template": template}})
}

pub fn node(dice: &mut Dice, index: u64) -> Value {
    let name = format!("n{index}");
    let (mut labels, mut spec) = (value!({}), value!({}));
    dice.maybe(95, &mut labels, HOSTNAME, |_| name.as_str());
    dice.maybe(88, &mut labels, ZONE, |dice| dice.pick(&ZONES[..3]));
    dice.maybe(75, &mut labels, "rack", |dice| dice.below(6).to_string());
    dice.maybe(60, &mut labels, "disk", |dice| dice.pick(&["ssd", "hdd"]));
    dice.maybe(5, &mut spec, "unschedulable", |_| true);
    let effect = |dice: &mut Dice| dice.pick(&["NoSchedule", "PreferNoSchedule", "PreferNoSchedule", "NoExecute"]);
    let taint =
        |dice: &mut Dice, index| value!({"key": format!("taint-{index}"), "value": "x", "effect": effect(dice)});
    dice.maybe(25, &mut spec, "taints", |dice| dice.some(2, taint));
    let mut room = value!({
        "cpu": dice.pick(&["2", "3900m", "8", "16"]),
        "memory": dice.pick(&["4Gi", "7500Mi", "16Gi", "64G"]),
        "pods": dice.pick(&["4", "30", "110", "110"]),
    });
    dice.maybe(30, &mut room, "example.com/gpu", |dice| dice.pick(&["1", "4"]));
    dice.maybe(70, &mut room, "ephemeral-storage", |_| "20Gi");
    // The first node has none, so that it can be changed without effect.
    let held = IMAGES.into_iter().filter(|_| index > 0 && dice.chance(35));
    let images: Value = held.map(|(name, size)| value!({"names": [name], "sizeBytes": size << 20})).collect();
    value!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec,
        "status": {"capacity": &room, "allocatable": room, "images": images},
    })
}
