//! The answer: each run is cut down to its figures, and the runs of a variant are then taken together.

pub mod comparison;
mod csv;
mod expect;
mod figure;
mod spread;
mod tally;

use std::collections::BTreeMap;

pub use expect::{Bound, Expectation, Relation, Verdict};
use figure::Figures;
pub use figure::{Figure, Measure, Unit, tidy};
use serde::{Deserialize, Serialize, Serializer};
pub use spread::Spread;
pub use tally::{Cause, Tally};

use super::{Findings, Outcome};

/// One variant with one seed. Its size does not grow with the cluster or the duration.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub variant: Option<String>,
    pub seed: u64,
    #[serde(serialize_with = "as_map", skip_deserializing)]
    pub sweep: Vec<(String, String)>,
    pub duration_seconds: f64,
    #[serde(flatten)]
    pub tally: Tally,
    /// In one line, the main reason that Pods do not run at the end.
    pub trouble: Option<String>,
    pub notices: Vec<String>,
}

/// One variant over all its seeds.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub variant: Option<String>,
    pub seeds: usize,
    pub figures: BTreeMap<Figure, Spread>,
    /// The means, the dearest first.
    pub idle_causes: Vec<Cause>,
}

impl Run {
    pub(crate) fn of(outcome: &Outcome, sweep: &[(String, String)]) -> Run {
        let Outcome { name, seed, findings: Findings { tally, state, .. }, notices, .. } = outcome;
        Run {
            variant: name.clone(),
            seed: *seed,
            sweep: sweep.into(),
            duration_seconds: outcome.duration().as_secs_f64(),
            tally: tally.clone(),
            trouble: state.main_trouble(),
            notices: notices.clone(),
        }
    }
}

fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

pub fn by_variant(runs: &[Run]) -> impl Iterator<Item = &[Run]> {
    runs.chunk_by(|one, other| one.variant == other.variant)
}

/// A figure in each of the runs, if all have it.
fn values(runs: &[Run], figure: &Figure) -> Option<Vec<f64>> {
    runs.iter().map(|run| run.tally.figures.get(figure).copied()).collect()
}

pub fn standings(runs: &[Run]) -> Vec<Standing> {
    let first = by_variant(runs).next().unwrap_or_default();
    let standing = |(place, runs): (usize, &[Run])| {
        let spread = |figure: &Figure| {
            let first = values(first, figure).filter(|_| place > 0);
            Some((figure.clone(), Spread::of(&values(runs, figure)?, first.as_deref())))
        };
        let causes = runs.iter().flat_map(|run| &run.tally.idle_causes);
        Standing {
            variant: runs[0].variant.clone(),
            seeds: runs.len(),
            figures: runs[0].tally.figures.keys().filter_map(spread).collect(),
            idle_causes: Cause::ranked(causes, runs.len()),
        }
    };
    by_variant(runs).enumerate().map(standing).collect()
}
