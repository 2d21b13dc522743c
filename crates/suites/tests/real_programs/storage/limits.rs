//! Every stated limit refuses, and the server's peak memory stays under a cap throughout.

use anyhow::Result;
use bytes::Bytes;
use futures_util::future::try_join_all;
use http::{Method, Request};
use serde_json::{Value, json};
use towtank_suites::{APPLY_PATCH, JSON, MERGE_PATCH, Towtank};

use super::NO_COMPONENTS;
use super::client::{Client, MAPS, items, map, revision};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const JSON_PATCH: &str = "application/json-patch+json";

fn assert_peak_below(towtank: &Towtank, mebibytes: u64) -> Result<()> {
    let peak = towtank.memory_mebibytes("VmHWM")?;
    println!("peak memory: {peak} MiB");
    assert!(peak < mebibytes, "{peak} MiB");
    Ok(())
}

fn definition(plural: &str, list: Value, rule: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"list": list, "text": {"type": "string"}}, "x-kubernetes-validations": [{"rule": rule}]});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": {"plural": plural, "kind": "Boat"}, "versions": [version]});
    json!({"metadata": {"name": format!("{plural}.example.com")}, "spec": spec})
}

#[tokio::test]
async fn input_past_a_limit_is_refused() -> Result<()> {
    let towtank = Towtank::start(&[NO_COMPONENTS])?;
    let client = Client::of(&towtank).await?;
    client.create(MAPS, &map("small", &"x".repeat(1_000))).await?;
    let (numbers, squared) = (json!({"type": "integer"}), "self.list.all(a, self.list.all(b, a + b >= 0))");
    client
        .create(DEFINITIONS, &definition("boats", json!({"type": "array", "maxItems": 900, "items": numbers}), squared))
        .await?;
    let boat = |field: &str, value: Value| {
        json!({"apiVersion": "example.com/v1", "kind": "Boat", "metadata": {"name": "a"}, "list": [], field: value})
            .to_string()
    };

    let (small, boats) = (format!("{MAPS}/small"), "/apis/example.com/v1/boats");
    let nested =
        format!(r#"{{"metadata": {{"name": "deep"}}, "x": {}{}}}"#, "[".repeat(1_000_000), "]".repeat(1_000_000));
    let aliases = (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let aliases = format!("a0: &a0 x\n{}", String::from_iter(aliases));
    let tests = Value::from(vec![json!({"op": "test", "path": "/kind", "value": "ConfigMap"}); 10_001]);
    let copies =
        Value::from_iter((0..60).map(|level| json!({"op": "copy", "from": "/data", "path": format!("/data/{level}")})));
    let annotated = json!({"metadata": {"name": "a", "annotations": {"a": "x".repeat(262_144)}}});
    let unbounded = definition("ships", json!({"type": "array", "items": numbers}), squared);
    let applied = format!("{small}?fieldManager=test");
    let cases = [
        ("a body", Method::POST, MAPS, JSON, " ".repeat(40 << 20), 413),
        ("a ConfigMap", Method::POST, MAPS, JSON, map("a", &"x".repeat(1 << 20 | 1)).to_string(), 422),
        ("annotations", Method::POST, MAPS, JSON, annotated.to_string(), 422),
        ("a stored object", Method::POST, boats, JSON, boat("text", "x".repeat(1_700_000).into()), 500),
        ("JSON's nesting", Method::POST, MAPS, JSON, nested.clone(), 400),
        ("YAML's nesting", Method::PATCH, &applied, APPLY_PATCH, format!("# YAML\n{nested}"), 400),
        ("YAML's aliases", Method::PATCH, &applied, APPLY_PATCH, aliases, 400),
        ("a patch's operations", Method::PATCH, &small, JSON_PATCH, tests.to_string(), 413),
        ("growth by copy", Method::PATCH, &small, JSON_PATCH, copies.to_string(), 422),
        (
            "a false length",
            Method::POST,
            MAPS,
            "application/vnd.kubernetes.protobuf",
            "k8s\0\x12\u{7ff}\u{7ff}".into(),
            400,
        ),
        ("a rule's estimated cost", Method::POST, DEFINITIONS, JSON, unbounded.to_string(), 422),
        ("a rule's cost", Method::POST, boats, JSON, boat("list", vec![1; 900].into()), 422),
    ];
    for (limit, method, path, media_type, body, status) in cases {
        assert_eq!(client.0.clone().send(method, path, media_type, body.into()).await?.status, status, "{limit}");
    }
    let long_head = Request::get("/").header("x-long", "x".repeat(1_100_000));
    let reply = Client::of(&towtank).await?.0.request_with(long_head, MAPS, Bytes::new()).await;
    assert!(reply.is_err() || reply?.status() == 431);
    assert_eq!(items(&client.get(MAPS).await?).len(), 1);
    assert_peak_below(&towtank, 256)
}

#[tokio::test]
async fn objects_streams_and_requests_are_bounded() -> Result<()> {
    let flags = [
        "--max-objects-per-resource=100",
        "--max-open-streams=20",
        "--max-requests-inflight=1",
        "--max-mutating-requests-inflight=1",
    ];
    let folder = tempfile::TempDir::new()?;
    let towtank =
        Towtank::start(&[&flags[..], &[NO_COMPONENTS, "--data-dir", folder.path().to_str().unwrap()]].concat())?;
    let (client, another) = (Client::of(&towtank).await?, json!({"metadata": {"generateName": "m-"}}));
    let burst = try_join_all((0..100).map(|_| client.send(Method::POST, MAPS, &another))).await?;
    let created = burst.iter().filter(|(status, _)| *status == 201).count();
    assert!(burst.iter().all(|(status, reply)| *status == 201 || reply["details"]["retryAfterSeconds"] == 1));
    assert!(created >= 18, "two seats and their queues take {created}");
    for _ in created..100 {
        client.create(MAPS, &another).await?;
    }
    let refusal = client.send(Method::POST, MAPS, &another).await?.1;
    assert!(refusal["message"].as_str().unwrap().contains("holds 100 configmaps, which is its limit"), "{refusal}");

    let mut watches = Vec::new();
    for _ in 0..20 {
        watches.push(client.watch("/api/v1/secrets", 0).await?);
    }
    assert_eq!(client.send(Method::GET, &format!("{MAPS}?watch=true"), &Value::Null).await?.0, 429);
    watches.clear();
    client.until(MAPS, |list| list["items"].is_array()).await?;
    assert_peak_below(&towtank, 128)
}

#[tokio::test]
async fn watchers_that_never_read_hold_no_backlog_and_are_cut_off() -> Result<()> {
    let towtank = Towtank::start(&[NO_COMPONENTS])?;
    let (client, path) = (Client::of(&towtank).await?, format!("{MAPS}/large"));
    let start = revision(&client.create(MAPS, &map("large", &"x".repeat(1_000_000))).await?);
    let mut stalled = Vec::new();
    for _ in 0..10 {
        stalled.push(Client::of(&towtank).await?.watch(MAPS, start).await?);
    }
    // Each has 300 MB to read, which is more than the history holds.
    for round in 0..300 {
        let patch = json!({"metadata": {"labels": {"round": round.to_string()}}}).to_string();
        let head = Request::patch("/").header("content-type", MERGE_PATCH).header("accept", METADATA_ONLY);
        assert_eq!(client.0.clone().request_with(head, &path, patch.into()).await?.status(), 200);
    }
    assert_peak_below(&towtank, 256)?;
    for mut watch in stalled {
        let mut read = 0;
        while watch.next().await.is_ok_and(|event| event["type"] == "MODIFIED") {
            read += 1;
        }
        assert!(read < 30, "{read} events had piled up");
    }
    Ok(())
}
