//! What every store promises. On etcd the two clients talk to different replicas.

use std::collections::BTreeSet;

use anyhow::Result;
use futures_util::future::try_join_all;
use http::Method;
use serde_json::{Value, json};

use super::Store;
use super::client::{Client, DEPLOYMENTS, MAPS, PODS, SERVICES, deployment, items, map, revision};

#[test]
fn memory_keeps_the_contract() -> Result<()> {
    check(Store::Memory)
}

#[test]
fn a_folder_keeps_the_contract() -> Result<()> {
    check(Store::disk()?)
}

#[test]
fn etcd_keeps_the_contract() -> Result<()> {
    check(Store::etcd(1)?)
}

#[tokio::main(flavor = "current_thread")]
async fn check(store: Store) -> Result<()> {
    let replicas = store.start_replicas(&["--nodes=3", "--service-cluster-ip-range=10.96.0.0/26"])?;
    let clients = [Client::of(&replicas[0]).await?, Client::of(&replicas[replicas.len() - 1]).await?];
    assert_eq!(items(&clients[0].get("/api/v1/nodes").await?).len(), 3);
    a_write_is_read_at_once_and_a_stale_one_is_refused(&clients).await?;
    no_concurrent_patch_is_lost(&clients).await?;
    a_watch_resumes_after_any_change(&clients).await?;
    pages_come_from_one_revision(&clients).await?;
    no_address_is_given_twice(&clients).await?;
    a_new_kind_is_served_at_once(&clients).await?;
    components_create_each_pod_once_and_collect_it(&clients).await?;
    no_quota_is_overdrawn(&clients).await
}

async fn a_write_is_read_at_once_and_a_stale_one_is_refused([one, other]: &[Client; 2]) -> Result<()> {
    let path = format!("{MAPS}/first");
    let mut stored = one.create(MAPS, &map("first", "")).await?;
    assert_eq!(other.send(Method::POST, MAPS, &map("first", "")).await?.1["reason"], "AlreadyExists");
    for round in 0..50 {
        let mut changed = stored.clone();
        changed["data"]["text"] = format!("\u{0}é\"{round}").into();
        let written = one.call(Method::PUT, &path, &changed).await?;
        assert_eq!(other.get(&path).await?, written);
        assert!(revision(&written) > revision(&stored));
        assert_eq!(other.send(Method::PUT, &path, &stored).await?.1["reason"], "Conflict");
        stored = written;
    }
    one.delete(&path).await?;
    assert_eq!(other.send(Method::GET, &path, &Value::Null).await?.0, 404);
    Ok(())
}

async fn no_concurrent_patch_is_lost(clients: &[Client; 2]) -> Result<()> {
    let path = format!("{MAPS}/shared");
    clients[0].create(MAPS, &json!({"metadata": {"name": "shared"}})).await?;
    let add = async |number: usize| clients[number % 2].patch(&path, &json!({"data": {number.to_string(): ""}})).await;
    try_join_all((0..24).map(add)).await?;
    assert_eq!(clients[0].get(&path).await?["data"].as_object().map(|data| data.len()), Some(24));
    Ok(())
}

/// The last change is a deletion that also changes the object.
async fn a_watch_resumes_after_any_change([one, other]: &[Client; 2]) -> Result<()> {
    let (path, start) = (format!("{MAPS}/held"), revision(&one.get(MAPS).await?));
    let mut live = one.watch(MAPS, start).await?;
    one.create(MAPS, &json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}})).await?;
    other.patch(&path, &json!({"data": {"text": "changed"}})).await?;
    one.delete(&path).await?;
    other.patch(&path, &json!({"metadata": {"finalizers": null}})).await?;
    let events = live.take(4).await?;
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event["type"])), ["ADDED", "MODIFIED", "MODIFIED", "DELETED"]);
    let places = [start].into_iter().chain(events.iter().map(|event| revision(&event["object"])));
    for (seen, after) in places.enumerate() {
        assert_eq!(other.watch(MAPS, after).await?.take(4 - seen).await?, events[seen..]);
    }
    Ok(())
}

