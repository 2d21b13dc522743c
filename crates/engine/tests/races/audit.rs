//! The first fault: the workers of a delete-collection annotate one audit event.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use towtank_api::audit::{Audit, Counts, Event, Level, NotStored, Policy, Rule, Sink};
use towtank_api::{Config, Pending};
use towtank_model::codec::json;
use towtank_model::{Resource, Value, value};

use crate::cluster::Cluster;
use crate::threads::{Threads, both_ways};

both_ways! {
    each_event_holds_the_annotations_of_all_its_workers: 30,
}

#[derive(Default)]
struct Log(Mutex<Vec<Value>>, Counts);

impl Sink for Log {
    fn record(&self, event: Event) -> Pending<'static, Result<(), NotStored>> {
        self.0.lock().push(json::decode(&event.to_line()).unwrap().value);
        Box::pin(std::future::ready(Ok(())))
    }

    fn counts(&self) -> &Counts {
        &self.1
    }
}

fn each_event_holds_the_annotations_of_all_its_workers(threads: Threads) {
    let (clients, objects, log) = (threads.size(2, 8), threads.size(3, 50), Arc::new(Log::default()));
    let policy = Arc::new(Policy { rules: vec![Rule { level: Level::Metadata, ..Rule::default() }] });
    let delete_collection_workers = threads.size(2, 16).try_into().unwrap();
    let audit = Some(Audit { policy, sink: log.clone() });
    let cluster = Cluster::new(threads, Config { audit, delete_collection_workers, ..Config::default() });
    let webhook = value!({
        "name": "seen.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"url": "https://webhook.test/"},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["DELETE"]}],
    });
    cluster.load(
        Resource::VALIDATING_WEBHOOK_CONFIGURATIONS,
        value!({"metadata": {"name": "seen"}, "webhooks": [webhook]}),
    );
    let names = move |client| (0..objects).map(move |number| format!("m{client}-{number}"));
    let path = |client| format!("/api/v1/namespaces/default/configmaps?labelSelector=client={client}");
    for (client, name) in (0..clients).flat_map(|client| names(client).map(move |name| (client, name))) {
        cluster.load(
            Resource::CONFIG_MAPS,
            value!({"metadata": {"name": name, "labels": {"client": client.to_string()}}}),
        );
    }

    // It fills the cache of webhooks, whose lock is held across the store's: no turn may change there between clients.
    assert_eq!(
        cluster.send("POST", "/api/v1/namespaces/default/configmaps", &value!({"metadata": {"name": "m"}})),
        201
    );
    threads.each(clients, move |client| drop(cluster.succeed("DELETE", &path(client), &Value::Null)));

    let log = log.0.lock();
    for client in 0..clients {
        let events: Vec<&Value> = log.iter().filter(|event| event["requestURI"] == path(client).as_str()).collect();
        assert_eq!(
            Vec::from_iter(events.iter().map(|event| event["stage"].text())),
            ["RequestReceived", "ResponseComplete"]
        );
        let annotated =
            events[1]["annotations"].entries().keys().filter_map(|key| key.strip_prefix("seen.example.com/"));
        assert_eq!(annotated.map(String::from).collect::<BTreeSet<_>>(), names(client).collect());
    }
}
