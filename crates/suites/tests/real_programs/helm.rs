//! The life of the chart that `helm create` makes.

use crate::shell::Shell;

const DEPLOYMENT: &str = "kubectl -n quay get deployment web-site -o 'jsonpath={.status.readyReplicas} {..image}'";

fn install_upgrade_and_uninstall(flags: &str) {
    let shell = Shell::new();
    shell.run("helm create site");
    let install = format!("helm -n quay install web site --create-namespace --wait --set image.tag=1 {flags}");
    shell.expect_parts(&install, &["STATUS: deployed", "REVISION: 1"]);
    shell.expect(DEPLOYMENT, "1 nginx:1");

    let upgrade = "helm -n quay upgrade web site --wait --set image.tag=2,replicaCount=3,ingress.enabled=true";
    shell.expect_parts(upgrade, &["STATUS: deployed", "REVISION: 2"]);
    shell.expect(DEPLOYMENT, "3 nginx:2");
    shell.expect("kubectl -n quay get ingresses -o name", "ingress.networking.k8s.io/web-site");

    shell.run("helm -n quay rollback web 1 --wait");
    shell.expect(DEPLOYMENT, "1 nginx:1");
    shell.expect("kubectl -n quay get ingresses -o name", "");
    shell.expect_parts("helm -n quay history web", &["superseded", "Rollback to 1"]);

    shell.expect("helm -n quay uninstall web --wait", r#"release "web" uninstalled"#);
    shell.until("kubectl -n quay get all,secrets,serviceaccounts -o name", "serviceaccount/default");
}

#[test]
fn with_server_side_apply() {
    install_upgrade_and_uninstall("");
}

#[test]
fn with_client_side_patches() {
    install_upgrade_and_uninstall("--server-side=false");
}
