//! `kubectl drain` against a disruption budget, and the certificate that Pods would be given.

use crate::shell::Shell;

#[test]
fn drain_waits_for_the_budget() {
    let shell = Shell::new();
    shell.run("kubectl create deployment web --image=web --replicas=3");
    shell.run("kubectl create poddisruptionbudget web --selector=app=web --min-available=3");
    shell.until("kubectl get pdb web -o 'jsonpath={.status.currentHealthy} {.status.disruptionsAllowed}'", "3 0");
    let node = shell.run("kubectl get pods -o jsonpath={.items[0].spec.nodeName}");
    let pods_there = format!("kubectl get pods --field-selector=spec.nodeName={node} -o name");
    let before = shell.run(&pods_there);

    shell.expect_failure(&format!("kubectl drain {node} --timeout=1s"), "would violate the pod's disruption budget");
    shell.expect(&pods_there, &before);

    shell.run("kubectl scale deployment web --replicas=4");
    shell.until("kubectl get pdb web -o jsonpath={.status.disruptionsAllowed}", "1");
    shell.run(&format!("kubectl drain {node}"));
    shell.expect(&pods_there, "");
    shell.until("kubectl get pdb web -o jsonpath={.status.currentHealthy}", "4");
}

#[test]
fn the_published_certificate_verifies_the_server() {
    let shell = Shell::new();
    shell.save(r"kubectl get configmap kube-root-ca.crt -o jsonpath={.data.ca\.crt}", "published.crt");
    shell.expect("kubectl --certificate-authority=published.crt get namespace default -o name", "namespace/default");
}
