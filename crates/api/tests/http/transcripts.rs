//! Each file in `requests/` is played against a new cluster. `$version` and `$continue` stand for the last ones seen.

use std::fmt::Write;

use towtank_api::rest::User;
use towtank_model::codec::json;

use crate::client::{Client, bytes, document};

fn play(script: &str) -> String {
    let client = Client::new();
    let mut remembered = [("resourceVersion", "$version", String::new()), ("continue", "$continue", String::new())];
    let mut transcript = String::new();
    for line in script.lines() {
        let reply =
            client.send(&remembered.iter().fold(line.to_owned(), |line, (_, name, text)| line.replace(name, text)));
        writeln!(transcript, "{line}\n  {}", reply.status()).unwrap();
        for warning in reply.headers().get_all("warning") {
            writeln!(transcript, "  {}", warning.to_str().unwrap()).unwrap();
        }
        let body = bytes(reply);
        let Ok(decoded) = json::decode(&body) else {
            writeln!(transcript, "  {}\n", body.escape_ascii()).unwrap();
            continue;
        };
        for (field, _, text) in &mut remembered {
            if let Some(seen) = decoded.value["metadata"][*field].as_str() {
                *text = seen.to_owned();
            }
        }
        writeln!(transcript, "  {}\n", decoded.value).unwrap();
    }
    transcript
}

#[test]
fn requests() {
    insta::glob!("requests/*.txt", |path| insta::assert_snapshot!(play(&std::fs::read_to_string(path).unwrap())));
}

#[test]
fn only_health_and_version_answer_without_credentials() {
    let mut client = Client::new();
    crate::client::finish(client.api.create_default_roles()).unwrap();
    client.user = User::Anonymous;
    for path in ["/healthz", "/livez", "/readyz", "/version", "/version/"] {
        assert_eq!(client.send(&format!("GET {path}")).status(), 200, "{path}");
    }
    for line in [
        "GET /api",
        "GET /apis/apps/v1",
        "GET /openapi/v3",
        "GET /nothing",
        "GET /api/v1/secrets?watch=1",
        "POST /api/v1/nodes {}",
    ] {
        assert_eq!(client.send(line).status(), 403, "{line}");
    }
    assert_eq!(
        document(client.send("GET /api/v1/namespaces/shop/pods"))["message"],
        r#"pods is forbidden: User "system:anonymous" cannot list resource "pods" in API group "" in the namespace "shop""#
    );
}

#[test]
fn an_object_beyond_what_etcd_stores_is_refused() {
    let client = Client::new();
    let lease = |size: usize| {
        let body =
            format!(r#"{{"metadata":{{"generateName":"big-"}},"spec":{{"holderIdentity":"{}"}}}}"#, "x".repeat(size));
        client.send(&format!("POST /apis/coordination.k8s.io/v1/namespaces/default/leases {body}")).status()
    };
    assert_eq!((lease(1_400_000).as_u16(), lease(1_700_000).as_u16()), (201, 500));
}

#[test]
fn a_deleted_crd_waits_for_its_last_resource() {
    let client = Client::new();
    for line in include_str!("requests/custom.txt").lines().take(3) {
        client.succeed(line);
    }
    let definition = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tanks.example.com";
    client.succeed(&format!("DELETE {definition}"));
    client.succeed(&format!("GET {definition}"));
    let tanks = "/apis/example.com/v1/namespaces/custom/tanks";
    assert_eq!(
        client
            .send(&format!(r#"POST {tanks} {{"apiVersion":"example.com/v1","kind":"Tank","metadata":{{"name":"b"}}}}"#))
            .status(),
        403
    );
    client
        .succeed(&format!(r#"PATCH {tanks}/a type:application/merge-patch+json {{"metadata":{{"finalizers":null}}}}"#));
    assert_eq!(
        (
            client.send(&format!("GET {definition}")).status().as_u16(),
            client.send(&format!("GET {tanks}")).status().as_u16()
        ),
        (404, 404)
    );
}
