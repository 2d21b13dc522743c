//! What `up` does in place of kube-scheduler-simulator.

mod feeds;
mod routes;

use std::time::Duration;

use kube::Client;
use serde_json::{Value, json};

const PODS: &str = "/api/v1/namespaces/default/pods";

fn example(file: &str) -> String {
    format!("{}/../../examples/{file}", env!("CARGO_MANIFEST_DIR"))
}

fn pod(name: &str) -> Value {
    let containers =
        json!([{"name": "web", "image": "web:1", "resources": {"requests": {"cpu": "1", "memory": "4Gi"}}}]);
    json!({"metadata": {"name": name, "labels": {"copied": "yes"}}, "spec": {"containers": containers}})
}

/// Null if there is no such object.
async fn get(client: &Client, path: &str) -> Value {
    match client.request(http::Request::get(path).body(Vec::new()).unwrap()).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
        answer => answer.unwrap(),
    }
}

async fn create(client: &Client, path: &str, object: Value) {
    assert_eq!(crate::status_of(client, "POST", path, object.to_string()).await, 201);
}

async fn pod_once(client: &Client, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
    for _ in 0..3_000 {
        let pod = get(client, &format!("{PODS}/{name}")).await;
        if holds(&pod) {
            return pod;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the Pod {name} did not become as expected");
}

async fn node_of(client: &Client, name: &str) -> Value {
    pod_once(client, name, |pod| pod["status"]["phase"] == "Running").await["spec"]["nodeName"].clone()
}
