//! Changing objects from files: `diff`, both kinds of `apply`, and lists.

use crate::shell::Shell;

#[test]
fn diff_shows_a_change_without_making_it() {
    let shell = Shell::with_application();
    shell.expect("kubectl diff -f ferry.yaml", "");
    shell.edit("ferry.yaml", "replicas: 3", "replicas: 4");
    let diff = shell.attempt("kubectl diff -f ferry.yaml");
    assert_eq!(diff.status.code(), Some(1), "{diff}");
    let changes: Vec<_> = diff.stdout.lines().filter(|line| line.starts_with("- ") || line.starts_with("+ ")).collect();
    assert_eq!(changes, ["-  generation: 1", "+  generation: 2", "-  replicas: 3", "+  replicas: 4"], "{diff}");
    shell.expect("kubectl get deployment booking -o jsonpath={.spec.replicas}", "3");
}

#[test]
fn apply_removes_what_left_the_file_and_keeps_what_others_added() {
    let shell = Shell::with_application();
    shell.run("kubectl set env deployment/booking -c server TIDE=high");
    shell.edit("ferry.yaml", r#"- {name: CACHE, value: "seats:6379"}"#, "");
    shell.expect_parts("kubectl apply -f ferry.yaml", &["deployment.apps/booking configured"]);
    shell.expect("kubectl get deployment booking -o jsonpath={..env[*].name}", "MERCHANT TIDE");
}

#[test]
fn server_side_apply_reports_a_conflict_until_forced() {
    let shell = Shell::new();
    let apply = "kubectl apply --server-side --field-manager deployer -f ferry.yaml";
    shell.expect_parts(apply, &["deployment.apps/booking serverside-applied"]);
    shell.run("kubectl scale deployment/booking --replicas 5");
    shell.expect_failure(apply, r#"conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas"#);
    shell.run(&format!("{apply} --force-conflicts"));
    shell.expect("kubectl get deployment booking -o jsonpath={.spec.replicas}", "3");
    shell.expect("kubectl get configmap routes -o jsonpath={.metadata.managedFields[*].manager}", "deployer");
}

#[test]
fn server_side_apply_takes_over_from_client_side_apply() {
    let shell = Shell::with_application();
    shell.run("kubectl apply --server-side -f ferry.yaml");
    shell.edit("ferry.yaml", "harbours: north,south,island", "piers: east");
    shell.run("kubectl apply --server-side -f ferry.yaml");
    shell.expect("kubectl get configmap routes -o jsonpath={.data}", r#"{"piers":"east"}"#);
}

#[test]
fn bad_manifests_are_refused_with_their_cause() {
    let shell = Shell::new();
    shell.edit("ferry.yaml", "replicas: 3", "replicsa: 3");
    shell.expect_failure("kubectl apply -f ferry.yaml", r#"unknown field "spec.replicsa""#);
    shell.edit("ferry.yaml", "replicsa: 3", "replicas: -3");
    shell.expect_failure(
        "kubectl apply -f ferry.yaml",
        "spec.replicas: Invalid value: -3: must be greater than or equal to 0",
    );
    shell.expect_failure("kubectl get deployment booking", "NotFound");
}

#[test]
fn a_list_file_is_applied_and_checked_by_the_client() {
    let shell = Shell::new();
    shell.expect("kubectl apply -f list.yaml", "configmap/fares created\nservice/fares created");
    shell.expect("kubectl get configmap fares -o jsonpath={.data.adult}", "12");
    shell.edit("list.yaml", "ports:", "prots:");
    shell.expect_failure("kubectl apply -f list.yaml", r#"unknown field "prots""#);
}

#[test]
fn what_get_exports_can_be_edited_and_put_back() {
    let shell = Shell::with_application();
    shell.save("kubectl get configmap/routes service/gateway -o yaml", "export.yaml");
    shell.edit("export.yaml", "harbours: north,south,island", "harbours: north");
    shell.expect("kubectl replace -f export.yaml", "configmap/routes replaced\nservice/gateway replaced");
    shell.expect("kubectl get configmap routes -o jsonpath={.data.harbours}", "north");
    shell.expect_failure("kubectl replace -f export.yaml", "the object has been modified");
}
