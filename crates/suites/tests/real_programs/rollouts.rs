//! Creating, scaling, updating and rolling back Deployments.

use crate::shell::Shell;

#[track_caller]
fn until_rolled_out(shell: &Shell, name: &str, images: &[&str]) {
    let done = format!("deployment \"{name}\" successfully rolled out");
    shell.expect_parts(&format!("kubectl rollout status deployment/{name}"), &[&done]);
    shell.until(
        &format!("kubectl get pods -l app={name} -o jsonpath={{..spec.containers[0].image}}"),
        &images.join(" "),
    );
}

#[test]
fn create_deployment_and_expose_it() {
    let shell = Shell::new();
    shell.expect("kubectl create deployment kiosk --image kiosk:1 --replicas 2", "deployment.apps/kiosk created");
    until_rolled_out(&shell, "kiosk", &["kiosk:1"; 2]);
    shell.expect_failure("kubectl create deployment kiosk --image kiosk:1", r#""kiosk" already exists"#);
    shell.run("kubectl expose deployment kiosk --port 80");
    assert!(shell.run("kubectl get service kiosk -o jsonpath={.spec.clusterIP}").starts_with("10.96."));
}

#[test]
fn set_image_rolls_out_and_undo_rolls_back() {
    let shell = Shell::with_application();
    let replicas = "kubectl get replicasets -l app=booking --sort-by .spec.template.spec.containers[0].image \
                    -o jsonpath={.items[*].spec.replicas}";
    shell.run("kubectl set image deployment/booking server=ferry.example/booking:2.0");
    until_rolled_out(&shell, "booking", &["ferry.example/booking:2.0"; 3]);
    shell.expect(replicas, "0 3");

    shell.expect("kubectl rollout undo deployment/booking", "deployment.apps/booking rolled back");
    until_rolled_out(&shell, "booking", &["ferry.example/booking:1.0"; 3]);
    shell.expect(replicas, "3 0");
    shell.expect_parts("kubectl rollout history deployment/booking", &["CHANGE-CAUSE 2 <none> 3 <none>"]);
}

#[test]
fn set_image_leaves_the_other_container_alone() {
    let shell = Shell::with_application();
    shell.run("kubectl set image deployment/gateway proxy=gateway:2");
    until_rolled_out(&shell, "gateway", &["gateway:2"; 2]);
    shell.expect(
        "kubectl get deployment gateway -o jsonpath={..containers[*].image}",
        "gateway:2 ferry.example/metrics:1.0",
    );
}

#[test]
fn restart_recreates_the_pod() {
    let shell = Shell::with_application();
    let before = shell.run("kubectl get pods -l app=seats -o name");
    shell.run("kubectl rollout restart deployment/seats");
    until_rolled_out(&shell, "seats", &["ferry.example/seats:1.0"]);
    shell.expect_failure(&format!("kubectl get {before}"), "NotFound");
}

#[test]
fn a_paused_deployment_rolls_out_when_resumed() {
    let shell = Shell::with_application();
    shell.run("kubectl rollout pause deployment/timetable");
    shell.run("kubectl set image deployment/timetable server=timetable:2");
    shell.until("kubectl get deployment timetable -o jsonpath={.status.observedGeneration}", "3");
    shell.expect("kubectl get replicasets -l app=timetable -o jsonpath={..image}", "ferry.example/timetable:1.0");
    shell.run("kubectl rollout resume deployment/timetable");
    until_rolled_out(&shell, "timetable", &["timetable:2"]);
}

#[test]
fn scale_goes_up_and_down_and_checks_its_precondition() {
    let shell = Shell::with_application();
    shell.expect("kubectl scale deployment/timetable --replicas 5", "deployment.apps/timetable scaled");
    until_rolled_out(&shell, "timetable", &["ferry.example/timetable:1.0"; 5]);
    shell.expect_failure("kubectl scale deployment/timetable --current-replicas 4 --replicas 0", "to be 4, was 5");
    shell.run("kubectl scale deployment/timetable --current-replicas 5 --replicas 0");
    until_rolled_out(&shell, "timetable", &[]);
}
