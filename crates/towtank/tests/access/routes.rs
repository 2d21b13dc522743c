//! Every route, tried by everyone who should be turned away.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use kube::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{create, file_flag, send};
use crate::Cluster;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const SECRET: &str = "the-launch-code";
const DEFAULT: &str = "/api/v1/namespaces/default";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const WHY: &str = "/towtank/v1/why/namespaces/default";
const FIT: &str = "/towtank/v1/fit/namespaces/default";

async fn read(client: &Client, path: &str) -> Value {
    serde_json::from_str(&send(client, "GET", path, &Value::Null).await.1).unwrap()
}

async fn every_path(admin: &Client) -> Vec<String> {
    // The last line is not served, which a stranger must not learn either.
    let fixed = "/ /api /apis /version /metrics /openapi/v2 /openapi/v3 /openapi/v3/api/v1 /openapi/v3/apis/example.com/v1 \
        /healthz /healthz/ping /livez /livez/ping /readyz /readyz/ping \
        /logs /debug/pprof /.well-known/openid-configuration /openid/v1/jwks /towtank/v1 /apis/example.com/v1/missing";
    let mut paths: Vec<String> = fixed.split(' ').map(String::from).collect();
    paths.extend([FIT.into(), format!("{FIT}/pod/vault"), format!("{WHY}/pod/vault"), format!("{WHY}/secret/vault")]);
    let groups = read(admin, "/apis").await;
    let groups = groups["groups"].as_array().unwrap();
    paths.extend(groups.iter().map(|group| format!("/apis/{}", group["name"].as_str().unwrap())));
    let versions = groups.iter().flat_map(|group| group["versions"].as_array().unwrap());
    let roots = versions.map(|version| format!("/apis/{}", version["groupVersion"].as_str().unwrap()));
    for root in roots.chain(["/api/v1".into()]) {
        for resource in read(admin, &root).await["resources"].as_array().unwrap() {
            let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
            let name = resource["name"].as_str().unwrap();
            match name.split_once('/') {
                Some((parent, subresource)) => paths.push(format!("{root}{scope}/{parent}/vault/{subresource}")),
                None => paths.extend([
                    format!("{root}/{name}"),
                    format!("{root}{scope}/{name}?watch=1&timeoutSeconds=1"),
                    format!("{root}{scope}/{name}/vault"),
                    format!("{root}/watch{scope}/{name}/vault?timeoutSeconds=1"),
                ]),
            }
        }
        paths.push(root);
    }
    paths
}

/// Signed with a key that the cluster accepts, and good but for its expiry.
fn token_until(key: &rcgen::KeyPair, account: &Value, expiry: i64) -> String {
    let (issuer, metadata) = ("https://kubernetes.default.svc", &account["metadata"]);
    let private = json!({"namespace": "default", "serviceaccount": {"name": metadata["name"], "uid": metadata["uid"]}});
    let parts =
        [json!({"alg": "ES256"}), json!({"iss": issuer, "aud": [issuer], "exp": expiry, "kubernetes.io": private})];
    let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let (algorithm, random) = (&ring::signature::ECDSA_P256_SHA256_FIXED_SIGNING, ring::rand::SystemRandom::new());
    let pair = ring::signature::EcdsaKeyPair::from_pkcs8(algorithm, key.serialized_der(), &random).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(pair.sign(&random, signed.as_bytes()).unwrap()))
}

