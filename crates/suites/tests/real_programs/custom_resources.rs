//! A CustomResourceDefinition and its objects.

use crate::shell::Shell;

fn with_vessels() -> Shell {
    let shell = Shell::new();
    shell.run("kubectl apply -f vessel-definition.yaml");
    shell.run("kubectl wait --for=condition=Established crd/vessels.ferry.example");
    shell.expect(
        "kubectl apply -f vessels.yaml",
        "vessel.ferry.example/gannet created\nvessel.ferry.example/puffin created",
    );
    shell
}

#[test]
fn custom_objects_are_listed_and_explained() {
    let shell = with_vessels();
    shell.expect_parts("kubectl get vsl", &["NAME AGE gannet ", " puffin "]);
    shell.expect("kubectl get vessels -l route=island -o jsonpath={.items[*].spec.seats}", "240");
    shell.expect_parts("kubectl explain vessel.spec", &["seats <integer>", "How many passengers it may carry."]);
}

#[test]
fn custom_objects_are_patched_and_applied() {
    let shell = with_vessels();
    shell.edit("vessels.yaml", "seats: 80", "seats: 90");
    shell.expect_parts("kubectl apply -f vessels.yaml", &["gannet unchanged", "puffin configured"]);
    shell.run(r#"kubectl patch vessel puffin --subresource status --type merge -p '{"status": {"harbour": "north"}}'"#);
    shell.run("kubectl apply --server-side -f vessels.yaml");
    shell.expect(
        "kubectl get vessel puffin -o 'jsonpath={.spec.seats} {.status.harbour} {.metadata.generation}'",
        "90 north 2",
    );
    shell.expect_failure(
        r#"kubectl patch vessel puffin -p '{"spec": {"seats": 1}}'"#,
        "strategic-merge-patch+json is not supported",
    );
}

#[test]
fn deleting_the_definition_takes_its_objects() {
    let shell = with_vessels();
    shell.run("kubectl delete -f vessel-definition.yaml");
    shell.until("kubectl api-resources --api-group ferry.example -o name", "");
    shell.run("kubectl apply -f vessel-definition.yaml");
    shell.until("kubectl get vessels -o jsonpath={.items}", "[]");
}
