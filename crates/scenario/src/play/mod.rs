//! The virtual driver: plays a variant from its start to its end, as fast as the work allows.

mod agenda;
mod demand;
mod progress;
mod queue;
mod record;
mod shard;
mod steps;

use std::path::Path;

use agenda::Agenda;
use progress::Progress;
pub(crate) use queue::Played;
use record::Recorder;
pub use shard::Shard;
use towtank_api::Config;
use towtank_api::audit::Audit;
use towtank_engine::{Selection, Simulation, finish_now};
use towtank_model::time;

use crate::report::{Observer, Outcome};
use crate::{Problem, Snapshot, Variant, nodes};

/// The files that a run writes beside its report.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    /// Every change, in order, as JSON lines.
    pub journal: Option<&'a Path>,
    /// The final state, as a `List` that loads again.
    pub dump: Option<&'a Path>,
    /// The final state, as a snapshot of kube-scheduler-simulator.
    pub snapshot: Option<&'a Path>,
    /// Its sink must never make a request wait.
    pub audit: Option<&'a Audit>,
    /// Hears what share of the duration has been played, from 0 to 1, up to a thousand times.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
}

impl Variant {
    /// Needs a stack of [`STACK_BYTES`](towtank_model::STACK_BYTES). A journal is kept up to the point of a failure.
    pub fn play(self, outputs: Outputs) -> Result<Outcome, Problem> {
        let Variant {
            name,
            seed,
            start,
            duration,
            mut load,
            replay,
            scheduler,
            reschedules,
            node_groups,
            flags,
            steps,
            demand,
            mut notices,
        } = self;
        let progress = Progress::new(outputs.progress, start, duration);
        let mut recorder = Recorder::new(outputs.journal, progress, Observer::new(start, duration))?;
        let unbound = load.as_mut().filter(|_| reschedules).map(|files| files.unbind_pods(&scheduler));
        let config = Config { audit: outputs.audit.cloned(), ..Config::default() };
        let scheduler_config = scheduler.config.clone();
        let autoscaler = towtank_autoscaler::Settings { groups: node_groups.clone(), flags, runs_every_loop: false };
        let selection = Selection::default().with_scheduler(scheduler).with_autoscaler(autoscaler);
        let mut simulation = Simulation::new(start, seed, config, &selection).map_err(Problem::new)?;
        let api = simulation.api().clone();
        let import = load.map(|files| finish_now(files.load_seeded(&api, seed.with("load"), "default"))).transpose()?;
        finish_now(nodes::create_seeded(&node_groups, &api, seed))?;

        let replay = replay.map(|recording| recording.start_seeded(&api, seed.with("replay")));
        let played = Agenda { steps, demand: &demand, replay, seed, duration }.play(&mut simulation, &mut recorder)?;
        let end = time::after(start, duration);

        outputs.dump.map(|path| record::dump(simulation.engine().mirror(), path)).transpose()?;
        outputs
            .snapshot
            .map(|path| record::snapshot(&Snapshot::of(api.store(), scheduler_config), path))
            .transpose()?;
        let findings = recorder.observer.finish(&simulation, &node_groups, &mut notices);
        let rescheduled = unbound.map(|unbound| unbound.outcome(simulation.engine().mirror()));
        Ok(Outcome { name, seed: seed.0, start, end, import, rescheduled, steps: played, findings, notices })
    }
}
