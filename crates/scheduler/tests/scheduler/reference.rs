//! Plays what kube-scheduler 1.34.3 was seen to do with generated clusters.
//!
//! A file may start with a configuration. It lists nodes, then Pod specs in the order in which they were created. Each
//! has either the failure message, after which it was deleted, or the node that it stayed on and every plugin's
//! weighted score on every feasible node.

use towtank_model::views::{Condition, Pod};
use towtank_model::{Resource, Value, value};
use towtank_scheduler::explain::Situation;
use towtank_scheduler::plugin::Context;
use towtank_scheduler::{Census, NodeInfo, PodInfo, Profile, Settings};

use crate::rig::{Rig, parse, pod_key};

#[test]
fn decisions_match_kube_scheduler() {
    insta::glob!("reference/*.jsonl", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let configured =
            parse(text.lines().next().unwrap()).get("config").map(|config| Settings::from_config(config).unwrap());
        let lines = text.lines().enumerate().skip(usize::from(configured.is_some()));
        let settings = configured.unwrap_or_default();
        let mut rig = Rig::new(1, settings.clone());
        for (index, line) in lines {
            let entry = parse(line);
            match entry.get("node") {
                Some(node) => rig.put(Resource::NODES.key_of(node), node.clone()),
                None => check_pod(&mut rig, &settings.profiles, &format!("{}:{}", path.display(), index + 1), &entry),
            }
        }
    });
}

fn check_pod(rig: &mut Rig, profiles: &[Profile], name: &str, expected: &Value) {
    let mut tree = value!({"spec": &expected["pod"]});
    let named = profiles.iter().find(|profile| tree["spec"]["schedulerName"] == profile.name.as_str());
    let scores = all_scores(rig, named.unwrap_or(&profiles[0]), &tree);
    rig.put(pod_key(name), tree.clone());
    rig.settle();
    if let Some(message) = expected["message"].as_str() {
        let condition = Condition::of(rig.pod(name).tree(), "PodScheduled");
        assert_eq!(condition.map(Condition::message), Some(message), "{name}");
        return rig.delete(&pod_key(name));
    }
    assert_eq!(scores, expected["scores"], "{name}");
    check_choice(rig, name, expected);
    // A tie may have gone the other way.
    tree["spec"].set("nodeName", &expected["boundTo"]);
    rig.put(pod_key(name), tree);
}

fn check_choice(rig: &Rig, name: &str, expected: &Value) {
    let by_plugin = expected["scores"].entries();
    let total = |node: &str| by_plugin.values().map(|scores| scores[node].as_int().unwrap()).sum::<i64>();
    let Situation::Scheduled(placement) = rig.why(name).situation else { panic!("{name} was not scheduled") };
    assert_eq!(total(rig.pod(name).view::<Pod>().node_name()), total(expected["boundTo"].text()), "{name}");
    assert!(placement.tied_nodes > 1 || expected["boundTo"] == placement.node.as_str(), "{name}");
    for ranked in placement.ranking {
        assert_eq!(ranked.total, total(&ranked.node), "{name}");
    }
}

/// Asks the plugins directly, on nodes that are built afresh.
fn all_scores(rig: &Rig, profile: &Profile, tree: &Value) -> Value {
    let (pod, cluster) = (PodInfo::new(tree), &rig.cluster);
    let nodes: Vec<_> = cluster.list(&Resource::NODES, "").map(|node| NodeInfo::in_cluster(node, cluster)).collect();
    let context = Context { nodes: &nodes, cluster, census: &Census::of(&nodes, cluster) };
    let checks = profile.prepare(&pod, context);
    let feasible: Vec<_> = nodes.iter().filter(|node| checks.refusal(node).is_none()).collect();
    let mut by_plugin = value!({});
    // The files leave out ImageLocality, as their nodes have no images.
    for (scorer, weight) in
        profile.scorers.iter().filter(|(scorer, _)| feasible.len() > 1 && scorer.name() != "ImageLocality")
    {
        let Some(scores) = scorer.score(&pod, &feasible, context) else { continue };
        for (node, score) in feasible.iter().zip(scores.normalized.unwrap_or(scores.raw)) {
            by_plugin[scorer.name()].set(&node.name, score * i64::from(*weight));
        }
    }
    by_plugin
}
