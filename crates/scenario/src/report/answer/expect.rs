//! Holds the runs to what the scenario expects of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::spread::mean;
use super::{Figure, Measure, Run, by_variant, values};
use crate::report::series::NO_GROUP;
use crate::{Problem, Report};

#[derive(Clone, Serialize, Deserialize)]
pub struct Expectation {
    /// As `file:line:column`.
    pub place: String,
    pub figure: Figure,
    pub relation: Relation,
    /// For each variant that it is about.
    pub bounds: Vec<(Option<String>, Bound)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Bound {
    /// Every seed must keep to it.
    Value(f64),
    /// The two means are compared.
    Variant(String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Relation {
    AtLeast,
    Above,
    AtMost,
    Below,
    Equals,
}

/// One expectation, for one variant.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    place: String,
    variant: Option<String>,
    figure: Figure,
    relation: Relation,
    other_variant: Option<String>,
    expected: Option<f64>,
    found: Option<f64>,
    /// That of the run which `found` is from, if there are several.
    seed: Option<u64>,
    /// `None` if the other variant was not played.
    pub met: Option<bool>,
}

impl Relation {
    pub const ALL: [Relation; 5] =
        [Relation::AtLeast, Relation::Above, Relation::AtMost, Relation::Below, Relation::Equals];

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Relation::AtLeast => ("atLeast", "at least"),
            Relation::Above => ("above", "above"),
            Relation::AtMost => ("atMost", "at most"),
            Relation::Below => ("below", "below"),
            Relation::Equals => ("equals", "equal to"),
        }
    }

    pub fn key(self) -> &'static str {
        self.words().0
    }

    fn holds(self, found: f64, bound: f64) -> bool {
        match self {
            Relation::AtLeast => found >= bound,
            Relation::Above => found > bound,
            Relation::AtMost => found <= bound,
            Relation::Below => found < bound,
            Relation::Equals => found == bound,
        }
    }
}

type Played<'a> = BTreeMap<Option<&'a str>, &'a [Run]>;

impl Report {
    /// An expectation of a figure that none of its variants has is bad input, not a failure.
    pub(crate) fn checked(mut self, expectations: &[Expectation]) -> Result<Report, Problem> {
        let played: Played = by_variant(&self.runs).map(|runs| (runs[0].variant.as_deref(), runs)).collect();
        for expectation in expectations {
            let runs = expectation.bounds.iter().filter_map(|(variant, _)| played.get(&variant.as_deref()).copied());
            expectation.check_figure(&runs.flatten().flat_map(|run| run.tally.figures.keys()).collect())?;
            let verdicts =
                expectation.bounds.iter().filter_map(|(variant, bound)| expectation.judge(variant, bound, &played));
            self.expectations.extend(verdicts);
        }
        Ok(self)
    }

    /// One line for each expectation that a variant did not meet.
    pub fn failures(&self) -> Vec<String> {
        let failed = self.expectations.iter().filter(|verdict| verdict.met == Some(false));
        failed.map(|verdict| format!("{}: {}", verdict.place, verdict.claim())).collect()
    }
}

impl Expectation {
    /// Refuses before anything is played what the node groups of all variants rule out. Each comes with
    /// whether it has a price.
    pub fn check_groups(&self, groups: &BTreeSet<(String, bool)>) -> Result<(), Problem> {
        let mut known = BTreeSet::from([Measure::NodeHours.whole()]);
        for (group, is_priced) in groups.iter().map(|(name, is_priced)| (&**name, *is_priced)) {
            known.insert(Measure::NodeHours.of(group));
            if is_priced || self.figure.measure != Measure::Cost {
                known.extend([self.figure.measure.of(group), self.figure.measure.whole()]);
            }
        }
        self.check_figure(&known.iter().collect())
    }

    pub fn depends_on_groups(&self) -> bool {
        let Figure { measure, of } = &self.figure;
        *measure == Measure::Cost || measure.is_by_group() && !of.is_empty() && of != NO_GROUP
    }

    fn check_figure(&self, known: &BTreeSet<&Figure>) -> Result<(), Problem> {
        let Figure { measure, of } = &self.figure;
        if known.is_empty() || known.contains(&self.figure) {
            return Ok(());
        }
        let problem = Problem::in_file(&self.place, format!("the report has no figure {}", self.figure));
        if *measure == Measure::Cost && known.contains(&Measure::NodeHours.of(of)) {
            return Err(problem.help("a cost needs a pricePerHour for each node group that it covers"));
        }
        let alike = known.iter().filter(|figure| figure.measure == *measure);
        let alike: Vec<String> = alike.map(ToString::to_string).collect();
        Err(problem.suggest(&self.figure.to_string(), alike.iter().map(String::as_str)))
    }

    fn judge(&self, variant: &Option<String>, bound: &Bound, played: &Played) -> Option<Verdict> {
        let Expectation { place, figure, relation, .. } = self;
        let (place, variant, figure, relation) = (place.clone(), variant.clone(), figure.clone(), *relation);
        let (other_variant, expected, found, seed, met) = Default::default();
        let mut verdict = Verdict { place, variant, figure, relation, other_variant, expected, found, seed, met };
        let runs = played.get(&verdict.variant.as_deref())?;
        match bound {
            Bound::Value(bound) => {
                let value = |run: &Run| run.tally.figures.get(&self.figure).copied();
                let failed = runs.iter().find(|run| !value(run).is_some_and(|found| relation.holds(found, *bound)));
                let run = failed.unwrap_or(&runs[0]);
                (verdict.expected, verdict.found) = (Some(*bound), value(run));
                verdict.seed = (runs.len() > 1).then_some(run.seed);
            }
            Bound::Variant(other) => {
                verdict.other_variant = Some(other.clone());
                let Some(others) = played.get(&Some(other)) else { return Some(verdict) };
                let mean = |runs| values(runs, &self.figure).as_deref().map(mean);
                (verdict.expected, verdict.found) = (mean(others), mean(runs));
            }
        }
        let both = verdict.found.zip(verdict.expected);
        verdict.met = Some(both.is_some_and(|(found, bound)| relation.holds(found, bound)));
        Some(verdict)
    }
}

impl Verdict {
    /// What was expected and what was found, without the place in the file.
    pub fn claim(&self) -> String {
        let unit = self.figure.measure.unit();
        let [expected, found] = [self.expected, self.found]
            .map(|value| value.map_or("no such figure".into(), |value| unit.show_exactly(value)));
        let bound =
            self.other_variant.as_ref().map(|other| format!("that of {other} ({expected})")).unwrap_or(expected);
        let mut claim = format!("expected {} to be {} {bound}, found {found}", self.figure, self.relation.words().1);
        claim.extend(self.variant.iter().map(|variant| format!(" in {variant}")));
        claim.extend(self.seed.map(|seed| format!(" with seed {seed}")));
        claim
    }
}
