//! Generates volumes whose outcome needs no controller: claims that are bound already or never will be, and disks.

use towtank_model::{Value, value};

use super::cluster::{NAMESPACES, ZONE};
use super::dice::Dice;

const CLAIMS: [&str; 9] = ["free", "free", "pinned", "pinned", "zonal", "zonal", "single", "single", "unbound"];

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
            "csi": {"driver": "example.com", "volumeHandle": name},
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

fn claim(name: &str, mode: &str) -> Value {
    value!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name, "namespace": NAMESPACES[0]},
        "spec": {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}},
    })
}

pub fn volume(dice: &mut Dice, index: usize) -> Value {
    let name = format!("volume-{index}");
    if dice.chance(70) {
        return value!({"name": name, "persistentVolumeClaim": {"claimName": dice.pick(&CLAIMS)}});
    }
    let disk = value!({"targetPortal": "192.0.2.9", "iqn": "iqn.2001-04.com.example:disk", "lun": 0, "readOnly": dice.chance(50)});
    value!({"name": name, "iscsi": disk})
}
