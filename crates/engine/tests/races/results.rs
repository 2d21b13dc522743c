//! The fourth fault: filters' verdicts on many Pods go into one store of results while it is read.

use towtank_api::Config;
use towtank_engine::Selection;
use towtank_model::codec::json;
use towtank_model::{Object, Resource, Value, value};
use towtank_scheduler::Settings;

use crate::cluster::{Cluster, node, pod};
use crate::threads::{Threads, both_ways};

both_ways! {
    every_recorded_attempt_is_whole_and_of_one_pod: 30,
}

/// A Pod's selector admits one Node, so a verdict from another Pod's attempt would show.
fn home_of(pod: &Object) -> &str {
    pod.tree()["spec"]["nodeSelector"]["home"].text()
}

/// Says whether the Pod has results.
fn check_annotations(pod: &Object, nodes: usize) -> bool {
    let result = |name| pod.meta().annotations().text(&format!("kube-scheduler-simulator.sigs.k8s.io/{name}"));
    let Some(verdicts) = result("filter-result") else { return false };
    let verdicts: Value = json::decode(verdicts.as_bytes()).unwrap().value;
    let passed = verdicts.entries().iter().filter(|(_, filters)| filters["NodeAffinity"] == "passed");
    assert_eq!(Vec::from_iter(passed.map(|(node, _)| node.as_str())), [home_of(pod)]);
    assert_eq!((verdicts.entries().len(), result("selected-node")), (nodes, Some(home_of(pod))));
    true
}

fn every_recorded_attempt_is_whole_and_of_one_pod(threads: Threads) {
    let (clients, rounds, nodes) = (threads.size(3, 8), threads.size(1, 15), threads.size(3, 16));
    let cluster = Cluster::new(threads, Config::default());
    for name in (0..nodes).map(|number| format!("n{number}")) {
        cluster.load(Resource::NODES, node(&name, value!({"home": &name}), 4));
    }
    let selection = Selection::default().with_components(&["scheduler"]).unwrap();
    cluster.with_engine(&selection.with_scheduler(Settings { annotates: true, ..Settings::default() }), |components| {
        let (cluster, asked) = (cluster.clone(), components.clone());
        threads.each(clients, move |client| {
            for number in (0..rounds).map(|round| round * clients + client) {
                let (mut tree, home) = (pod(&format!("web-{number}")), format!("n{}", number % nodes));
                tree["spec"]["nodeSelector"].set("home", &home);
                let pod = cluster.load(Resource::PODS, tree);
                let told = asked.ask(move |engine| engine.why(engine.mirror().get(pod.key()).unwrap()).unwrap().text);
                let first_line = told.lines().next().unwrap();
                let named = first_line
                    .split([' ', '.', ',', ':'])
                    .find(|word| word.strip_prefix('n').is_some_and(|rest| rest.parse::<u8>().is_ok()));
                assert!(named.is_none_or(|named| named == home), "web-{number}: {told}");
            }
        });
        components.settle();
    });
    cluster.history(&Resource::PODS).iter().for_each(|change| _ = check_annotations(change.object(), nodes));
    let pods = cluster.api.store().snapshot(&Resource::PODS);
    assert_eq!(pods.list("").filter(|pod| check_annotations(pod, nodes)).count(), clients * rounds);
}
