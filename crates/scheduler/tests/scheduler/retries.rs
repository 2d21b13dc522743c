//! After any change, no Pod is left pending that would now fit.

use towtank_model::views::Pod;
use towtank_model::{Resource, Seed, Value, value};
use towtank_scheduler::Settings;
use towtank_scheduler::explain::Situation;

use crate::rig::{Rig, node_key, pod_key};

fn word(seed: Seed, prefix: &str, choices: u64) -> String {
    format!("{prefix}{}", seed.with(prefix).below(choices))
}

fn spec(seed: Seed) -> Value {
    let (key, selector) = (word(seed, "key", 2), value!({"matchLabels": {"app": word(seed.with("other"), "app", 3)}}));
    let mut term = value!({"topologyKey": key, "labelSelector": selector});
    let required = |term| value!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
    match seed.with("rule").below(6) {
        0 => value!({"containers": [{"ports": [{"hostPort": 80}]}]}),
        1 => value!({"affinity": {"podAffinity": required(term)}}),
        2 => value!({"affinity": {"podAntiAffinity": required(term)}}),
        3 => {
            term.set("namespaceSelector", value!({"matchLabels": {"team": "team0"}}));
            value!({"affinity": {"podAntiAffinity": required(term)}})
        }
        _ => {
            term.set("whenUnsatisfiable", "DoNotSchedule");
            value!({"topologySpreadConstraints": [term]})
        }
    }
}

fn change(rig: &mut Rig, seed: Seed) {
    let (node, pod) = (node_key(&word(seed, "node", 4)), pod_key(&word(seed, "pod", 14)));
    let labels = value!({"app": word(seed, "app", 3)});
    match (seed.below(10), rig.cluster.get(&pod).map(|pod| pod.tree().clone())) {
        (0, _) if rig.cluster.get(&node).is_some() => rig.delete(&node),
        (0 | 1, _) => {
            let labels = value!({"key0": word(seed, "zone", 2), "key1": &node.name});
            rig.put(node, value!({"metadata": {"labels": labels}, "status": {"allocatable": {"pods": "110"}}}));
        }
        (2, _) => {
            let namespace = value!({"metadata": {"labels": {"team": word(seed, "team", 2)}}});
            rig.put(Resource::NAMESPACES.key("", "default"), namespace);
        }
        (_, None) => rig.put(pod, value!({"metadata": {"labels": labels}, "spec": spec(seed)})),
        (3 | 4, Some(mut tree)) => {
            tree["metadata"].set("labels", labels);
            rig.put(pod, tree);
        }
        (5, Some(mut tree)) => {
            tree["metadata"].set("deletionTimestamp", "2030-01-01T00:00:00Z");
            rig.put(pod, tree);
        }
        _ => rig.delete(&pod),
    }
}

#[test]
fn no_pending_pod_fits() {
    let (mut rig, mut pending) = (Rig::new(1, Settings::default()), 0);
    for step in 0..1500 {
        change(&mut rig, Seed(step));
        rig.settle();
        for pod in rig.cluster.list(&Resource::PODS, "").filter(|pod| pod.view::<Pod>().node_name().is_empty()) {
            if let Situation::Pending(diagnosis) = rig.why(pod.name()).situation {
                assert_eq!(diagnosis.feasible_nodes, 0, "step {step}: {}", pod.tree());
                pending += 1;
            }
        }
    }
    assert!(pending > 400, "only {pending} cases");
}
