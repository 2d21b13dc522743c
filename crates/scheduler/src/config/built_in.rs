//! kube-scheduler's own plugins, as a configuration sees them.

use super::{API_VERSION, ConfigError, Plugin, Setting, arguments, node_affinity};
use crate::Profile;

pub struct BuiltIn {
    pub name: &'static str,
    /// Its extension points, separated by spaces.
    pub points: &'static str,
    /// Pairs of a point and another without which the plugin cannot work there.
    pub needs: &'static [(&'static str, &'static str)],
}

const fn plugin(name: &'static str, points: &'static str, needs: &'static [(&str, &str)]) -> BuiltIn {
    BuiltIn { name, points, needs }
}

const PRE_FILTER: (&str, &str) = ("filter", "preFilter");
const PRE_SCORE: (&str, &str) = ("score", "preScore");
const ALL_FOUR: &str = "preFilter filter preScore score";

/// In the order of the default `multiPoint` list.
pub const BUILT_IN: [BuiltIn; 19] = [
    plugin("SchedulingGates", "preEnqueue", &[]),
    plugin("PrioritySort", "queueSort", &[]),
    plugin("NodeUnschedulable", "filter", &[]),
    plugin("NodeName", "filter", &[]),
    plugin("TaintToleration", "filter preScore score", &[PRE_SCORE]),
    plugin("NodeAffinity", ALL_FOUR, &[]),
    plugin("NodePorts", "preFilter filter", &[PRE_FILTER]),
    plugin("NodeResourcesFit", ALL_FOUR, &[PRE_FILTER]),
    plugin("VolumeRestrictions", "preFilter filter", &[PRE_FILTER]),
    plugin("NodeVolumeLimits", "preFilter filter", &[]),
    plugin(
        "VolumeBinding",
        "preFilter filter preScore score reserve preBind",
        &[PRE_FILTER, ("filter", "reserve"), ("filter", "preBind")],
    ),
    plugin("VolumeZone", "preFilter filter", &[]),
    plugin("PodTopologySpread", ALL_FOUR, &[PRE_FILTER, PRE_SCORE]),
    plugin("InterPodAffinity", ALL_FOUR, &[PRE_FILTER, PRE_SCORE]),
    plugin("DynamicResources", "preEnqueue preFilter filter postFilter reserve preBind", &[PRE_FILTER]),
    plugin("DefaultPreemption", "preEnqueue postFilter", &[]),
    plugin("NodeResourcesBalancedAllocation", "preScore score", &[]),
    plugin("ImageLocality", "score", &[]),
    plugin("DefaultBinder", "bind", &[]),
];

pub fn default_weight(name: &str) -> u32 {
    Profile::default().scorers.iter().find(|(scorer, _)| scorer.name() == name).map_or(1, |(_, weight)| *weight)
}

pub fn make(name: &str, given: &Setting) -> Result<Plugin, ConfigError> {
    for (field, wanted) in [("apiVersion", API_VERSION), ("kind", &format!("{name}Args"))] {
        Some(given.get(field)).filter(Setting::is_given).map(|field| field.must_be(wanted)).transpose()?;
    }
    let allow_only = |fields: &str| given.allow_only(&format!("{fields} apiVersion kind"));
    let as_it_is = || {
        let Profile { filters, scorers, .. } = Profile::default();
        Plugin {
            preemption: None,
            filter: filters.into_iter().find(|filter| filter.name() == name),
            scorer: scorers.into_iter().map(|(scorer, _)| scorer).find(|scorer| scorer.name() == name),
        }
    };
    match name {
        "NodeResourcesFit" => {
            allow_only("scoringStrategy ignoredResources ignoredResourceGroups")?;
            arguments::fit(given).map(Plugin::both)
        }
        "NodeResourcesBalancedAllocation" => allow_only("resources").and(arguments::balance(given)).map(Plugin::scorer),
        "NodeAffinity" => allow_only("addedAffinity").and(node_affinity::read(given)).map(Plugin::both),
        "PodTopologySpread" => {
            allow_only("defaultingType defaultConstraints").and(arguments::spread(given)).map(Plugin::both)
        }
        "InterPodAffinity" => {
            allow_only("hardPodAffinityWeight ignorePreferredTermsOfExistingPods")?;
            arguments::inter_pod_affinity(given).map(Plugin::both)
        }
        "DefaultPreemption" => {
            allow_only("minCandidateNodesPercentage minCandidateNodesAbsolute")?;
            arguments::preemption(given).map(|preemption| Plugin { preemption: Some(preemption), ..Plugin::default() })
        }
        "VolumeBinding" => {
            allow_only("bindTimeoutSeconds shape").and(arguments::check_volume_binding(given)).map(|()| as_it_is())
        }
        "DynamicResources" => {
            allow_only("filterTimeout").and(arguments::check_dynamic_resources(given)).map(|()| as_it_is())
        }
        _ => allow_only("").map(|()| as_it_is()).map_err(|error| error.help(format!("{name} takes no arguments"))),
    }
}
