//! The Nodes that `towtank up` starts with.

use towtank_api::Config;
use towtank_engine::{Selection, Simulation, finish_now};
use towtank_model::views::{Node, ZONE_LABEL};
use towtank_model::{Resource, Seed, Timestamp};
use towtank_scenario::{DeclaredGroup, create_nodes, default_node_groups, read_node_groups, settle_node_groups};

/// Each Node as its name, zone, cpu and taints.
fn created(declared: Vec<DeclaredGroup>) -> Vec<String> {
    let groups = settle_node_groups(declared, false, None, &mut Vec::new()).unwrap();
    let simulation = Simulation::new(Timestamp::UNIX_EPOCH, Seed(1), Config::default(), &Selection::default()).unwrap();
    finish_now(create_nodes(&groups, simulation.api())).unwrap();
    let describe = |node: Node| {
        assert!(node.is_ready());
        let zone = node.meta().labels().text(ZONE_LABEL).unwrap_or("-");
        let own_taints = node.taints().filter(|taint| !taint.key().starts_with("node.kubernetes.io/"));
        let taints: String = own_taints.map(|taint| format!(" {taint}")).collect();
        format!("{} {zone} {}{taints}", node.meta().name(), node.allocatable().text("cpu").unwrap())
    };
    let nodes = simulation.api().store().snapshot(&Resource::NODES);
    nodes.list("").map(|node| describe(node.view())).collect()
}

#[test]
fn a_count_of_nodes_is_spread_over_three_zones() {
    assert_eq!(created(default_node_groups(4)), ["node-a-1 a 4", "node-a-2 a 4", "node-b-1 b 4", "node-c-1 c 4"]);
}

#[test]
fn a_file_holds_the_list_alone_or_under_its_key() {
    let list = "[{name: gpu, min: 1, max: 2, allocatable: {cpu: 0.5}, taints: [{key: gpu, effect: NoSchedule}]}]";
    for text in [list.to_owned(), format!("nodeGroups: {list}")] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        assert_eq!(created(read_node_groups(file.path()).unwrap()), ["gpu-1 - 500m gpu:NoSchedule"]);
    }
}
