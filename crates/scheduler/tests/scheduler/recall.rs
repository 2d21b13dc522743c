//! Keeping the local plugins' findings changes no decision and no explanation.

use std::sync::Arc;

use towtank_model::{Resource, Seed};
use towtank_scheduler::plugin::{Check, Context, Event, Filter, Scorer, Scores};
use towtank_scheduler::{NodeInfo, PodInfo, Profile, Settings};

use crate::rig::{Rig, node_key, parse, pod_key};

/// The same plugin, but not known to be local.
struct AskedAnew<P: ?Sized>(Arc<P>);

impl Filter for AskedAnew<dyn Filter> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        self.0.prepare(pod, context)
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        self.0.could_help(pod, event)
    }

    fn heeds(&self, event: Event) -> bool {
        self.0.heeds(event)
    }
}

impl Scorer for AskedAnew<dyn Scorer> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], context: Context) -> Option<Scores> {
        self.0.score(pod, feasible, context)
    }
}

fn forgetful() -> Settings {
    let mut profile = Profile::default();
    profile.filters.iter_mut().for_each(|filter| *filter = Arc::new(AskedAnew(filter.clone())));
    profile.scorers.iter_mut().for_each(|(scorer, _)| *scorer = Arc::new(AskedAnew(scorer.clone())));
    Settings { profiles: vec![profile], ..Settings::default() }
}

const NODES: [&str; 5] = [
    "{status: {allocatable: {cpu: '4', memory: 8Gi, pods: '9'}}}",
    "{status: {allocatable: {cpu: '2', memory: 2Gi, pods: '9'}}, metadata: {labels: {disk: ssd}}}",
    "{status: {allocatable: {cpu: '4', memory: 8Gi, pods: '9'}}, spec: {unschedulable: true}}",
    "{status: {allocatable: {cpu: '4', memory: 8Gi, pods: '9'}}, spec: {taints: [{key: a, effect: NoSchedule}]}}",
    "{status: {allocatable: {cpu: '8', memory: 1Gi, pods: '2'}}}",
];

/// Each differs from the first in one thing.
const SPECS: [&str; 8] = [
    "containers: [{resources: {requests: {cpu: '1'}}}]",
    "containers: [{resources: {requests: {cpu: '2'}}}]",
    "containers: [{resources: {requests: {cpu: '1', memory: '0'}}}]",
    "containers: [{resources: {requests: {cpu: '1'}}, ports: [{hostPort: 80}]}]",
    "containers: [{resources: {requests: {cpu: '1'}}}], tolerations: [{operator: Exists}]",
    "containers: [{resources: {requests: {cpu: '1'}}}], nodeSelector: {disk: ssd}",
    "containers: [{resources: {requests: {cpu: '1'}}}], priority: 9",
    "containers: [{resources: {requests: {cpu: '1'}}}], affinity: {nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: DoesNotExist}]}]}}}",
];

fn act(rig: &mut Rig, seed: Seed, step: u64) {
    let pick = |purpose: &str, among: usize| seed.with(purpose).below(among as u64) as usize;
    let node = node_key(&format!("n{}", pick("node", 8)));
    let pods: Vec<_> = rig.cluster.list(&Resource::PODS, "").map(|pod| pod.key().clone()).collect();
    match pick("act", 10) {
        0 | 1 => rig.put(node, parse(NODES[pick("shape", NODES.len())])),
        2 if rig.cluster.get(&node).is_some() => rig.delete(&node),
        3..=5 if !pods.is_empty() => rig.delete(&pods[pick("pod", pods.len())]),
        _ => {
            let spec = SPECS.get(pick("spec", 2 * SPECS.len())).unwrap_or(&SPECS[0]);
            rig.put(pod_key(&format!("p{step}")), parse(&format!("{{spec: {{{spec}}}}}")));
        }
    }
    rig.settle();
}

#[test]
fn every_explanation_is_as_if_each_plugin_were_asked_anew() {
    let explanations = |rig: &Rig| {
        let pods = rig.cluster.list(&Resource::PODS, "");
        pods.map(|pod| format!("{}: {}", pod.name(), rig.why(pod.name()))).collect::<Vec<_>>()
    };
    for seed in 0..20 {
        let mut rigs = [Settings::default(), forgetful()].map(|settings| Rig::new(seed, settings));
        for step in 0..100 {
            rigs.iter_mut().for_each(|rig| act(rig, Seed(seed).with_number(step), step));
            assert_eq!(explanations(&rigs[0]), explanations(&rigs[1]), "seed {seed}, step {step}");
        }
    }
}
