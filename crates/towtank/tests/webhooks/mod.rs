//! Webhooks over real TLS, called from real threads.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use super::{Cluster, PATIENCE, events_in, folder_with};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1";
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

struct Webhook {
    url: String,
    leaf: String,
    authority: String,
}

fn certificate(name: &str, adjust: fn(&mut CertificateParams)) -> (CertificateParams, KeyPair) {
    let mut settings = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    settings.distinguished_name.push(DnType::CommonName, name);
    adjust(&mut settings);
    (settings, KeyPair::generate().unwrap())
}

fn make_authority(settings: &mut CertificateParams) {
    settings.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
}

/// `answer` turns a review's request into its response, less the UID. `adjust` changes the serving certificate.
async fn serve<Answer: Future<Output = Value> + Send + 'static>(
    adjust: fn(&mut CertificateParams),
    answer: impl Fn(Value) -> Answer + Clone + Send + Sync + 'static,
) -> Webhook {
    let ((settings, issuer_key), (leaf, key)) = (certificate("ca", make_authority), certificate("leaf", adjust));
    let authority = settings.self_signed(&issuer_key).unwrap().pem();
    let leaf = leaf.signed_by(&key, &Issuer::new(settings, issuer_key)).unwrap();
    #[allow(deprecated, reason = "ring is the provider that the server is built with")]
    let tls = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![leaf.der().clone()], key.into());
    let (acceptor, listener) =
        (TlsAcceptor::from(Arc::new(tls.unwrap())), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("https://{}//review", listener.local_addr().unwrap());
    let service = hyper::service::service_fn(move |request: http::Request<Incoming>| {
        let answer = answer.clone();
        async move {
            assert_eq!(request.uri().path(), "/review");
            let mut review: Value = serde_json::from_slice(&request.collect().await.unwrap().to_bytes()).unwrap();
            review["response"] = answer(review["request"].clone()).await;
            review["response"]["uid"] = review["request"].take()["uid"].take();
            Ok::<_, Infallible>(http::Response::new(review.to_string()))
        }
    });
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            socket.set_nodelay(true).unwrap();
            let (handshake, service) = (acceptor.accept(socket), service.clone());
            tokio::spawn(async move {
                http1::Builder::new().serve_connection(TokioIo::new(handshake.await.ok()?), service).await.ok()
            });
        }
    });
    Webhook { url, leaf: leaf.pem(), authority }
}

async fn send(client: &kube::Client, method: &str, path: &str, body: Value) -> Value {
    let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
    let request = http::Request::builder().method(method).uri(path).body(body.into()).unwrap();
    serde_json::from_slice(&client.send(request).await.unwrap().into_body().collect_bytes().await.unwrap()).unwrap()
}

fn rules(operation: &str, resource: &str) -> Value {
    json!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": [resource], "operations": [operation]}])
}

/// Replaces the one configuration.
async fn register(client: &kube::Client, url: &str, bundle: &str, rules: Value, timeout_seconds: u8) {
    let path = format!("{CONFIGURATIONS}/validatingwebhookconfigurations");
    let webhook = json!({
        "name": "hook.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "rules": rules,
        "timeoutSeconds": timeout_seconds,
        "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(bundle)},
    });
    send(client, "DELETE", &path, Value::Null).await;
    let created = send(client, "POST", &path, json!({"metadata": {"name": "hooks"}, "webhooks": [webhook]})).await;
    assert_eq!(created["metadata"]["name"], "hooks", "{created}");
}

