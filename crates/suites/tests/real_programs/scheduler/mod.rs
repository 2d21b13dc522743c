//! Feeds generated clusters and Pods to kube-scheduler and to towtank's scheduler, and compares every decision.
//!
//! `TOWTANK_DECISIONS` is how many to compare, and `TOWTANK_SEED` numbers the first cluster. A cluster replays from its
//! number, as far as kube-scheduler breaks ties alike.

mod cluster;
mod dice;
mod log;
mod ours;
mod pair;
mod pods;
mod volumes;

use std::collections::BTreeMap;

use anyhow::Result;
use towtank_model::Seed;

use self::dice::Dice;
use self::pair::Pair;
use crate::number_from;

/// What a scheduler made of one Pod.
#[derive(Debug, Default, PartialEq)]
struct Verdict {
    /// Weighted, by node and plugin. A node that alone fits has no scores.
    scores: BTreeMap<String, BTreeMap<String, i64>>,
    failure: Option<String>,
    victims: Vec<String>,
    /// It has a node, and is bound only once its claims are.
    awaits_volumes: bool,
}

const PODS_FOR_EACH_CLUSTER: u64 = 100;

#[tokio::test]
async fn decisions_agree_with_kube_scheduler() -> Result<()> {
    let (decisions, first) = (number_from("TOWTANK_DECISIONS", 300)?, number_from("TOWTANK_SEED", 0)?);
    let mut pair = Pair::start().await?;
    let mut outcomes = BTreeMap::<_, u64>::new();
    for number in (first..).take(decisions.div_ceil(PODS_FOR_EACH_CLUSTER) as usize) {
        play(&mut pair, number, &mut outcomes).await?;
        println!("after cluster {number}: {outcomes:?}");
    }
    assert_eq!(outcomes.get("disagreed"), None, "{outcomes:?}");
    Ok(())
}

async fn play(pair: &mut Pair, number: u64, outcomes: &mut BTreeMap<&str, u64>) -> Result<()> {
    let mut dice = Dice::new(Seed(number));
    let has_priorities = number % 3 == 2;
    // Preemption needs a cluster that fills up.
    let mut node_count = dice.pick(if has_priorities { &[2, 3, 4, 5, 8] } else { &[4, 10, 20, 40, 90] });
    pair.load(cluster::objects(&mut dice, node_count)).await?;
    for index in 0..PODS_FOR_EACH_CLUSTER {
        if dice.chance(15) {
            disturb(pair, &mut dice, &mut node_count).await?;
        }
        let pod =
            pods::pod(&mut dice, &format!("p{number}-{index}"), has_priorities && index >= PODS_FOR_EACH_CLUSTER / 3);
        let (real, ours) = pair.schedule(&pod, has_priorities.then_some(index)).await?;
        let outcome = match &real {
            _ if real != ours => "disagreed",
            Verdict { awaits_volumes: true, .. } => "awaited volumes",
            Verdict { failure: Some(message), .. } if message.contains("exceed max volume count") => "met a limit",
            Verdict { failure: None, .. } => "placed",
            Verdict { victims, .. } if victims.is_empty() => "refused",
            _ => "preempted",
        };
        if real != ours {
            println!("{pod}\n  kube-scheduler: {real:?}\n  towtank:        {ours:?}");
        }
        *outcomes.entry(outcome).or_default() += 1;
    }
    pair.clear().await
}

/// One change between two decisions, which each scheduler's kept counts must follow.
async fn disturb(pair: &mut Pair, dice: &mut Dice, node_count: &mut u64) -> Result<()> {
    let (pods, nodes) = (pair.placed_pods(), pair.nodes());
    match dice.below(8) {
        0 if *node_count < 100 => {
            *node_count += 1;
            pair.create(&cluster::node(dice, *node_count - 1)).await?;
        }
        1 if nodes.len() > 2 => pair.delete(&dice.pick(&nodes), 0).await?,
        2 => pair.relabel(&dice.pick(&nodes), cluster::ZONE, dice.pick(&cluster::ZONES)).await?,
        _ if pods.is_empty() => {}
        3 => pair.relabel(&dice.pick(&pods), "app", dice.pick(&cluster::APPS)).await?,
        4 | 5 => pair.delete(&dice.pick(&pods), 30).await?,
        _ => pair.delete(&dice.pick(&pods), 0).await?,
    }
    pair.catch_up().await
}
