//! `get`, `describe` and `explain`.

use crate::shell::{Shell, until_printed};

#[test]
fn get_prints_each_kind_in_its_own_columns() {
    let shell = Shell::with_application();
    let tables: [(&str, &[&str]); 8] = [
        ("pods", &["NAME READY STATUS RESTARTS AGE IP NODE NOMINATED NODE READINESS GATES", " 2/2 Running 0 "]),
        ("deployments", &["NAME READY UP-TO-DATE AVAILABLE AGE CONTAINERS IMAGES SELECTOR", "booking 3/3 3 3 "]),
        ("replicasets", &["NAME DESIRED CURRENT READY AGE CONTAINERS IMAGES SELECTOR", " proxy,metrics "]),
        (
            "services",
            &["NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE SELECTOR", "seats ClusterIP None <none> 6379/TCP"],
        ),
        ("nodes", &["NAME STATUS ROLES AGE VERSION INTERNAL-IP EXTERNAL-IP OS-IMAGE KERNEL-VERSION", " Ready "]),
        ("configmaps", &["NAME DATA AGE", "routes 1 "]),
        ("secrets", &["NAME TYPE DATA AGE", "payments Opaque 1 "]),
        ("namespaces", &["NAME STATUS AGE", "kube-system Active "]),
    ];
    for (kind, parts) in tables {
        shell.expect_parts(&format!("kubectl get {kind} -o wide"), parts);
    }
}

#[test]
fn get_selects_sorts_and_pages() {
    let shell = Shell::with_application();
    let names = "kubectl get deployments -o jsonpath={.items[*].metadata.name}";
    shell.expect(&format!("{names} --chunk-size 1"), "booking gateway seats timetable");
    shell.expect(&format!("{names} -l 'app in (seats, gateway)'"), "gateway seats");
    shell.expect(&format!("{names} --field-selector metadata.name!=seats"), "booking gateway timetable");
    let sorted = shell.run("kubectl get deployments --sort-by .spec.replicas");
    assert!(sorted.lines().last().unwrap().starts_with("booking "), "{sorted}");
    shell.expect_failure("kubectl get pods --field-selector spec.colour=red", "field label not supported: spec.colour");
    shell.expect_failure("kubectl get pod absent", r#"(NotFound): pods "absent" not found"#);
}

#[test]
fn a_watch_follows_a_pod_from_creation_to_deletion() {
    let shell = Shell::with_application();
    let mut watch = shell.spawn("kubectl get pods -w --output-watch-events");
    until_printed(&mut watch, "ADDED timetable-");
    shell.run("kubectl run probe --image ferry.example/probe:1.0");
    until_printed(&mut watch, "ADDED probe 0/1 Pending");
    until_printed(&mut watch, "MODIFIED probe 1/1 Running");
    shell.run("kubectl delete pod probe");
    until_printed(&mut watch, "MODIFIED probe 1/1 Terminating");
    until_printed(&mut watch, "DELETED probe");
}

#[test]
fn describe_gathers_what_belongs_to_an_object() {
    let shell = Shell::with_application();
    shell.expect_parts(
        "kubectl describe deployment booking",
        &[
            "Replicas: 3 desired | 3 updated | 3 total | 3 available | 0 unavailable",
            "RollingUpdateStrategy: 25% max unavailable, 25% max surge",
            "Available True MinimumReplicasAvailable",
            "NewReplicaSet: booking-",
        ],
    );
    shell.expect_parts(
        "kubectl describe pods -l app=booking",
        &[
            "Controlled By: ReplicaSet/booking-",
            "Reason: Completed",
            "State: Running",
            "cpu: 250m",
            "QoS Class: Burstable",
        ],
    );
    shell.expect_parts(
        "kubectl describe service gateway",
        &["Type: LoadBalancer", "TargetPort: http/TCP", "NodePort: http 3"],
    );
    shell.expect_parts(
        "kubectl describe nodes",
        &["Non-terminated Pods:", "default timetable-", "Allocated resources:"],
    );
    shell.expect_parts("kubectl describe namespace default", &["Status: Active", "No resource quota."]);
}

#[test]
fn explain_knows_the_fields_from_either_openapi() {
    let shell = Shell::new();
    shell.expect_parts(
        "kubectl explain deployment.spec.strategy",
        &["GROUP: apps", "FIELD: strategy <DeploymentStrategy>", "rollingUpdate <RollingUpdateDeployment>"],
    );
    shell.expect_parts(
        "kubectl explain pod.spec.containers --recursive",
        &["containerPort <integer>", "args <[]string>"],
    );
    shell.expect_parts("kubectl explain service.spec --output plaintext-openapiv2", &["selector <map[string]string>"]);
    shell.expect_failure("kubectl explain pod.spec.colour", r#"field "colour" does not exist"#);
}

#[test]
fn discovery_gives_the_version_and_the_kinds() {
    let shell = Shell::new();
    shell.expect_parts("kubectl version", &["Server Version: v1.34."]);
    shell.expect_parts("kubectl api-resources", &["pods po v1 true Pod", "deployments deploy apps/v1 true Deployment"]);
}
