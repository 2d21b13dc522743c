//! A recorded attempt in the simulator's keys and formats.

use std::collections::BTreeMap;

use serde::Serialize;
use towtank_model::codec::json;

use crate::Profile;
use crate::config::BUILT_IN;
use crate::records::{Attempt, Nomination, Outcome, Rejection, Scored};

pub const PREFIX: &str = "kube-scheduler-simulator.sigs.k8s.io/";
pub const NOTHING: &str = "{}";
const SUCCESS: &str = "success";

/// towtank has no plugin that runs at `permit`, and keeps no extender's replies.
const UNUSED: [&str; 6] = [
    "permit-result",
    "permit-result-timeout",
    "extender-filter-result",
    "extender-prioritize-result",
    "extender-preempt-result",
    "extender-bind-result",
];

type ByPlugin<T> = BTreeMap<&'static str, T>;
type ByNode<'a, T> = BTreeMap<&'a str, ByPlugin<T>>;

/// By full key. `bound_to` is the node that the Pod is on by now, if any.
pub fn of(attempt: &Attempt, profile: &Profile, bound_to: &str) -> BTreeMap<String, String> {
    let chosen = if let Outcome::Chosen(node) = &attempt.outcome { node.as_str() } else { "" };
    let is_bound = !chosen.is_empty() && chosen == bound_to;
    let successes = |point, is_reached: bool| -> ByPlugin<&str> {
        let filters = profile.filters.iter().map(|filter| filter.name());
        filters.filter(|plugin| is_reached && runs_at(plugin, point)).map(|plugin| (plugin, SUCCESS)).collect()
    };
    let binder: ByPlugin<&str> = is_bound.then_some(("DefaultBinder", SUCCESS)).into_iter().collect();
    let results = [
        ("prefilter-result-status", to_json(&pre_filter_statuses(attempt, profile))),
        ("prefilter-result", to_json(&narrowed_search(attempt, profile))),
        ("filter-result", to_json(&verdicts(attempt, profile))),
        ("postfilter-result", to_json(&preemption(attempt, profile))),
        ("prescore-result", to_json(&pre_score_statuses(attempt, profile))),
        ("score-result", to_json(&scores(attempt, |scored, place| scored.raw.get(place)))),
        ("finalscore-result", to_json(&scores(attempt, Scored::weighted))),
        ("reserve-result", to_json(&successes("reserve", !chosen.is_empty()))),
        ("prebind-result", to_json(&successes("preBind", is_bound))),
        ("bind-result", to_json(&binder)),
        ("selected-node", chosen.into()),
    ];
    let all = results.into_iter().chain(UNUSED.map(|name| (name, NOTHING.into())));
    all.map(|(name, value)| ([PREFIX, name].concat(), value)).collect()
}

pub fn to_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    json::encode(value, &mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

fn runs_at(plugin: &str, point: &str) -> bool {
    BUILT_IN.iter().any(|known| known.name == plugin && known.points.split(' ').any(|own| own == point))
}

/// Each filter, and whether it had its say. One without a `preFilter` cannot skip.
fn filters(attempt: &Attempt, profile: &Profile) -> impl Iterator<Item = (&'static str, bool)> {
    let names = profile.filters.iter().map(|filter| filter.name()).enumerate();
    names.map(|(place, name)| (name, attempt.preparation.has_check(place) || !runs_at(name, "preFilter")))
}

fn pre_filter_statuses<'a>(attempt: &'a Attempt, profile: &Profile) -> ByPlugin<&'a str> {
    let mut statuses = ByPlugin::new();
    for (place, (plugin, has_run)) in filters(attempt, profile).enumerate() {
        if let Some((_, Some(cause))) = attempt.preparation.narrowing.as_ref().filter(|(filter, _)| *filter == place) {
            statuses.insert(plugin, &**cause);
            break;
        }
        if runs_at(plugin, "preFilter") {
            statuses.insert(plugin, if has_run { SUCCESS } else { "" });
        }
    }
    statuses
}

fn narrowed_search<'a>(attempt: &'a Attempt, profile: &Profile) -> ByPlugin<Vec<&'a str>> {
    let narrowing = attempt.preparation.narrowing.iter().filter(|(_, cause)| cause.is_none());
    let nodes = || attempt.roster.iter().map(|node| node.as_str()).collect();
    narrowing.map(|(filter, _)| (profile.filters[*filter].name(), nodes())).collect()
}

/// Each node that was looked at, with its place among the rejections if it was refused.
fn visits(attempt: &Attempt) -> impl Iterator<Item = (&str, Option<usize>)> {
    (0..attempt.evaluated).map(|step| {
        let node = &attempt.roster[(attempt.first + step) % attempt.roster.len()];
        (node.as_str(), usize::try_from(attempt.verdicts.get(step) - 1).ok())
    })
}

fn verdicts<'a>(attempt: &'a Attempt, profile: &Profile) -> ByNode<'a, String> {
    let filters: Vec<_> = filters(attempt, profile).collect();
    let passes = |count: usize| {
        filters[..count].iter().filter(|(_, has_run)| *has_run).map(|(plugin, _)| (*plugin, String::from("passed")))
    };
    let by_plugin = |refused: &&Rejection| refused.filter < filters.len();
    let row = |rejection: Option<usize>| match rejection.map(|place| &attempt.rejections[place]).filter(by_plugin) {
        None => passes(filters.len()).collect(),
        Some(refused) => {
            passes(refused.filter).chain([(filters[refused.filter].0, refused.reasons.join(", "))]).collect()
        }
    };
    visits(attempt).map(|(node, rejection)| (node, row(rejection))).collect()
}

fn preemption<'a>(attempt: &'a Attempt, profile: &Profile) -> ByNode<'a, &'static str> {
    let has_run = matches!(attempt.outcome, Outcome::Unschedulable(_)) && profile.preemption.is_some();
    let mut rows: ByNode<_> = visits(attempt).filter(|_| has_run).map(|(node, _)| (node, ByPlugin::new())).collect();
    if let Nomination::Made(eviction) = &attempt.nomination {
        rows.entry(&eviction.node).or_default().insert("DefaultPreemption", "preemption victim");
    }
    rows
}

fn pre_score_statuses(attempt: &Attempt, profile: &Profile) -> ByPlugin<&'static str> {
    let has_run = attempt.feasible().nth(1).is_some();
    let status = |plugin| if attempt.scores.iter().any(|scored| scored.plugin == plugin) { SUCCESS } else { "" };
    let plugins = profile.scorers.iter().map(|(scorer, _)| scorer.name());
    plugins.filter(|plugin| has_run && runs_at(plugin, "preScore")).map(|plugin| (plugin, status(plugin))).collect()
}

fn scores(attempt: &Attempt, score: fn(&Scored, usize) -> i64) -> ByNode<'_, String> {
    let row = |place| attempt.scores.iter().map(|scored| (scored.plugin, score(scored, place).to_string())).collect();
    let scored = attempt.feasible().enumerate().filter(|_| !attempt.scores.is_empty());
    scored.map(|(place, node)| (node.as_str(), row(place))).collect()
}
