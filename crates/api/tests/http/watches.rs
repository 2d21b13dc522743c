use std::sync::Arc;
use std::task::{Poll, Waker};

use towtank_api::rest::{Body, Watch};
use towtank_model::Value;
use towtank_model::codec::json;
use towtank_store::HistoryLimit;

use crate::client::{Client, document, in_memory};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

fn create(client: &Client, name: &str) -> Value {
    client.succeed(&format!(r#"POST {MAPS} {{"metadata":{{"name":"{name}"}}}}"#))
}

fn watch(client: &Client, query: &str) -> Box<Watch> {
    match client.send(&format!("GET {MAPS}?watch=True&{query}")).into_body() {
        Body::Watch(watch) => watch,
        _ => panic!("the watch was refused"),
    }
}

fn events(watch: &mut Watch) -> Vec<Value> {
    let mut text = Vec::new();
    while let Poll::Ready(Some(chunk)) = watch.poll_events(Waker::noop()) {
        text.extend(chunk);
    }
    text.split_inclusive(|byte| *byte == b'\n').map(|line| json::decode(line).unwrap().value).collect()
}

fn summary(watch: &mut Watch) -> Vec<String> {
    events(watch)
        .iter()
        .map(|event| format!("{} {}", event["type"].text(), event["object"]["metadata"]["name"].text()))
        .collect()
}

#[test]
fn a_watch_starts_with_what_exists_or_resumes_after_a_version() {
    let client = Client::new();
    let version = create(&client, "a")["metadata"]["resourceVersion"].to_str();
    create(&client, "b");
    let (mut fresh, mut resumed) = (watch(&client, ""), watch(&client, &format!("resourceVersion={version}")));
    client.succeed(&format!("DELETE {MAPS}/a"));
    client.succeed(r#"POST /api/v1/namespaces/kube-system/configmaps {"metadata":{"name":"elsewhere"}}"#);
    assert_eq!(summary(&mut fresh), ["ADDED a", "ADDED b", "DELETED a"]);
    assert_eq!(summary(&mut resumed), ["ADDED b", "DELETED a"]);
}

#[test]
fn initial_events_end_with_a_marked_bookmark() {
    let client = Client::new();
    let created = create(&client, "a");
    let seen = events(&mut watch(
        &client,
        "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true",
    ));
    assert_eq!((seen.len(), &seen[0]["object"]), (2, &created));
    assert_eq!(seen[1]["type"], "BOOKMARK");
    assert_eq!(seen[1]["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
    assert_eq!(seen[1]["object"]["metadata"]["resourceVersion"], created["metadata"]["resourceVersion"]);
}

#[test]
fn a_bookmark_moves_past_other_resources_changes() {
    let client = Client::new();
    let mut quiet = watch(&client, "allowWatchBookmarks=true");
    let node = client.succeed(r#"POST /api/v1/nodes {"metadata":{"name":"n"}}"#);
    assert!(events(&mut quiet).is_empty());
    let bookmark = json::decode(&quiet.bookmark().unwrap()).unwrap().value;
    assert_eq!(bookmark["object"]["metadata"]["resourceVersion"], node["metadata"]["resourceVersion"]);
    assert!(watch(&client, "").bookmark().is_none());
}

#[test]
fn entering_and_leaving_a_selection_is_an_addition_and_a_deletion() {
    let client = Client::new();
    create(&client, "a");
    let (mut selective, mut plain) = (watch(&client, "labelSelector=tier%3Dweb"), watch(&client, ""));
    for tier in ["web", "api"] {
        client.succeed(&format!(
            r#"PATCH {MAPS}/a type:application/merge-patch+json {{"metadata":{{"labels":{{"tier":"{tier}"}}}}}}"#
        ));
    }
    let tiers = |watch: &mut Watch| -> Vec<String> {
        events(watch)
            .iter()
            .map(|event| format!("{} {}", event["type"].text(), event["object"]["metadata"]["labels"]["tier"].text()))
            .collect()
    };
    assert_eq!(tiers(&mut selective), ["ADDED web", "DELETED web"]);
    assert_eq!(tiers(&mut plain), ["ADDED ", "MODIFIED web", "MODIFIED api"]);
}

#[test]
fn only_the_first_table_of_a_watch_has_columns() {
    let client = Client::new();
    let mut tables = watch(&client, " accept:application/json;as=Table;v=v1;g=meta.k8s.io");
    create(&client, "a");
    create(&client, "b");
    let seen = events(&mut tables);
    assert_eq!(seen[0]["object"]["columnDefinitions"][0]["name"], "Name");
    assert!(seen[1]["object"]["columnDefinitions"].is_null());
    assert_eq!(seen[1]["object"]["rows"][0]["cells"][0], "b");
}

#[test]
fn what_is_compacted_is_gone() {
    let client = Client::over(Arc::new(in_memory(HistoryLimit { changes: 2, ..HistoryLimit::default() })));
    let version = create(&client, "a")["metadata"]["resourceVersion"].to_str();
    create(&client, "b");
    let token = client.succeed(&format!("GET {MAPS}?limit=1"))["metadata"]["continue"].to_str();
    for name in ["c", "d", "e"] {
        create(&client, name);
    }
    let mut late = watch(&client, &format!("resourceVersion={version}"));
    let error = events(&mut late).remove(0);
    assert_eq!(
        (error["type"].text(), error["object"]["reason"].text(), error["object"]["code"].as_int()),
        ("ERROR", "Expired", Some(410))
    );
    assert_eq!(late.poll_events(Waker::noop()), Poll::Ready(None));

    let expired = document(client.send(&format!("GET {MAPS}?limit=1&continue={token}")));
    assert_eq!(expired["code"].as_int(), Some(410));
    let rest = client.succeed(&format!("GET {MAPS}?continue={}", expired["metadata"]["continue"].text()));
    assert_eq!(rest["items"].items().len(), 4);
}

#[test]
fn the_newer_event_api_watches_and_lists_what_the_older_one_writes() {
    const OLDER: &str = "/api/v1/namespaces/default/events";
    const NEWER: &str = "/apis/events.k8s.io/v1/namespaces/default/events";
    let client = Client::new();
    let reply = client.send(&format!("GET {NEWER}?watch=1&fieldSelector=regarding.name%3Dweb"));
    let Body::Watch(mut watch) = reply.into_body() else { panic!("the watch was refused") };
    for name in ["web", "other"] {
        let event =
            format!(r#"{{"metadata":{{"name":"{name}"}},"involvedObject":{{"name":"{name}"}},"message":"one"}}"#);
        client.succeed(&format!("POST {OLDER} {event}"));
    }
    let listed = client.succeed(&format!("GET {NEWER}?limit=1"));
    let rest = client.succeed(&format!("GET {NEWER}?continue={}", listed["metadata"]["continue"].text()));
    assert_eq!([&listed, &rest].map(|page| page["items"][0]["regarding"]["name"].text()), ["other", "web"]);
    client.succeed(&format!("DELETE {NEWER}"));

    let seen = events(&mut watch);
    let seen = seen
        .iter()
        .map(|line| [&line["type"], &line["object"]["apiVersion"], &line["object"]["note"]].map(Value::text));
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [["ADDED", "events.k8s.io/v1", "one"], ["DELETED", "events.k8s.io/v1", "one"]]
    );
}

#[test]
fn a_watch_ends_when_its_definition_changes_or_goes() {
    const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    const TANKS: &str = "/apis/a.test/v1/tanks";
    let client = Client::new();
    let version = r#"{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}"#;
    let spec = format!(
        r#""group":"a.test","scope":"Cluster","names":{{"plural":"tanks","kind":"Tank"}},"versions":[{version}]"#
    );
    client.succeed(&format!(r#"POST {DEFINITIONS} {{"metadata":{{"name":"tanks.a.test"}},"spec":{{{spec}}}}}"#));
    client.succeed(&format!(r#"POST {TANKS} {{"apiVersion":"a.test/v1","kind":"Tank","metadata":{{"name":"a"}}}}"#));
    let patch = |body: &str| format!("PATCH {DEFINITIONS}/tanks.a.test type:application/merge-patch+json {body}");
    for (request, last_events, ends) in [
        (patch(r#"{"metadata":{"labels":{"k":"v"}}}"#), vec![], false),
        (patch(r#"{"spec":{"names":{"shortNames":["t"]}}}"#), vec![], true),
        (format!("DELETE {DEFINITIONS}/tanks.a.test"), vec!["DELETED a"], true),
    ] {
        let Body::Watch(mut watch) = client.send(&format!("GET {TANKS}?watch=1")).into_body() else {
            panic!("refused")
        };
        assert_eq!(summary(&mut watch), ["ADDED a"]);
        client.succeed(&request);
        assert_eq!(summary(&mut watch), last_events);
        assert_eq!(watch.poll_events(Waker::noop()) == Poll::Ready(None), ends, "{request}");
    }
}
