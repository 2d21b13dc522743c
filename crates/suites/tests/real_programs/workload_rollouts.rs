//! `kubectl rollout` on DaemonSets and StatefulSets.

use crate::shell::Shell;

fn update_undo_and_restart(kind: &str, name: &str, done: &str) {
    let (shell, set) = (Shell::new(), format!("{kind}/{name}"));
    let pods = |field: &str| format!("kubectl get pods -l app={name} -o jsonpath={{.items[*].{field}}}");
    let until_rolled_out = |version: u32| {
        shell.expect_parts(&format!("kubectl rollout status {set}"), &[done]);
        shell.until(&pods("spec.containers[0].image"), &vec![format!("{name}:{version}"); 3].join(" "));
    };
    shell.run("kubectl apply -f sets.yaml");
    until_rolled_out(1);
    shell.run(&format!("kubectl annotate {set} kubernetes.io/change-cause=upgrade"));
    shell.run(&format!("kubectl set image {set} main={name}:2"));
    until_rolled_out(2);
    shell.expect_parts(&format!("kubectl rollout history {set}"), &["CHANGE-CAUSE 1 <none> 2 upgrade"]);
    shell.expect_parts(&format!("kubectl rollout history {set} --revision 1"), &[&format!("Image: {name}:1")]);

    shell.expect(&format!("kubectl rollout undo {set}"), &format!("{kind}.apps/{name} rolled back"));
    until_rolled_out(1);
    shell.expect_parts(&format!("kubectl rollout history {set}"), &["CHANGE-CAUSE 2 upgrade 3 <none>"]);
    // kubectl compares the bytes of the revision's data with its own encoding of the template.
    shell.expect_parts(&format!("kubectl rollout undo {set} --to-revision 3"), &["skipped rollback"]);

    let before = shell.run(&pods("metadata.uid"));
    shell.run(&format!("kubectl rollout restart {set}"));
    until_rolled_out(1);
    let after = shell.run(&pods("metadata.uid"));
    assert!(before.split(' ').all(|uid| !after.contains(uid)), "{before} and then {after}");
}

#[test]
fn a_daemon_set_rolls_out_and_back() {
    update_undo_and_restart("daemonset", "beacon", "successfully rolled out");
}

#[test]
fn a_stateful_set_rolls_out_and_back() {
    update_undo_and_restart("statefulset", "ledger", "roll out complete: 3 new pods have been updated");
}
