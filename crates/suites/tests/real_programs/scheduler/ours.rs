//! towtank's scheduler, told of objects as the real API server returned them.

use anyhow::{Context, Result, ensure};
use towtank_model::{Key, Object, Seed, Timestamp, Value, Write};
use towtank_scheduler::explain::Situation;
use towtank_scheduler::{Scheduler, Settings};
use towtank_store::{Change, Mirror};

use super::Verdict;

const NOW: Timestamp = Timestamp::constant(1_000_000, 0);

pub struct Ours {
    scheduler: Scheduler,
    pub cluster: Mirror,
}

impl Ours {
    pub fn new(settings: Settings) -> Ours {
        Ours { scheduler: Scheduler::with_settings(Seed(1), settings), cluster: Mirror::default() }
    }

    /// `None` deletes.
    pub fn put(&mut self, key: &Key, tree: Option<Value>) {
        let revised = |tree| Object::new(key.clone(), self.cluster.revision() + 1, tree);
        let change = match (self.cluster.get(key).cloned(), tree) {
            (None, None) => return,
            // A write that changed nothing is no news to kube-scheduler either.
            (Some(before), Some(tree)) if *before.tree() == tree => return,
            (None, Some(tree)) => Change::Added(revised(tree)),
            (Some(before), Some(tree)) => Change::Modified { before, after: revised(tree) },
            (Some(before), None) => Change::Deleted { last: revised(before.tree().clone()), before },
        };
        self.cluster.apply(&change);
        self.scheduler.notice(&change, NOW);
    }

    /// Makes the attempt that is due, and none of its writes. Also returns the node that it chose.
    pub fn verdict(&mut self) -> Result<(Verdict, Option<String>)> {
        let decision = self.scheduler.next(&self.cluster, NOW).context("no attempt is due")?;
        self.scheduler.written(&decision.pod, true, NOW);
        let mut verdict = Verdict { failure: decision.failure, ..Verdict::default() };
        let pod = self.cluster.get(&decision.pod).context("the Pod is gone")?;
        let (ranking, mut chosen) = (self.scheduler.ranking(pod), None);
        if let Situation::AwaitsVolumes { node, .. } = self.scheduler.why_pod(pod, &self.cluster).situation {
            (verdict.awaits_volumes, chosen) = (true, Some(node));
        }
        for write in decision.writes {
            match write {
                Write::Bind { node, .. } => chosen = Some(node.to_string()),
                Write::Delete { key, .. } => verdict.victims.push(format!("{}/{}", key.namespace, key.name)),
                _ => {}
            }
        }
        let best = ranking.iter().map(|scored| scored.total).max();
        let own = ranking.iter().find(|scored| Some(&scored.node) == chosen.as_ref()).map(|scored| scored.total);
        ensure!(own == best, "{chosen:?} is not among the best of {ranking:?}");
        for scored in ranking {
            let scores = scored.plugins.into_iter().map(|plugin| (plugin.plugin, plugin.score));
            verdict.scores.insert(scored.node, scores.collect());
        }
        verdict.victims.sort();
        Ok((verdict, chosen))
    }
}
