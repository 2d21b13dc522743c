//! What goes wrong at the simulated provider: a group's `faults`, and the steps that order them.

use towtank_autoscaler::{Fault, FaultRates, NodeGroup, ProviderOrder};
use towtank_model::{Duration, Str, time};

use super::{Action, Field, Step};
use crate::Problem;
use crate::nodes::MOST_NODES;

const RECLAIMS: &str = "reclaimsPerNodeHour";

/// One a second. A Node that is taken back faster never runs a Pod.
const MOST_RECLAIMS: f64 = 3600.0;

/// Each fault's name in a file, and how the report tells of it.
const FAULTS: [(&str, Fault, &str); 4] = [
    ("refuse", Fault::Refuse, "refuses to grow"),
    ("outOfStock", Fault::OutOfStock, "is out of stock"),
    ("neverDeliver", Fault::NeverDeliver, "gets no Node that it orders"),
    ("failDeletion", Fault::FailDeletion, "fails to delete Nodes"),
];

pub struct ProviderStep {
    pub group: Str,
    pub order: ProviderOrder,
    pub description: String,
    /// How long a fault that begins lasts; to the end, if `None`.
    lasts: Option<Duration>,
}

pub(super) fn read_rates(faults: &Field) -> Result<FaultRates, Problem> {
    faults.allow_only(&[&FAULTS.map(|(name, ..)| name)[..], &[RECLAIMS]].concat())?;
    let rate = |name: &str, most: f64, what: &str| {
        faults.get(name).optional(|rate| rate.number(most, what)).map(Option::unwrap_or_default)
    };
    let [refuse, out_of_stock, never_deliver, fail_deletion] =
        FAULTS.map(|(name, ..)| rate(name, 1.0, "a chance from 0 to 1"));
    Ok(FaultRates {
        refuse: refuse?,
        out_of_stock: out_of_stock?,
        never_deliver: never_deliver?,
        fail_deletion: fail_deletion?,
        reclaims_per_node_hour: rate(RECLAIMS, MOST_RECLAIMS, &format!("a number from 0 to {MOST_RECLAIMS}"))?,
    })
}

/// `verb` is a fault's name, or `reclaim`.
pub(super) fn read_step(step: &Field, verb: &str, groups: &[NodeGroup]) -> Result<ProviderStep, Problem> {
    if step.get("namespace").is_given() {
        return Err(step.get("namespace").problem("node groups have no namespace"));
    }
    let field = step.get(verb);
    let group: Str = field.text()?.into();
    if groups.iter().all(|known| known.name != group) {
        let problem = field.problem(format!("no node group is named {group:?}"));
        return Err(problem.suggest(&group, groups.iter().map(|known| known.name.as_str())));
    }
    let Some((_, fault, wording)) = FAULTS.into_iter().find(|(name, ..)| *name == verb) else {
        let nodes = step.get("nodes").optional(|nodes| nodes.count(MOST_NODES))?.unwrap_or(1);
        let description = format!("the provider takes back up to {} of {group}", crate::wording::count(nodes, "Node"));
        return Ok(ProviderStep { group, order: ProviderOrder::Reclaim { nodes }, description, lasts: None });
    };
    let lasts = step.get("for").optional(Field::duration)?;
    let span = lasts.map(|lasts| format!(" for {}", time::format_duration(lasts))).unwrap_or_default();
    let description = format!("node group {group} {wording}{span}");
    Ok(ProviderStep { group, order: ProviderOrder::Begin(fault), description, lasts })
}

/// The steps that end faults within `duration`. Of two spells that overlap, only the later end counts.
pub(super) fn endings(steps: &[Step], duration: Duration) -> Vec<Step> {
    let mut endings = Vec::new();
    for (name, fault, _) in FAULTS {
        let mut spells: Vec<(&Str, &Step, Duration)> = steps.iter().filter_map(|step| spell(step, fault)).collect();
        spells.sort_by_key(|(group, step, _)| (*group, step.at));
        spells.dedup_by(|(group, step, end), (earlier_group, _, earlier_end)| {
            let overlaps = group == earlier_group && step.at <= *earlier_end;
            if overlaps {
                *earlier_end = (*earlier_end).max(*end);
            }
            overlaps
        });
        endings.extend(spells.into_iter().filter(|(.., end)| *end <= duration).map(|(group, step, at)| {
            let (order, description) = (ProviderOrder::End(fault), format!("{name} ends for node group {group}"));
            let action = Action::Provider(ProviderStep { group: group.clone(), order, description, lasts: None });
            Step { at, namespace: None, action, field: step.field.clone() }
        }));
    }
    endings
}

/// The group and the end, if the step begins this fault.
fn spell(step: &Step, fault: Fault) -> Option<(&Str, &Step, Duration)> {
    match &step.action {
        Action::Provider(ProviderStep { group, order: ProviderOrder::Begin(begun), lasts, .. }) if *begun == fault => {
            Some((group, step, lasts.map_or(Duration::MAX, |lasts| step.at.saturating_add(lasts))))
        }
        _ => None,
    }
}
