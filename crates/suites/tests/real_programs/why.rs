//! `towtank why`, about Pods that kubectl made.

use crate::shell::Shell;

#[test]
fn why_names_the_node_of_a_placed_pod() {
    let shell = Shell::with_application();
    let pod = shell.run("kubectl get pods -l app=seats -o name");
    let node = shell.run(&format!("kubectl get {pod} -o jsonpath={{.spec.nodeName}}"));
    shell.expect_parts(&format!("towtank why {pod}"), &[&node]);
    let json = shell.run(&format!("towtank why {pod} -o json"));
    assert!(serde_json::from_str::<serde_json::Value>(&json).unwrap().is_object() && json.contains(&node), "{json}");
}

#[test]
fn why_names_what_a_pending_pod_lacks() {
    let shell = Shell::new();
    shell.run("kubectl create namespace quay");
    shell.run("kubectl -n quay wait --for=create serviceaccount/default");
    shell.run("kubectl -n quay apply -f oversized.yaml");
    shell.run("kubectl -n quay wait --for=condition=PodScheduled=false pod/oversized");
    shell.expect_parts(
        "kubectl -n quay get pod oversized -o jsonpath={.status.conditions[*].message}",
        &["0/3 nodes are available: 3 Insufficient memory."],
    );
    shell.expect_parts("towtank why pod/oversized -n quay", &["memory", "64Ti"]);
    shell.expect_failure("towtank why pod/oversized", "not found");
}