/// The refusal's message, or an empty one.
async fn create(client: &kube::Client, name: &str) -> String {
    let reply = send(client, "POST", CONFIG_MAPS, json!({"metadata": {"name": name}})).await;
    reply["message"].as_str().unwrap_or_default().into()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bundle_holds_the_issuer_or_the_very_certificate() {
    let cluster = towtank::Cluster::start().await.unwrap();
    let client = cluster.client();
    let deny = |_| async { json!({"allowed": false, "status": {"message": "reached"}}) };
    let [plain, stranger] = [serve(|_| {}, deny).await, serve(|_| {}, deny).await];
    let as_authority = serve(make_authority, deny).await;
    let misnamed = serve(|leaf| leaf.subject_alt_names.clear(), deny).await;
    let expired = serve(|leaf| leaf.not_after = rcgen::date_time_ymd(2001, 1, 1), deny).await;
    for (webhook, bundle, expected) in [
        (&plain, &plain.leaf, "reached"),
        (&plain, &plain.authority, "reached"),
        (&as_authority, &as_authority.leaf, "reached"),
        (&plain, &stranger.leaf, "x509: certificate signed by unknown authority"),
        (&misnamed, &misnamed.leaf, "not valid for name"),
        (&expired, &expired.leaf, "expired"),
        (&plain, &"no PEM".to_owned(), "unable to load root certificates"),
    ] {
        register(&client, &webhook.url, bundle, rules("CREATE", "configmaps"), 30).await;
        let message = create(&client, "a").await;
        assert!(message.contains(expected), "{expected}: {message}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_webhook_may_call_back_and_one_that_never_answers_times_out() {
    let cluster = towtank::Cluster::start().await.unwrap();
    let (client, own_client) = (cluster.client(), cluster.client());
    let answer = move |request: Value| {
        let client = own_client.clone();
        async move {
            match request["name"].as_str() {
                Some("outer") => json!({"allowed": create(&client, "inner").await.is_empty()}),
                Some("silent") => std::future::pending().await,
                _ => json!({"allowed": true}),
            }
        }
    };
    let webhook = serve(|_| {}, answer).await;
    register(&client, &webhook.url, &webhook.leaf, rules("CREATE", "configmaps"), 30).await;
    assert_eq!(create(&client, "outer").await, "");
    assert!(create(&client, "inner").await.contains("already exists"));
    register(&client, &webhook.url, &webhook.leaf, rules("CREATE", "configmaps"), 1).await;
    assert!(create(&client, "silent").await.ends_with("/review?timeout=1s\": context deadline exceeded"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_webhook_holds_up_only_one_of_a_controllers_keys() {
    let cluster = towtank::Cluster::start().await.unwrap();
    let (client, gate) = (cluster.client(), Arc::new(Semaphore::new(0)));
    let (held, (callers, mut called)) = (gate.clone(), tokio::sync::mpsc::unbounded_channel());
    let answer = move |request: Value| {
        let (held, prefix) = (held.clone(), request["object"]["metadata"]["generateName"].clone());
        callers.send((prefix.clone(), request["userInfo"]["username"].clone())).unwrap();
        async move { json!({"allowed": prefix != "slow-" || held.acquire().await.is_ok()}) }
    };
    let webhook = serve(|_| {}, answer).await;
    register(&client, &webhook.url, &webhook.leaf, rules("CREATE", "pods"), 30).await;
    for (name, calls) in [("slow", 1), ("quick", 2)] {
        let template =
            json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "c", "image": "i"}]}});
        let spec = json!({"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template});
        let set = json!({"metadata": {"name": name}, "spec": spec});
        send(&client, "POST", "/apis/apps/v1/namespaces/default/replicasets", set).await;
        for _ in 0..calls {
            let (prefix, user) = tokio::time::timeout(PATIENCE, called.recv()).await.unwrap().unwrap();
            assert_eq!(prefix, format!("{name}-"));
            assert_eq!(user, "system:serviceaccount:kube-system:replicaset-controller");
        }
    }
    gate.add_permits(1);
    assert_eq!(tokio::time::timeout(PATIENCE, called.recv()).await.unwrap().unwrap().0, "slow-");
}

/// Its annotation has one key for all objects, where the webhook's has one for each.
async fn add_annotating_policy(client: &kube::Client) {
    let spec = json!({
        "matchConstraints": {"resourceRules": rules("DELETE", "configmaps")},
        "auditAnnotations": [{"key": "name", "valueExpression": "string(oldObject.metadata.name)"}],
    });
    let binding = json!({"policyName": "policy", "validationActions": ["Audit"]});
    for (resource, spec) in [("validatingadmissionpolicies", spec), ("validatingadmissionpolicybindings", binding)] {
        let object = json!({"metadata": {"name": "policy"}, "spec": spec});
        assert!(send(client, "POST", &format!("{CONFIGURATIONS}/{resource}"), object).await["message"].is_null());
    }
}

/// `TOWTANK_TEST_ROUNDS` plays more rounds.
#[tokio::test(flavor = "multi_thread")]
async fn sixteen_workers_leave_one_whole_event_a_stage_with_every_annotation() {
    let rounds = std::env::var("TOWTANK_TEST_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let resources = json!([{"resources": ["configmaps"]}]);
    let folder = folder_with(json!({"level": "Metadata", "verbs": ["deletecollection"], "resources": resources}));
    let cluster = Cluster::up(&folder, "", &["--audit-log-path=audit.log", "--delete-collection-workers=16"]).await;
    let annotate = |request: Value| async move {
        let name = request["oldObject"]["metadata"]["name"].as_str().unwrap();
        json!({"allowed": true, "auditAnnotations": {name: "seen"}})
    };
    let (client, webhook) = (&cluster.client, serve(|_| {}, annotate).await);
    register(client, &webhook.url, &webhook.leaf, rules("DELETE", "configmaps"), 30).await;
    add_annotating_policy(client).await;
    let names = |round: usize| (0..1_000).map(move |number| format!("r{round}-m{number}"));
    for round in 0..rounds {
        let create = |name: String| async move { assert_eq!(create(client, &name).await, "") };
        stream::iter(names(round)).for_each_concurrent(8, create).await;
        assert_eq!(send(client, "DELETE", CONFIG_MAPS, Value::Null).await["items"].as_array().unwrap().len(), 1_000);
    }
    cluster.stop();

    let events = events_in(&folder.path().join("audit.log"));
    assert_eq!(events.len(), 2 * rounds);
    for (round, [received, complete]) in events.as_chunks().0.iter().enumerate() {
        assert_eq!([&received["stage"], &complete["stage"]], ["RequestReceived", "ResponseComplete"]);
        assert_eq!(received["auditID"], complete["auditID"]);
        let mut found: BTreeMap<String, String> = serde_json::from_value(complete["annotations"].clone()).unwrap();
        found.remove("apiserver.latency.k8s.io/total");
        let first = found.remove("policy/name").unwrap();
        assert!(names(round).any(|name| name == first));
        let decision = [("decision", "allow"), ("reason", "")]
            .map(|(key, text)| (format!("authorization.k8s.io/{key}"), text.into()));
        let seen = names(round).map(|name| (format!("hook.example.com/{name}"), "seen".into()));
        assert_eq!(found, seen.chain(decision).collect());
    }
}
