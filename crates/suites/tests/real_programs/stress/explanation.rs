//! What makes the explanation of one of these Pods whole.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::text;

/// The winner and its runners-up.
const RANKED: u64 = 4;

const SCORE_EVERY_POD: [&str; 5] =
    ["TaintToleration", "NodeAffinity", "NodeResourcesFit", "NodeResourcesBalancedAllocation", "ImageLocality"];

/// Only cpu runs out, so no Node is counted under two reasons.
pub fn check(why: &Value, name: &str, nodes: usize, is_spread: bool) -> Result<()> {
    ensure!(why["name"] == name, "it is not about {name}");
    match text(&why["state"]) {
        "scheduled" => {
            let refused = sum(why["refused"].as_object().context("no refusals")?.values())?;
            let (feasible, evaluated) = (count(&why["feasibleNodes"])?, count(&why["evaluatedNodes"])?);
            ensure!(why["totalNodes"] == nodes && evaluated <= nodes as u64, "there are {nodes} Nodes");
            ensure!(feasible > 0 && feasible + refused == evaluated, "the counts do not add up");
            ensure!(why["attempts"] == 1, "it fitted at the first attempt");
            check_ranking(why, feasible, is_spread)
        }
        "pending" => {
            let refused = sum(items(&why["obstacles"])?.iter().map(|obstacle| &obstacle["nodeCount"]))?;
            let feasible = count(&why["feasibleNodes"])?;
            ensure!(feasible > 0, "there is room for every Pod");
            ensure!(why["totalNodes"] == nodes && feasible + refused == nodes as u64, "the counts do not add up");
            Ok(())
        }
        "recordDropped" => why["node"].as_str().map(drop).context("it names no Node"),
        state => bail!("no Pod here is {state:?}"),
    }
}

fn check_ranking(why: &Value, feasible: u64, is_spread: bool) -> Result<()> {
    let (ranking, tied) = (items(&why["ranking"])?, count(&why["tiedNodes"])?);
    if feasible == 1 {
        ensure!(ranking.is_empty(), "a lone Node was scored");
        return Ok(());
    }
    let names: BTreeSet<_> = ranking.iter().map(|ranked| text(&ranked["node"])).collect();
    ensure!(ranking.len() as u64 == feasible.min(RANKED) && names.len() == ranking.len(), "a ranked Node is missing");
    ensure!(ranking[0]["node"] == why["node"], "the winner is not the Pod's Node");
    let totals = ranking.iter().map(|ranked| checked_total(ranked, is_spread)).collect::<Result<Vec<_>>>()?;
    ensure!(totals.is_sorted_by(|higher, lower| higher >= lower), "the ranking is out of order");
    let at_the_top = totals.iter().filter(|total| **total == totals[0]).count() as u64;
    ensure!(tied <= feasible && at_the_top == tied.min(RANKED), "the ties do not match the totals");
    Ok(())
}

fn checked_total(ranked: &Value, is_spread: bool) -> Result<u64> {
    let scores = items(&ranked["plugins"])?;
    let expected: BTreeSet<_> = SCORE_EVERY_POD.into_iter().chain(is_spread.then_some("PodTopologySpread")).collect();
    let plugins: BTreeSet<_> = scores.iter().map(|score| text(&score["plugin"])).collect();
    ensure!(plugins == expected && scores.len() == expected.len(), "{} lacks one each of {expected:?}", ranked["node"]);
    ensure!(scores.iter().all(|score| score["raw"].is_i64()), "{} lacks a raw score", ranked["node"]);
    let total = sum(scores.iter().map(|score| &score["score"]))?;
    ensure!(ranked["total"] == total, "the scores of {} come to {total}", ranked["node"]);
    Ok(total)
}

fn items(list: &Value) -> Result<&Vec<Value>> {
    list.as_array().with_context(|| format!("{list} is not a list"))
}

fn count(number: &Value) -> Result<u64> {
    number.as_u64().with_context(|| format!("{number} is not a count"))
}

fn sum<'a>(numbers: impl Iterator<Item = &'a Value>) -> Result<u64> {
    numbers.map(count).sum()
}
