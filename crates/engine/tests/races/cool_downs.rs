//! The third fault: Nodes' deletions end while the autoscaler's loop reads the groups' scale-down delays.

use towtank_api::Config;
use towtank_autoscaler::{CoolDown, FaultRates, Happening, Milestone, NodeGroup, Settings};
use towtank_engine::Selection;
use towtank_model::{Duration, Resource, Seed, Timestamp, Value, value};

use crate::cluster::{Cluster, START};
use crate::threads::{Threads, both_ways};

both_ways! {
    every_deletion_that_ends_holds_back_its_own_group: 10,
}

const AFTER_DELETE: Duration = Duration::from_secs(30);
const AFTER_FAILURE: Duration = Duration::from_secs(50);

fn settings(groups: usize, size: usize) -> Settings {
    let rates = FaultRates { fail_deletion: 0.3, ..FaultRates::default() };
    let group =
        |number| NodeGroup { name: format!("g{number}").into(), max: size, size, rates, ..NodeGroup::default() };
    let mut settings = Settings { groups: (0..groups).map(group).collect(), ..Settings::default() };
    for (flag, value) in [
        ("scale-down-delay-type-local", "true"),
        ("scale-down-unneeded-time", "10s"),
        ("scale-down-delay-after-delete", "30s"),
        ("scale-down-delay-after-failure", "50s"),
        ("max-scale-down-parallelism", &groups.to_string()),
    ] {
        settings.flags.set(flag, value).unwrap();
    }
    settings
}

/// Each deletion that has ended has begun its group's pause, and none began in a pause.
fn check(milestones: &[Milestone]) {
    for (place, Milestone { time, group, what }) in milestones.iter().enumerate() {
        let (after, until): (_, Timestamp) = match what {
            Happening::Deleted { .. } => (CoolDown::Delete, *time + AFTER_DELETE),
            Happening::DeletionFailed { .. } => (CoolDown::Failure, *time + AFTER_FAILURE),
            _ => continue,
        };
        let is_own = |other: &&Milestone| other.group == *group;
        assert!(milestones.iter().filter(is_own).any(|other| other.what == Happening::CoolingDown { after, until }));
        let next =
            milestones[place..].iter().filter(is_own).find(|next| matches!(next.what, Happening::DeletionBegun { .. }));
        assert!(next.is_none_or(|next| next.time >= until), "{next:?} comes before {until}");
    }
}

fn every_deletion_that_ends_holds_back_its_own_group(threads: Threads) {
    let (cluster, settings) =
        (Cluster::new(threads, Config::default()), settings(threads.size(3, 6), threads.size(3, 4)));
    cluster.load(Resource::NAMESPACES, value!({"metadata": {"name": "kube-system"}}));
    let members = settings.groups.iter().flat_map(|group| (1..=group.size).map(move |number| (group, number)));
    let nodes = members.enumerate().map(|(index, (group, number))| {
        cluster
            .load(Resource::NODES, group.new_node(&group.node_name(number), None, index, START, Seed(1)))
            .name()
            .clone()
    });
    let nodes: Vec<_> = nodes.collect();
    let selection = Selection::default().with_components(&["autoscaler"]).unwrap().with_autoscaler(settings);
    cluster.with_engine(&selection, |components| {
        for round in 0.. {
            assert!(round < 200, "Nodes are left");
            let (cluster, components, nodes) = (cluster.clone(), components.clone(), nodes.clone());
            let account = threads.each(threads.size(2, 6), move |client| {
                if client == 0 {
                    cluster.pass(Duration::from_secs(10));
                    components.settle();
                } else {
                    // This makes the autoscaler lose races for its taints, and scan again.
                    let patch: Value = value!({"metadata": {"annotations": {"round": round.to_string()}}});
                    cluster.send(
                        "PATCH",
                        &format!("/api/v1/nodes/{}", nodes[(round + client * 5) % nodes.len()]),
                        &patch,
                    );
                }
                components.ask(|engine| engine.autoscaler_account().unwrap())
            });
            account.iter().for_each(|account| check(&account.milestones));
            if account[0].groups.iter().all(|group| group.final_size == 0) {
                return assert!(account[0].groups.iter().all(|group| group.removed == group.peak_size));
            }
        }
    });
}
