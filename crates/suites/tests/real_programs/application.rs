//! An application of several services comes up, and goes away again.

use crate::shell::{Shell, until_printed};

const OBJECTS: [&str; 10] = [
    "serviceaccount/booking",
    "configmap/routes",
    "secret/payments",
    "deployment.apps/booking",
    "deployment.apps/gateway",
    "deployment.apps/seats",
    "deployment.apps/timetable",
    "service/booking",
    "service/gateway",
    "service/seats",
];

#[test]
fn apply_creates_every_object_and_warns_of_nothing() {
    let shell = Shell::new();
    let applied = shell.attempt("kubectl apply -f ferry.yaml");
    assert_eq!(applied.stderr, "");
    assert_eq!(applied.stdout, OBJECTS.map(|object| format!("{object} created\n")).concat());
    shell.expect("kubectl get secret payments -o jsonpath={.data.merchant}", "ZmVycnktbGluZQ==");
}

#[test]
fn every_pod_runs_on_a_node_with_an_address_of_its_own() {
    let shell = Shell::with_application();
    shell.expect("kubectl get pods -o jsonpath={.items[*].status.phase}", &["Running"; 7].join(" "));
    let nodes = shell.run("kubectl get nodes -o jsonpath={.items[*].metadata.name}");
    for node in shell.run("kubectl get pods -o jsonpath={.items[*].spec.nodeName}").split(' ') {
        assert!(nodes.split(' ').any(|known| known == node), "{node:?} is not one of {nodes}");
    }
    let addresses = shell.run("kubectl get pods -o jsonpath={.items[*].status.podIP}");
    assert_eq!(addresses.split(' ').collect::<std::collections::BTreeSet<_>>().len(), 7, "{addresses}");
}

#[test]
fn applying_again_changes_nothing() {
    let shell = Shell::with_application();
    let versions = "kubectl get secrets,configmaps,services -o jsonpath={..resourceVersion}";
    let before = shell.run(versions);
    shell
        .expect_parts("kubectl apply -f ferry.yaml", &["deployment.apps/booking unchanged", "service/seats unchanged"]);
    shell.expect(versions, &before);
    shell.expect("kubectl get deployments -o jsonpath={.items[*].metadata.generation}", "1 1 1 1");
}

#[test]
fn deleting_the_file_leaves_nothing() {
    let shell = Shell::with_application();
    assert_eq!(shell.run("kubectl delete -f ferry.yaml").lines().count(), OBJECTS.len());
    shell.until("kubectl get all -o name", "service/kubernetes");
}

#[test]
fn sigterm_stops_towtank_while_a_watch_is_open() {
    let shell = Shell::new();
    let mut watch = shell.spawn("kubectl get namespaces -w");
    until_printed(&mut watch, "default Active");
    shell.towtank.terminate().unwrap().success().unwrap();
}
