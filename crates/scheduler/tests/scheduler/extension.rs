//! What scripts cannot show: settings, a plugin from outside, seeds and large clusters.

use std::collections::BTreeSet;
use std::sync::Arc;

use towtank_model::views::Pod;
use towtank_scheduler::explain::Situation;
use towtank_scheduler::plugin::{Check, Context, Event, Filter, Verdict};
use towtank_scheduler::{NodeInfo, PodInfo, Profile, Scheduler, Settings};

use crate::rig::{Rig, node_key, parse, pod_key};

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Scheduler>();
};

fn rig_with_nodes(seed: u64, settings: Settings, numbers: impl Iterator<Item = usize>) -> Rig {
    let mut rig = Rig::new(seed, settings);
    let node = parse("status: {allocatable: {cpu: '4', memory: 8Gi, pods: '110'}}");
    numbers.for_each(|number| rig.put(node_key(&format!("n{number}")), node.clone()));
    rig
}

fn place(rig: &mut Rig, name: &str) -> String {
    rig.put(pod_key(name), parse("spec: {containers: [{resources: {requests: {cpu: '1'}}}]}"));
    rig.settle();
    rig.pod(name).view::<Pod>().node_name().into()
}

#[test]
fn a_tie_depends_on_the_seed_and_not_on_the_order_of_nodes() {
    let winner = |seed| {
        let forwards = place(&mut rig_with_nodes(seed, Settings::default(), 0..3), "web");
        assert_eq!(place(&mut rig_with_nodes(seed, Settings::default(), (0..3).rev()), "web"), forwards);
        forwards
    };
    assert_eq!((0..20).map(winner).collect::<BTreeSet<_>>().len(), 3);
}

#[test]
fn a_large_cluster_is_searched_in_turns_and_old_records_are_let_go() {
    let mut rig = rig_with_nodes(1, Settings { record_bytes: 50_000, ..Settings::default() }, 0..5000);
    for number in 0..100 {
        let node: usize = place(&mut rig, &format!("p{number}"))[1..].parse().unwrap();
        assert_eq!(node / 500, number % 10);
    }
    assert!(matches!(rig.why("p0").situation, Situation::RecordDropped { .. }));
    let newest = rig.why("p99");
    assert!(newest.summary().starts_with("500 of the 500 looked at, of 5000 nodes fitted"), "{newest}");
    let Situation::Scheduled(placement) = newest.situation else { panic!("{newest}") };
    assert_eq!((placement.tied_nodes, &placement.ranking[0].node), (491, &placement.node));
}

#[test]
fn a_configuration_that_changes_nothing_gives_the_default_settings() {
    for profiles in ["[]", "[{}]"] {
        let head = "apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration";
        let settings = Settings::from_config(&parse(&format!("{{{head}, profiles: {profiles}}}"))).unwrap();
        let settings = Settings { config: Settings::default().config, ..settings };
        assert_eq!(format!("{settings:?}"), format!("{:?}", Settings::default()));
    }
}

/// Keeps a Pod on the nodes of its own team.
struct SameTeam;

struct Team<'a>(&'a str);

impl Filter for SameTeam {
    fn name(&self) -> &'static str {
        "SameTeam"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        Some(Box::new(Team(pod.view().meta().labels().text("team")?)))
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| node.labels.text("team") == pod.view().meta().labels().text("team"))
    }
}

impl Check for Team<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        Verdict::fits_if(node.labels.text("team") == Some(self.0))
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec![format!("node(s) did not belong to {}", self.0)]
    }
}

#[test]
fn a_profile_runs_a_plugin_from_outside() {
    let mut profile = Profile { name: "teams".into(), ..Profile::default() };
    profile.filters.push(Arc::new(SameTeam));
    let mut rig = rig_with_nodes(1, Settings { profiles: vec![profile], ..Settings::default() }, 0..2);
    rig.put(pod_key("web"), parse("{metadata: {labels: {team: red}}, spec: {schedulerName: teams}}"));
    rig.settle();
    assert_eq!(rig.why("web").summary(), "2 nodes are refused: node(s) did not belong to red");
    rig.put(node_key("n1"), parse("{metadata: {labels: {team: red}}, status: {allocatable: {pods: '1'}}}"));
    rig.settle();
    assert_eq!(rig.pod("web").view::<Pod>().node_name(), "n1");
}
