//! `kubectl delete`, and the controllers that finish its work.

use crate::shell::Shell;

const BOOKING: &str = "kubectl get deployments,replicasets,pods -l app=booking -o name";

#[test]
fn background_deletion_collects_only_the_dependents() {
    let shell = Shell::with_application();
    shell.run("kubectl delete deployment booking --cascade=background");
    shell.until(BOOKING, "");
    assert_eq!(shell.run("kubectl get pods -o name").lines().count(), 4);
}

#[test]
fn foreground_deletion_keeps_the_owner_until_its_pods_are_gone() {
    let shell = Shell::with_application();
    let pod = shell.run("kubectl get pods -l app=booking -o jsonpath={.items[0].metadata.name}");
    shell.run(&format!(r#"kubectl patch pod {pod} -p '{{"metadata": {{"finalizers": ["ferry.example/hold"]}}}}'"#));
    shell.run("kubectl delete deployment booking --cascade=foreground --wait=false");
    shell.until("kubectl get pods -l app=booking -o jsonpath={.items[*].metadata.name}", &pod);
    shell.expect("kubectl get deployment booking -o jsonpath={.metadata.finalizers[*]}", "foregroundDeletion");
    shell.run(&format!(r#"kubectl patch pod {pod} -p '{{"metadata": {{"finalizers": null}}}}'"#));
    shell.until(BOOKING, "");
}

#[test]
fn orphans_keep_running_and_are_adopted_again() {
    let shell = Shell::with_application();
    let pods = "kubectl get pods -l app=booking -o name";
    let owners = "kubectl get replicasets -l app=booking -o jsonpath={.items[*].metadata.ownerReferences[*].name}";
    let before = shell.run(pods);
    shell.run("kubectl delete deployment booking --cascade=orphan");
    shell.expect(owners, "");
    shell.run("kubectl apply -f ferry.yaml");
    shell.run("kubectl rollout status deployment/booking");
    shell.expect(owners, "booking");
    shell.expect(pods, &before);
}

#[test]
fn a_deleted_pod_is_replaced() {
    let shell = Shell::with_application();
    let pods = "kubectl get pods -l app=seats -o name";
    let before = shell.run(pods);
    shell.run(&format!("kubectl delete {before}"));
    shell.until("kubectl get pods -l app=seats -o jsonpath={.items[*].status.phase}", "Running");
    assert_ne!(shell.run(pods), before);
}

#[test]
fn deleting_a_namespace_empties_it_and_refuses_new_content() {
    let shell = Shell::new();
    shell.run("kubectl create namespace harbour");
    shell.run("kubectl -n harbour apply -f ferry.yaml");
    shell.run("kubectl -n harbour wait --for=condition=Available deployments --all");
    shell.run(r#"kubectl -n harbour patch configmap routes -p '{"metadata": {"finalizers": ["ferry.example/hold"]}}'"#);
    shell.run("kubectl delete namespace harbour --wait=false");
    shell.until("kubectl -n harbour get all,secrets,serviceaccounts,configmaps -o name", "configmap/routes");
    shell.expect("kubectl get namespace harbour -o jsonpath={.status.phase}", "Terminating");
    shell.expect_failure("kubectl -n harbour create configmap late", "because it is being terminated");
    shell.run(r#"kubectl -n harbour patch configmap routes -p '{"metadata": {"finalizers": null}}'"#);
    shell.until("kubectl get namespace harbour --ignore-not-found", "");
    shell.expect_failure("kubectl delete namespace default", "this namespace may not be deleted");
}
