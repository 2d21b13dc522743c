use crate::plugin::{Context, MAX_SCORE, Scorer, Scores};
use crate::{NodeInfo, PodInfo};

/// Prefers nodes on which cpu and memory would be used in equal shares.
pub struct NodeResourcesBalancedAllocation;

impl Scorer for NodeResourcesBalancedAllocation {
    fn name(&self) -> &'static str {
        "NodeResourcesBalancedAllocation"
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        let asked = &pod.requests;
        let score = |node: &&NodeInfo| {
            let cpu = used_share(node.allocatable.cpu, node.requested().cpu, asked.cpu);
            let memory = used_share(node.allocatable.memory, node.requested().memory, asked.memory);
            let deviation = cpu.zip(memory).map_or(0.0, |(cpu, memory)| (cpu - memory).abs() / 2.0);
            ((1.0 - deviation) * MAX_SCORE as f64) as i64
        };
        (asked.cpu > 0 || asked.memory > 0).then(|| Scores::as_they_are(feasible.iter().map(score).collect()))
    }
}

fn used_share(allocatable: i64, held: i64, asked: i64) -> Option<f64> {
    (allocatable > 0).then(|| (held.saturating_add(asked) as f64 / allocatable as f64).min(1.0))
}
