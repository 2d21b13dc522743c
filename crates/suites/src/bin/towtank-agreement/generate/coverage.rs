//! How good the generated objects are: how many the reference accepts, and which fields they have.

use std::collections::{BTreeMap, BTreeSet};

use super::Plans;
use super::routes::FieldName;
use crate::case::Case;
use crate::report::percent;
use crate::sides::Outcome;

const LEAST_ACCEPTED_PERCENT: usize = 40;
/// Fewer objects of a kind say little about the share that is accepted.
const ENOUGH_OBJECTS: usize = 100;

#[derive(Default)]
struct Row {
    objects: usize,
    accepted: usize,
    fields: BTreeSet<FieldName>,
    sent: BTreeSet<FieldName>,
    in_accepted: BTreeSet<FieldName>,
    /// Why the reference refused objects that were meant to be valid, and how often.
    refusals: BTreeMap<String, usize>,
}

pub struct Coverage(BTreeMap<String, Row>);

impl Coverage {
    pub fn measure(cases: &[Case], plans: &Plans, outcomes: &[Outcome]) -> Self {
        let mut rows = BTreeMap::<_, Row>::new();
        for ((case, plan), outcome) in cases.iter().zip(&plans.of_cases).zip(outcomes) {
            for name in [case.row.as_str(), "all"] {
                let row = rows.entry(name.to_owned()).or_default();
                row.objects += 1;
                row.accepted += usize::from(outcome.refusals.get(plan.main) == Some(&None));
                for (place, fields) in &plan.fields {
                    let Some(refusal) = outcome.refusals.get(*place) else { continue };
                    row.sent.extend(fields);
                    row.in_accepted.extend(fields.iter().filter(|_| refusal.is_none()));
                }
                let refusal = outcome.refusals.iter().take(plan.main + 1).flatten().next();
                if let Some(refusal) = refusal.filter(|_| !plan.is_broken) {
                    *row.refusals.entry(refusal.clone()).or_default() += 1;
                }
            }
        }
        for (name, row) in &mut rows {
            row.fields = plans.fields.get(name).cloned().unwrap_or_default();
        }
        Self(rows)
    }

    /// The heading, for a row that does not exist.
    pub fn columns(&self, row: &str) -> String {
        let Some(row) = self.0.get(row) else { return "  accepted  fields   sent  in accepted".into() };
        let [sent, in_accepted] = [&row.sent, &row.in_accepted].map(|some| some.intersection(&row.fields).count());
        format!("  {:>8}  {:>6} {sent:>6}  {in_accepted:>11}", percent(row.accepted, row.objects), row.fields.len())
    }

    pub fn print_details(&self) {
        let Some(all) = self.0.get("all") else { return };
        println!("\nWhy the reference refused objects that were meant to be valid:");
        for (name, row) in self.0.iter().filter(|(name, _)| *name != "all") {
            row.refusals.iter().for_each(|(refusal, count)| println!("{count:>5}× {name}: {refusal}"));
        }
        for (title, some) in [("Never sent", &all.sent), ("In no accepted write", &all.in_accepted)] {
            let short = |(owner, field): &FieldName| format!("{}.{field}", owner.rsplit('.').next().unwrap_or(owner));
            println!("\n{title}: {}", all.fields.difference(some).map(short).collect::<Vec<_>>().join(" "));
        }
    }

    pub fn failures(&self) -> Vec<String> {
        let judged = self.0.iter().filter(|(_, row)| row.objects >= ENOUGH_OBJECTS);
        let failed = judged.filter(|(_, row)| row.accepted * 100 < row.objects * LEAST_ACCEPTED_PERCENT);
        failed.map(|(name, _)| format!("{name}: the reference accepts under {LEAST_ACCEPTED_PERCENT}%")).collect()
    }
}
