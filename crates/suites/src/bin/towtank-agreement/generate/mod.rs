//! Cases made by seed from the table of facts and the data files in `crates/suites/agreement`.
//!
//! A kind's Nth object depends on the seed alone, so a small run is part of every larger one and shares its answers.

mod coverage;
mod custom;
mod kinds;
mod life;
mod plant;
mod routes;
mod tree;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
pub use coverage::Coverage;
use towtank_model::Seed;
pub use tree::{pointers, remove};

use crate::case::{Case, parse_requests};
use crate::sides::Batch;
use kinds::{Kind, Recipes};
use life::Life;
use routes::FieldName;

/// A kind's share of the objects is this plus the number of its fields.
const LEAST_SHARE: usize = 70;
const CUSTOM_SHARE: usize = 200;

/// What a case was meant to be.
pub struct Plan {
    is_broken: bool,
    /// The request that creates the object.
    main: usize,
    /// The fields that each write has.
    fields: Vec<(usize, BTreeSet<FieldName>)>,
}

#[derive(Default)]
pub struct Plans {
    of_cases: Vec<Plan>,
    /// The fields that there are, for each kind and for `all`.
    fields: BTreeMap<String, BTreeSet<FieldName>>,
}

pub fn collection_path(api_version: &str, namespace: Option<&str>, plural: &str) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    format!("/{root}/{api_version}{scope}/{plural}")
}

/// `count` different cases, for the kinds that are `wanted` or else for all.
pub fn batch(wanted: &[String], count: usize, seed: u64) -> Result<(Batch, Plans)> {
    let Recipes { setup, kinds } = Recipes::read();
    for name in wanted {
        let known = || kinds.keys().map(String::as_str).chain([custom::ROW]).collect::<Vec<_>>();
        ensure!(known().contains(&name.as_str()), "no kind is named {name:?}; there are {}", known().join(", "));
    }
    let is_wanted = |row: &str| wanted.is_empty() || wanted.iter().any(|name| name == row);
    let kinds =
        kinds.into_iter().filter(|(row, _)| is_wanted(row)).map(|(row, recipe)| Kind::new(row, recipe, Seed(seed)));
    let sources: Vec<_> = kinds.map(Some).chain(is_wanted(custom::ROW).then_some(None)).collect();
    let share =
        |source: &Option<Kind>| source.as_ref().map_or(CUSTOM_SHARE, |kind| LEAST_SHARE + kind.own_fields.len());

    let mut batch = Batch { setup: Case { requests: parse_requests(&setup)?, ..Case::default() }, ..Batch::default() };
    let mut plans = Plans::default();
    let mut shares_left: usize = sources.iter().map(share).sum();
    for source in &sources {
        let own_count = (count - batch.cases.len()) * share(source) / shares_left;
        shares_left -= share(source);
        for (case, plan) in cases(source.as_ref(), own_count, seed) {
            batch.cases.push(case);
            plans.of_cases.push(plan);
        }
        if let Some(kind) = source {
            plans.fields.insert(kind.row.clone(), kind.own_fields.clone());
            plans.fields.entry("all".into()).or_default().extend(routes::routes(kind.root).into_keys());
        }
    }
    Ok((batch, plans))
}

/// A small kind repeats itself, and may run out before `count`. No kind stands for custom objects.
fn cases(kind: Option<&Kind>, count: usize, seed: u64) -> impl Iterator<Item = (Case, Plan)> {
    let row = kind.map_or(custom::ROW, |kind| &kind.row);
    let mut seen = BTreeSet::new();
    let all = (0..count.saturating_mul(20)).map(move |number| {
        let own_seed = Seed(seed).with(row).with_number(number as u64);
        let (requests, plan) = match kind {
            Some(kind) => Life::play_out(kind, number, own_seed),
            None => custom::play_out(number, own_seed),
        };
        let is_alone = kind.is_some_and(|kind| kind.recipe.alone);
        (Case { row: row.into(), title: format!("{row} {number} of seed {seed}"), is_alone, requests }, plan)
    });
    all.filter(move |(case, _)| seen.insert(case.unique_name())).take(count)
}
