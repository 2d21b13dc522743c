//! The kept counts against a plain recount, while Nodes and Pods come, change and go.

use std::collections::BTreeMap;
use std::sync::Arc;

use towtank_model::selector::LabelSelector;
use towtank_model::{Resource, Seed, Str, value};
use towtank_store::Mirror;

use super::{Counts, Selection, Tally};
use crate::cache::Cache;
use crate::{NodeInfo, PodInfo};

fn word(seed: Seed, prefix: &str, choices: u64) -> String {
    format!("{prefix}{}", seed.with(prefix).below(choices))
}

/// With more label keys than are indexed, and more selectors than are kept.
fn selector(seed: Seed) -> LabelSelector {
    let (app, key) = (word(seed, "app", 3), word(seed, "key", 20));
    let forms =
        [format!("app={app}"), format!("app={app},{key}=x"), format!("app in ({app},app0),!{key}"), format!("{key}=x")];
    forms[seed.below(4) as usize].parse().unwrap()
}

fn pod(seed: Seed) -> PodInfo {
    let mut metadata = value!({"namespace": word(seed, "space", 3), "labels": {"app": word(seed, "app", 3)}});
    (0..6).for_each(|index| metadata["labels"].set(&word(seed.with_number(index), "key", 20), "x"));
    if seed.with("deleting").below(5) == 0 {
        metadata.set("deletionTimestamp", "2030-01-01T00:00:00Z");
    }
    let term =
        value!({"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": word(seed.with("term"), "app", 3)}}});
    let affinity = value!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    PodInfo::new(&value!({"metadata": metadata, "spec": {"affinity": affinity}}))
}

fn change(cache: &mut Cache, seed: Seed) {
    let (node, key) = (Str::from(word(seed, "node", 12)), Resource::PODS.key("", &word(seed, "pod", 60)));
    match seed.below(12) {
        0 => cache.remove_node(&node),
        1 | 2 => {
            let labels =
                if seed.with("bare").below(4) == 0 { value!({}) } else { value!({"zone": word(seed, "zone", 3)}) };
            let tree = value!({"metadata": {"name": &node, "labels": labels}});
            cache.put_node(&tree);
        }
        3 | 4 => _ = cache.unplace(&key),
        _ => {
            cache.unplace(&key);
            cache.place(&key, Arc::new(pod(seed)), node);
        }
    }
}

fn recount(nodes: &[NodeInfo], counts: impl Fn(&PodInfo) -> bool) -> Counts {
    let mut recounted = Counts::default();
    for (place, node) in nodes.iter().enumerate() {
        node.pods().iter().filter(|pod| counts(pod)).for_each(|_| recounted.add(place, 1));
    }
    recounted
}

#[test]
fn kept_counts_equal_a_recount() {
    let (mut cache, cluster, zone) = (Cache::default(), Mirror::default(), Str::from("zone"));
    for step in 0..2500 {
        change(&mut cache, Seed(1).with_number(step));
        let (seed, nodes, census) = (Seed(2).with_number(step), cache.nodes(), cache.context(&cluster).census);
        let namespaces = (step % 3 > 0).then(|| [word(seed, "space", 3).into()].into());
        let selection = Selection { namespaces, labels: selector(seed), skips_deleting: step % 2 == 0 };
        let plain = recount(nodes, |pod| selection.matches(pod));
        assert_eq!(*census.counts(&selection, nodes), plain, "step {step}");

        let mut tally = Tally::new(census.topology(&zone, &[], nodes, |node| node.labels.contains("zone")), nodes);
        tally.add(&plain, 1);
        let mut by_zone = BTreeMap::<_, i64>::new();
        plain.iter().for_each(|(place, count)| *by_zone.entry(nodes[place].labels.text("zone")).or_default() += count);
        for node in nodes {
            let sum = node.labels.text("zone").map(|zone| by_zone.get(&Some(zone)).copied().unwrap_or(0));
            assert_eq!((tally.sum(node), tally.sum(&node.clone())), (sum, sum), "step {step}");
        }

        let (incoming, mut shunning) = (pod(seed), Counts::default());
        let holders = census.terms_about(&incoming, &cluster).flat_map(|(_, holders)| holders.iter());
        holders.for_each(|(place, count)| shunning.add(place, count));
        assert_eq!(shunning, recount(nodes, |pod| pod.terms[0].selects(&incoming, &cluster)), "step {step}");
    }
}
