//! Plays a scenario's runs on several threads. Which thread takes which run has no bearing on the report.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use towtank_model::STACK_BYTES;

use super::{Outputs, Shard};
use crate::report::{Outcome, Report, Run};
use crate::{Problem, Scenario};

/// Of all other runs only the figures are kept, as the detail grows with the cluster.
const MOST_VARIANTS_IN_DETAIL: usize = 8;

/// Progress is counted in this many parts of a run.
const PARTS: f64 = 1e6;

/// A run's figures, and perhaps its detail.
pub type Played = (Run, Option<Outcome>);

struct Queue<'a> {
    scenario: &'a Scenario,
    runs: Vec<usize>,
    outputs: Outputs<'a>,
    next: AtomicUsize,
    parts_done: AtomicU64,
}

impl Scenario {
    /// Each run writes to the files in `outputs`, so give them only for a single run. Progress is that of all runs.
    pub fn play(&self, outputs: Outputs, threads: usize) -> Result<Report, Problem> {
        Report::of(self.play_runs(Shard::WHOLE, outputs, threads)?, &self.expectations)
    }

    pub(crate) fn play_runs(&self, shard: Shard, outputs: Outputs, threads: usize) -> Result<Vec<Played>, Problem> {
        let runs = shard.runs(self.runs()).collect();
        let queue = Queue { scenario: self, runs, outputs, next: AtomicUsize::new(0), parts_done: AtomicU64::new(0) };
        let mut played = thread::scope(|scope| {
            let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || queue.work());
            let workers: Vec<_> = (0..threads.max(1).min(queue.runs.len())).map(start).collect::<Result<_, _>>()?;
            let results = workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)));
            Ok(results.flatten().collect::<Vec<_>>())
        })
        .map_err(|error: std::io::Error| Problem::new(format!("cannot start a thread: {error}")))?;
        played.sort_by_key(|(run, _)| *run);
        played.into_iter().map(|(_, played)| played).collect()
    }
}

impl Queue<'_> {
    /// A failure empties the queue. Runs are taken in order, so the first that would fail has always been started.
    fn work(&self) -> Vec<(usize, Result<Played, Problem>)> {
        let taken = std::iter::from_fn(|| self.runs.get(self.next.fetch_add(1, Relaxed)).copied());
        taken.map(|run| (run, self.play(run).inspect_err(|_| self.next.store(self.runs.len(), Relaxed)))).collect()
    }

    fn play(&self, run: usize) -> Result<Played, Problem> {
        let reached = AtomicU64::new(0);
        let report_share = |share: f64| {
            let parts = (share * PARTS) as u64;
            let gained = parts.saturating_sub(reached.fetch_max(parts, Relaxed));
            let done = (self.parts_done.fetch_add(gained, Relaxed) + gained) as f64;
            self.outputs.progress.inspect(|progress| progress(done / PARTS / self.runs.len() as f64));
        };
        let progress = self.outputs.progress.and(Some(&report_share as &(dyn Fn(f64) + Sync)));
        let variant = self.scenario.variant(run)?;
        let (name, seed) = (variant.name.clone(), variant.seed.0);
        let outcome = variant.play(Outputs { progress, ..self.outputs }).map_err(|problem| match name {
            Some(name) => problem.note(format!("in the variant {name:?}, with seed {seed}")),
            None if self.scenario.runs() > 1 => problem.note(format!("with seed {seed}")),
            None => problem,
        })?;
        report_share(1.0);
        let is_detailed = self.scenario.opens_variant(run).is_some_and(|place| place < MOST_VARIANTS_IN_DETAIL);
        Ok((Run::of(&outcome, self.scenario.swept(run)), is_detailed.then_some(outcome)))
    }
}