async fn pages_come_from_one_revision([one, other]: &[Client; 2]) -> Result<()> {
    try_join_all((0..5).map(async |number| one.create(MAPS, &map(&format!("page-{number}"), "")).await)).await?;
    let (whole, first) = (one.get(MAPS).await?, one.get(&format!("{MAPS}?limit=3")).await?);
    other.delete(&format!("{MAPS}/page-4")).await?;
    other.create(MAPS, &map("page-5", "")).await?;
    let rest = other.get(&format!("{MAPS}?continue={}", first["metadata"]["continue"].as_str().unwrap())).await?;
    assert_eq!([items(&first), items(&rest)].concat(), items(&whole));
    Ok(())
}

/// The range has 62 addresses, so most draws collide.
async fn no_address_is_given_twice(clients: &[Client; 2]) -> Result<()> {
    let service = |name: &str, port: Option<u16>| json!({"metadata": {"name": name}, "spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]}});
    let create =
        async |number: usize| clients[number % 2].create(SERVICES, &service(&format!("s{number}"), None)).await;
    let services = try_join_all((0..50).map(create)).await?;
    for field in ["/spec/clusterIP", "/spec/ports/0/nodePort"] {
        assert_eq!(
            BTreeSet::from_iter(services.iter().map(|service| service.pointer(field).unwrap().to_string())).len(),
            50
        );
    }
    try_join_all((0..50).map(async |number| clients[0].delete(&format!("{SERVICES}/s{number}")).await)).await?;

    let freed = services[0]["spec"]["ports"][0]["nodePort"].as_u64().map(|port| port as u16);
    let claim = async |number: usize| {
        clients[number % 2].send(Method::POST, SERVICES, &service(&format!("c{number}"), freed)).await
    };
    assert_eq!(try_join_all((0..8).map(claim)).await?.iter().filter(|(status, _)| *status == 201).count(), 1);
    Ok(())
}

async fn a_new_kind_is_served_at_once([one, other]: &[Client; 2]) -> Result<()> {
    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": {"plural": "boats", "kind": "Boat"}, "versions": [version]});
    one.create(definitions, &json!({"metadata": {"name": "boats.example.com"}, "spec": spec})).await?;
    let boats = "/apis/example.com/v1/boats";
    other.create(boats, &json!({"apiVersion": "example.com/v1", "kind": "Boat", "metadata": {"name": "tug"}})).await?;
    assert_eq!(items(&one.get(boats).await?).len(), 1);
    one.delete(&format!("{definitions}/boats.example.com")).await?;
    assert!(items(&other.get(definitions).await?).is_empty());
    Ok(())
}

async fn components_create_each_pod_once_and_collect_it([one, other]: &[Client; 2]) -> Result<()> {
    let mut pods = other.watch(PODS, revision(&one.get(PODS).await?)).await?;
    one.create(DEPLOYMENTS, &deployment("web", 20)).await?;
    other.until_ready("web", 20).await?;
    other.delete(&format!("{DEPLOYMENTS}/web")).await?;
    let (mut added, mut deleted) = (0, 0);
    while deleted < 20 {
        let event = pods.next().await?;
        (added, deleted) =
            (added + usize::from(event["type"] == "ADDED"), deleted + usize::from(event["type"] == "DELETED"));
    }
    assert_eq!(added, 20);
    Ok(())
}

async fn no_quota_is_overdrawn(clients: &[Client; 2]) -> Result<()> {
    let (quotas, secrets) = ("/api/v1/namespaces/default/resourcequotas", "/api/v1/namespaces/default/secrets");
    clients[0].create(quotas, &json!({"metadata": {"name": "few"}, "spec": {"hard": {"secrets": "10"}}})).await?;
    clients[0].until(&format!("{quotas}/few"), |quota| quota["status"]["used"]["secrets"] == "0").await?;
    let secret = json!({"metadata": {"generateName": "s-"}});
    let replies = try_join_all((0..30).map(|number| clients[number % 2].send(Method::POST, secrets, &secret))).await?;
    let count = |wanted| replies.iter().filter(|(status, _)| *status == wanted).count();
    assert_eq!((count(201), count(403)), (10, 20));
    Ok(())
}
