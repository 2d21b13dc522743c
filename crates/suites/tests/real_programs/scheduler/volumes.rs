//! Generates volumes whose outcome needs no controller: claims that are bound already or never will be, claims that
//! wait for their first consumer, limits on attaching, and disks.

use towtank_model::{Value, value};

use super::cluster::{NAMESPACES, ZONE, ZONES};
use super::dice::Dice;

const CLAIMS: [&str; 9] = ["free", "free", "pinned", "pinned", "zonal", "zonal", "single", "single", "unbound"];

const DRIVER: &str = "example.com";
const WAITING_CLAIMS: u64 = 8;

/// The claims are in one namespace, and missing from the others.
pub fn objects() -> Vec<Value> {
    let in_zone = value!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["a"]}]});
    let mut zone_label = value!({});
    zone_label.set(ZONE, "b__c");
    let volumes = [
        ("free", "ReadWriteMany", Value::Null, Value::Null),
        ("pinned", "ReadWriteMany", value!({"required": {"nodeSelectorTerms": [in_zone]}}), Value::Null),
        ("zonal", "ReadWriteMany", Value::Null, zone_label),
        ("single", "ReadWriteOncePod", Value::Null, Value::Null),
    ];
    let mut objects = vec![claim("unbound", "ReadWriteMany")];
    for (name, mode, affinity, labels) in volumes {
        let spec = value!({
            "accessModes": [mode], "capacity": {"storage": "1Gi"}, "nodeAffinity": affinity,
            "csi": {"driver": DRIVER, "volumeHandle": name},
        });
        let (metadata, mut claim) = (value!({"name": name, "labels": labels}), claim(name, mode));
        claim["spec"].set("volumeName", name);
        claim["metadata"]["annotations"].set("pv.kubernetes.io/bind-completed", "yes");
        objects.extend([
            value!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}),
            claim,
        ]);
    }
    objects
}

/// What kube-scheduler uses up, so that each cluster needs its own.
pub fn consumables(dice: &mut Dice, node_count: u64) -> Vec<Value> {
    let storage =
        |kind, name: &str| value!({"apiVersion": "storage.k8s.io/v1", "kind": kind, "metadata": {"name": name}});
    let classes = [("local", "kubernetes.io/no-provisioner"), ("anywhere", DRIVER), ("in-zone", DRIVER)];
    let mut objects = Vec::new();
    for (name, provisioner) in classes {
        let mut class = storage("StorageClass", name);
        class.set("provisioner", provisioner);
        class.set("volumeBindingMode", "WaitForFirstConsumer");
        if name == "in-zone" {
            let zone = value!({"key": ZONE, "values": [dice.pick(&ZONES[..3])]});
            class.set("allowedTopologies", value!([{"matchLabelExpressions": [zone]}]));
        }
        objects.push(class);
    }
    for index in 0..WAITING_CLAIMS {
        let mut claim = claim(&format!("waiting-{index}"), "ReadWriteOnce");
        claim["spec"].set("storageClassName", dice.pick(&classes).0);
        claim["spec"]["resources"]["requests"].set("storage", dice.pick(&["1Gi", "3Gi"]));
        let class = dice.pick(&["local", "local", "in-zone"]);
        objects.extend([claim, spare_volume(dice, index, class)]);
    }
    for name in (0..node_count).map(|index| format!("n{index}")) {
        let driver = value!({"name": DRIVER, "nodeID": &name, "allocatable": {"count": dice.below(3) as i64}});
        let mut limits = storage("CSINode", &name);
        limits.set("spec", value!({"drivers": [driver]}));
        objects.extend(dice.chance(60).then_some(limits));
    }
    objects
}

/// No two have one size, as kube-scheduler would pick either.
fn spare_volume(dice: &mut Dice, index: u64, class: &str) -> Value {
    let name = format!("spare-{index}");
    let in_zone = value!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": [dice.pick(&ZONES[..3])]}]});
    let spec = value!({
        "accessModes": [dice.pick(&["ReadWriteOnce", "ReadWriteOnce", "ReadOnlyMany"])], "storageClassName": class,
        "capacity": {"storage": format!("{}Mi", 900 + index * 500)}, "csi": {"driver": DRIVER, "volumeHandle": &name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [in_zone]}},
    });
    value!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
}

fn claim(name: &str, mode: &str) -> Value {
    value!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name, "namespace": NAMESPACES[0]},
        "spec": {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}},
    })
}

pub fn volume(dice: &mut Dice, index: usize) -> Value {
    let name = format!("volume-{index}");
    if dice.chance(35) {
        let claim = format!("waiting-{}", dice.below(WAITING_CLAIMS));
        return value!({"name": name, "persistentVolumeClaim": {"claimName": claim}});
    }
    if dice.chance(75) {
        return value!({"name": name, "persistentVolumeClaim": {"claimName": dice.pick(&CLAIMS)}});
    }
    let disk = value!({"targetPortal": "192.0.2.9", "iqn": "iqn.2001-04.com.example:disk", "lun": 0, "readOnly": dice.chance(50)});
    value!({"name": name, "iscsi": disk})
}
