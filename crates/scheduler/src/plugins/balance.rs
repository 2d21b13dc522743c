use super::strategy::is_scored;
use crate::plugin::{Context, MAX_SCORE, Scorer, Scores};
use crate::{NodeInfo, PodInfo, ResourceName};

/// Prefers nodes on which its resources, cpu and memory by default, would be used in equal shares.
pub struct NodeResourcesBalancedAllocation {
    pub resources: Vec<ResourceName>,
}

impl Default for NodeResourcesBalancedAllocation {
    fn default() -> Self {
        Self { resources: vec![ResourceName::Cpu, ResourceName::Memory] }
    }
}

impl Scorer for NodeResourcesBalancedAllocation {
    fn name(&self) -> &'static str {
        "NodeResourcesBalancedAllocation"
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        let scored = self.resources.iter().filter(|resource| is_scored(resource, &pod.requests));
        let asked: Vec<_> = scored.map(|resource| (resource, pod.requests.get(resource))).collect();
        let mut shares = Vec::new();
        let score = |node: &&NodeInfo| {
            shares.clear();
            shares.extend(asked.iter().filter_map(|(resource, amount)| used_share(node, resource, *amount)));
            ((1.0 - deviation(&shares)) * MAX_SCORE as f64) as i64
        };
        asked.iter().any(|(_, amount)| *amount > 0).then(|| Scores::as_they_are(feasible.iter().map(score).collect()))
    }

    fn is_local(&self) -> bool {
        true
    }
}

fn used_share(node: &NodeInfo, resource: &ResourceName, asked: i64) -> Option<f64> {
    let (allocatable, held) = (node.allocatable.get(resource), node.requested().get(resource));
    (allocatable > 0).then(|| (held.saturating_add(asked) as f64 / allocatable as f64).min(1.0))
}

/// The standard deviation. The short form for two rounds differently, as it does in kube-scheduler.
fn deviation(shares: &[f64]) -> f64 {
    match shares {
        [] | [_] => 0.0,
        [one, other] => (one - other).abs() / 2.0,
        _ => {
            let count = shares.len() as f64;
            let mean = shares.iter().sum::<f64>() / count;
            (shares.iter().map(|share| (share - mean) * (share - mean)).sum::<f64>() / count).sqrt()
        }
    }
}
