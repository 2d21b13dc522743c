//! Stand-ins for the owners that an export lacks.

use std::fs;

use serde_json::Value;
use towtank_scenario::{Outputs, read_scenario};

const GROUPS: &str = "nodeGroups: [{name: general, nodes: [one, two, bare]}, {name: gpu, nodes: [gpu]}]";

/// The report's stand-ins, and the Pods that came (`+`) or went (`-`) once the export was in, by their name's stem.
fn play(settings: &str) -> (Value, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let (scenario, journal) = (folder.path().join("scenario.yaml"), folder.path().join("journal"));
    fs::write(folder.path().join("export.yaml"), include_str!("exports/without-owners.yaml")).unwrap();
    fs::write(&scenario, format!("duration: 1h\nload: export.yaml\n{settings}")).unwrap();
    let variant = read_scenario(&scenario, None).unwrap().remove(0);
    let outcome = variant.play(Outputs { journal: Some(&journal), ..Outputs::default() }).unwrap();
    let movement = |line: &str| {
        let change: Value = serde_json::from_str(line).unwrap();
        let metadata = &change["object"]["metadata"];
        match change["type"].as_str().filter(|_| change["object"]["kind"] == "Pod")? {
            "ADDED" => Some(format!("+{}", metadata["generateName"].as_str()?)),
            "DELETED" => Some(format!("-{}", metadata["name"].as_str()?)),
            _ => None,
        }
    };
    let mut movements: Vec<String> = fs::read_to_string(journal).unwrap().lines().filter_map(movement).collect();
    movements.sort();
    (serde_json::to_value(outcome).unwrap()["import"]["standIns"].take(), movements)
}

#[test]
fn they_are_named_and_move_nothing() {
    let (stand_ins, movements) = play(GROUPS);
    let mut names: Vec<String> = serde_json::from_value(stand_ins).unwrap();
    names.sort();
    let expected = [
        "DaemonSet default/agent",
        "Job default/report",
        "ReplicaSet default/shop-5d8f",
        "ReplicaSet default/web",
        "ReplicationController default/old",
        "StatefulSet default/db",
    ];
    assert_eq!(names, expected);
    assert_eq!(movements, [""; 0]);
}

#[test]
fn there_are_none_without_node_groups() {
    assert_eq!(play("").0, Value::Null);
}

#[test]
fn each_brings_its_pod_back() {
    let pods = ["agent-a", "db-1", "old-a", "report-a", "shop-5d8f-a", "web-a"];
    let steps = pods.map(|pod| format!("{{at: 5s, delete: pod/{pod}}}")).join(", ");
    let added = pods.map(|pod| format!("+{}", &pod[..pod.len() - 1]));
    assert_eq!(play(&format!("{GROUPS}\nsteps: [{steps}]")).1, [added, pods.map(|pod| format!("-{pod}"))].concat());
}

#[test]
fn a_daemon_appears_on_new_nodes_of_the_groups_that_have_it() {
    let groups = |general, gpu| {
        format!(
            "nodeGroups: [{{name: general, nodes: [one, two, bare], size: {general}}}, {{name: gpu, nodes: [gpu], size: {gpu}}}]"
        )
    };
    assert_eq!(play(&groups(5, 1)).1, ["+agent-"; 2]);
    assert_eq!(play(&groups(3, 2)).1, [""; 0]);
}
