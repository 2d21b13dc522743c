//! The fifth fault: Nodes change the zones' shares while Services are given hints by them.

use towtank_api::Config;
use towtank_engine::Selection;
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Object, Resource, value};

use crate::cluster::{Cluster, node, ready_pod};
use crate::threads::{Threads, both_ways};

both_ways! {
    every_slice_is_hinted_by_one_set_of_shares: 30,
}

const ZONES: [&str; 2] = ["east", "west"];

/// How many endpoints serve each zone.
fn split(slice: &Object) -> [usize; 2] {
    let hinted = || slice.tree()["endpoints"].items().iter().map(|endpoint| &endpoint["hints"]["forZones"][0]["name"]);
    ZONES.map(|zone| hinted().filter(|hint| **hint == zone).count())
}

fn every_slice_is_hinted_by_one_set_of_shares(threads: Threads) {
    let (cluster, services, flips) =
        (Cluster::new(threads, Config::default()), threads.size(2, 20), threads.size(1, 30));
    for zone in ZONES {
        cluster.load(Resource::NODES, node(zone, value!({ZONE_LABEL: zone}), 4));
        cluster.load(Resource::NODES, node(&format!("{zone}-large"), value!({ZONE_LABEL: zone}), 8));
    }
    (0..4).for_each(|number| drop(cluster.load(Resource::PODS, ready_pod(number, ZONES[number % 2]))));
    let selection = Selection::default().with_components(&["controllers"]).unwrap();
    cluster.with_engine(&selection.with_controllers(&["endpointslice-controller"]).unwrap(), |components| {
        let (cluster, asked) = (cluster.clone(), components.clone());
        threads.each(ZONES.len() + services, move |client| {
            let Some(zone) = ZONES.get(client) else {
                let metadata = value!({"name": format!("web-{client}"), "annotations": {"service.kubernetes.io/topology-mode": "Auto"}});
                let spec = value!({"selector": {"app": "web"}, "ports": [{"port": 80}], "ipFamilies": ["IPv4"]});
                return drop(cluster.load(Resource::SERVICES, value!({"metadata": metadata, "spec": spec})));
            };
            // The east ends large, and the west small.
            for is_ready in ["False", "True"].into_iter().cycle().skip(client).take(2 * flips) {
                let status = value!({"status": {"conditions": [{"type": "Ready", "status": is_ready}]}});
                cluster.succeed("PATCH", &format!("/api/v1/nodes/{zone}-large/status"), &status);
                asked.ask(|_| ());
            }
        });
        components.settle();
    });
    for change in cluster.history(&Resource::ENDPOINT_SLICES) {
        assert!([[1, 3], [2, 2], [3, 1]].contains(&split(change.object())), "{}", change.object().tree());
    }
    let slices = cluster.api.store().snapshot(&Resource::ENDPOINT_SLICES);
    assert_eq!(Vec::from_iter(slices.list("").map(split)), vec![[3, 1]; services]);
}