async fn grant(admin: &Client, name: &str, subject: Value, rules: Value) {
    create(admin, &format!("{RBAC}/clusterroles"), json!({"metadata": {"name": name}, "rules": rules})).await;
    let binding =
        json!({"metadata": {"name": name}, "roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [subject]});
    create(admin, &format!("{RBAC}/clusterrolebindings"), binding).await;
}

/// A Secret, and a Pod that uses it.
async fn fill_vault(admin: &Client) {
    let metadata = json!({"name": "vault"});
    create(admin, &format!("{DEFAULT}/secrets"), json!({"metadata": metadata, "stringData": {"code": SECRET}})).await;
    let containers = json!([{"name": "a", "image": "a", "envFrom": [{"secretRef": {"name": "vault"}}]}]);
    create(admin, &format!("{DEFAULT}/pods"), json!({"metadata": metadata, "spec": {"containers": containers}})).await;
}

async fn define_safes(admin: &Client) {
    let scale = json!({"specReplicasPath": ".spec.doors", "statusReplicasPath": ".status.doors"});
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let subresources = json!({"status": {}, "scale": scale});
    let versions =
        json!([{"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": subresources}]);
    let names = json!({"kind": "Safe", "plural": "safes"});
    let spec = json!({"group": "example.com", "names": names, "scope": "Namespaced", "versions": versions});
    let definition = json!({"metadata": {"name": "safes.example.com"}, "spec": spec});
    create(admin, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).await;
}

/// What the default roles give to those whom no other role names.
fn is_open(is_known: bool, method: &str, path: &str) -> bool {
    let is_public = matches!(path, "/version" | "/healthz" | "/livez" | "/readyz");
    let depth = path.matches('/').count();
    let is_discovery =
        path.starts_with("/openapi/") || path.starts_with("/apis") && depth <= 3 || matches!(path, "/api" | "/api/v1");
    match method {
        "GET" => is_public || is_known && is_discovery,
        "POST" => is_known && path.contains("/selfsubject"),
        _ => false,
    }
}

#[tokio::test]
async fn no_route_lets_a_stranger_in_and_no_secret_shows() {
    let (folder, key) =
        (TempDir::new().unwrap(), rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap());
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap();
    let (log, audit_log) = (folder.path().join("log"), folder.path().join("audit"));
    let flags = [
        &file_flag(&folder, "service-account-key-file", &certificate.pem()),
        &file_flag(&folder, "token-auth-file", "bobs-own-token,bob,1"),
        &file_flag(
            &folder,
            "audit-policy-file",
            "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}]}",
        ),
        &format!("--audit-log-path={}", audit_log.display()),
        "--nodes=1",
        "-v=9",
    ];
    let cluster = Cluster::logging_to(std::fs::File::create(&log).unwrap().into(), &flags);
    let admin = cluster.client().await;
    fill_vault(&admin).await;
    let account = create(&admin, &format!("{DEFAULT}/serviceaccounts"), json!({"metadata": {"name": "robot"}})).await;
    let everything =
        json!([{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}, {"verbs": ["*"], "nonResourceURLs": ["*"]}]);
    grant(&admin, "robot", json!({"kind": "ServiceAccount", "namespace": "default", "name": "robot"}), everything)
        .await;
    let (fresh, expired) = (token_until(&key, &account, i64::MAX), token_until(&key, &account, 1));
    let robot = cluster.client_as(json!({"token": fresh})).await;
    assert_eq!(send(&robot, "GET", &format!("{DEFAULT}/secrets/vault"), &Value::Null).await.0, 200);

    define_safes(&admin).await;
    let paths = every_path(&admin).await;
    assert!(paths.len() > 300 && paths.contains(&format!("{DEFAULT}/secrets/vault")));
    assert!(paths.iter().any(|path| path.ends_with("/safes/vault/scale")));
    let mut shown = String::new();
    for (token, refusal) in
        [(None, 403), (Some("a-wrong-token"), 401), (Some(&*expired), 401), (Some("bobs-own-token"), 403)]
    {
        let client = cluster.client_as(json!({"token": token})).await;
        for (path, method) in paths.iter().flat_map(|path| METHODS.map(|method| (path, method))) {
            let (code, text) = send(&client, method, path, &Value::Null).await;
            let is_open = refusal == 403 && is_open(token.is_some(), method, path);
            assert_eq!(code == refusal, !is_open, "{method} {path} with {token:?}: {code} {text}");
            shown += &text;
        }
    }
    for path in paths.iter().filter(|path| path.starts_with("/towtank/") || *path == "/metrics") {
        shown += &send(&admin, "GET", path, &Value::Null).await.1;
    }
    assert!(shown.contains("apiserver_request_total"));
    for file in [log, audit_log] {
        let text = std::fs::read_to_string(file).unwrap();
        assert!(text.contains("/secrets/vault"));
        shown += &text;
    }
    for secret in [SECRET, &BASE64_STANDARD.encode(SECRET), "bobs-own-token", "a-wrong-token", &fresh, &expired] {
        assert!(!shown.contains(secret), "{secret} shows");
    }
}

#[tokio::test]
async fn why_and_fit_answer_only_those_who_may_read_what_they_draw_on() {
    let folder = TempDir::new().unwrap();
    let cluster = Cluster::up(&["--nodes=1", &file_flag(&folder, "token-auth-file", "token,bob,1")]);
    let (admin, bob) = (cluster.client().await, cluster.client_as(json!({"token": "token"})).await);
    fill_vault(&admin).await;
    let rule = |verb: &str, group: &str, resource: &str| json!([{"verbs": [verb], "apiGroups": [group], "resources": [resource]}]);
    let steps = [
        (json!([{"verbs": ["get"], "nonResourceURLs": ["/towtank/*"]}]), ["cannot get resource"; 2]),
        (rule("get", "", "pods"), ["cannot list resource"; 2]),
        (rule("list", "", "pods"), ["cannot list resource"; 2]),
        (rule("list", "*", "*"), ["", "cannot create resource"]),
        (rule("create", "", "pods"), [""; 2]),
    ];
    for (number, (rules, refusals)) in steps.into_iter().enumerate() {
        grant(&admin, &format!("step-{number}"), json!({"kind": "User", "name": "bob"}), rules).await;
        for (root, refusal) in [WHY, FIT].into_iter().zip(refusals) {
            let (code, text) = send(&bob, "GET", &format!("{root}/pod/vault"), &Value::Null).await;
            assert!(
                code == if refusal.is_empty() { 200 } else { 403 } && text.contains(refusal),
                "{number} {root}: {text}"
            );
        }
    }
}
