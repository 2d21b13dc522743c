//! Who gets into a live cluster.

mod routes;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::Client;
use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Cluster, stderr, towtank};

const WHO_AM_I: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

impl Cluster {
    /// `user` is a kubeconfig's.
    async fn client_as(&self, user: Value) -> Client {
        let mut config = self.config().await;
        config.auth_info = serde_json::from_value(user).unwrap();
        config.try_into().unwrap()
    }
}

async fn send(client: &Client, method: &str, path: &str, body: &Value) -> (u16, String) {
    let request = http::Request::builder().method(method).uri(path).header("content-type", "application/json");
    let reply = client.send(request.body(body.to_string().into_bytes().into()).unwrap()).await.unwrap();
    let code = reply.status().as_u16();
    (code, String::from_utf8_lossy(&reply.into_body().collect_bytes().await.unwrap()).into())
}

async fn create(client: &Client, path: &str, body: Value) -> Value {
    let (code, text) = send(client, "POST", path, &body).await;
    assert_eq!(code, 201, "{text}");
    serde_json::from_str(&text).unwrap()
}

/// Writes a file, and returns the flag that names it.
fn file_flag(folder: &TempDir, flag: &str, content: &str) -> String {
    let path = folder.path().join(flag);
    std::fs::write(&path, content).unwrap();
    format!("--{flag}={}", path.display())
}

fn authority() -> (String, Issuer<'static, KeyPair>) {
    let (mut parameters, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    (parameters.self_signed(&key).unwrap().pem(), Issuer::new(parameters, key))
}

fn certified(issuer: &Issuer<KeyPair>, change: impl FnOnce(&mut CertificateParams)) -> Value {
    let (mut parameters, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    parameters.distinguished_name.push(DnType::CommonName, "carol");
    parameters.distinguished_name.push(DnType::OrganizationName, "dev");
    change(&mut parameters);
    let pems = [parameters.signed_by(&key, issuer).unwrap().pem(), key.serialize_pem()];
    let [certificate, key] = pems.map(|pem| BASE64_STANDARD.encode(pem));
    json!({"client-certificate-data": certificate, "client-key-data": key})
}

#[tokio::test]
async fn certificates_and_token_files_name_users() {
    let (folder, (pem, own), (_, other)) = (TempDir::new().unwrap(), authority(), authority());
    let cluster = Cluster::up(&[
        &file_flag(&folder, "client-ca-file", &format!("\u{feff}{}", pem.replace('\n', "\r\n"))),
        &file_flag(&folder, "token-auth-file", "\u{feff}first,alice,1,\"a,b\"\r\n\r\nsecond,bob,2\r\n"),
        "--anonymous-auth=false",
    ]);
    let with_token = |mut user: Value, token: &str| {
        user["token"] = token.into();
        user
    };
    for (user, expected) in [
        (certified(&own, |_| {}), json!(["carol", ["dev", "system:authenticated"]])),
        (with_token(certified(&own, |_| {}), "first"), json!(["carol", ["dev", "system:authenticated"]])),
        (certified(&other, |_| {}), json!(401)),
        (with_token(certified(&other, |_| {}), "second"), json!(["bob", ["system:authenticated"]])),
        (certified(&own, |old| old.not_after = rcgen::date_time_ymd(2001, 1, 1)), json!(401)),
        (certified(&own, |server| server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth]), json!(401)),
        (json!({"token": "first"}), json!(["alice", ["a", "b", "system:authenticated"]])),
        (json!({}), json!(401)),
    ] {
        let (code, text) = send(&cluster.client_as(user).await, "POST", WHO_AM_I, &json!({})).await;
        let user = &serde_json::from_str::<Value>(&text).unwrap()["status"]["userInfo"];
        assert_eq!(if code == 201 { json!([user["username"], user["groups"]]) } else { json!(code) }, expected);
    }
}

#[test]
fn bad_access_flags_are_refused_without_quoting_a_secret() {
    let folder = TempDir::new().unwrap();
    for (flag, expected) in [
        (file_flag(&folder, "token-auth-file", "hush,a,1\nhush,b\n"), "row 2 has 2 columns"),
        (file_flag(&folder, "client-ca-file", "hush"), "cannot use the clients' authority"),
        (file_flag(&folder, "service-account-key-file", "hush"), "there is no key or certificate in PEM"),
        (file_flag(&folder, "service-account-signing-key-file", "hush"), "no private key is ECDSA P-256"),
        ("--authorization-mode=Node,RBAC".into(), "towtank has no Node authorizer"),
        ("--enable-admission-plugins=NodeRestriction".into(), "does not have the NodeRestriction admission plugin"),
    ] {
        let output = towtank(&["up", &flag]).output().unwrap();
        let error = stderr(&output);
        assert!(
            output.status.code() == Some(2) && error.contains(expected) && !error.contains("hush"),
            "{flag}: {error}"
        );
    }
}
