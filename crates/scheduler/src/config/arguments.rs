//! The `args` of kube-scheduler's plugins.

use towtank_model::{Str, Value, names, time};

use super::setting::MOST;
use super::{ConfigError, Setting};
use crate::plugins::{
    InterPodAffinity, NodeResourcesBalancedAllocation, NodeResourcesFit, PodTopologySpread, Strategy,
};
use crate::{Preemption, ResourceName};

pub fn fit(arguments: &Setting) -> Result<NodeResourcesFit, ConfigError> {
    let group = |group: &Setting| match group.name(names::qualified_name)? {
        name if name.contains('/') => Err(group.invalid("is a resource group, and cannot contain '/'")),
        name => Ok(Str::from(name)),
    };
    let mut fit = NodeResourcesFit {
        ignored_resources: arguments
            .get("ignoredResources")
            .each(|name| Ok(name.name(names::qualified_name)?.into()))?,
        ignored_resource_groups: arguments.get("ignoredResourceGroups").each(group)?,
        ..NodeResourcesFit::default()
    };
    let scoring = arguments.get("scoringStrategy");
    if scoring.is_given() {
        scoring.allow_only("type resources requestedToCapacityRatio")?;
        fit.strategy = strategy(&scoring)?;
        fit.resources = weighted_resources(&scoring.get("resources"), 100)?.unwrap_or(fit.resources);
    }
    Ok(fit)
}

fn strategy(scoring: &Setting) -> Result<Strategy, ConfigError> {
    let name = scoring.get("type").choice("LeastAllocated MostAllocated RequestedToCapacityRatio")?;
    let ratio = scoring.get("requestedToCapacityRatio");
    if name == "RequestedToCapacityRatio" {
        return shape(&ratio).map(Strategy::RequestedToCapacityRatio);
    }
    ratio.is_given().then(|| shape(&ratio)).transpose()?;
    Ok(if name == "MostAllocated" { Strategy::MostAllocated } else { Strategy::LeastAllocated })
}

fn shape(ratio: &Setting) -> Result<Vec<(i64, i64)>, ConfigError> {
    ratio.allow_only("shape")?;
    let mut points: Vec<(i64, i64)> = Vec::new();
    for point in ratio.get("shape").items()? {
        point.allow_only("utilization score")?;
        let utilization = point.get("utilization").number_or(0, 0..=100)?;
        if points.last().is_some_and(|(earlier, _)| *earlier >= utilization) {
            return Err(point.get("utilization").invalid("must rise from each point to the next"));
        }
        points.push((utilization, point.get("score").number_or(0, 0..=10)? * 10));
    }
    if points.is_empty() { Err(ratio.invalid("needs a shape with at least one point")) } else { Ok(points) }
}

/// `None` if the list is empty.
fn weighted_resources(list: &Setting, heaviest: i64) -> Result<Option<Vec<(ResourceName, i64)>>, ConfigError> {
    let resources = list.each(|resource| {
        resource.allow_only("name weight")?;
        Ok((ResourceName::new(resource.get("name").text()?), resource.get("weight").weight(heaviest)?))
    })?;
    Ok(Some(resources).filter(|resources| !resources.is_empty()))
}

pub fn balance(arguments: &Setting) -> Result<NodeResourcesBalancedAllocation, ConfigError> {
    let resources = weighted_resources(&arguments.get("resources"), 1)?;
    arguments.get("resources").unique_by(&["name"])?;
    Ok(resources.map_or_else(Default::default, |resources| NodeResourcesBalancedAllocation {
        resources: resources.into_iter().map(|(name, _)| name).collect(),
    }))
}

pub fn spread(arguments: &Setting) -> Result<PodTopologySpread, ConfigError> {
    let (defaulting, list) = (arguments.get("defaultingType"), arguments.get("defaultConstraints"));
    let is_list = !defaulting.value.is_zero() && defaulting.choice("System List")? == "List";
    let constraints = list.each(default_constraint)?;
    list.unique_by(&["topologyKey", "whenUnsatisfiable"])?;
    if !is_list && !constraints.is_empty() {
        return Err(defaulting.invalid("must be List when there are defaultConstraints"));
    }
    Ok(PodTopologySpread { default_constraints: is_list.then_some(constraints) })
}

fn default_constraint(constraint: &Setting) -> Result<Value, ConfigError> {
    if constraint.get("labelSelector").is_given() {
        return Err(constraint.get("labelSelector").invalid("must not be given: it is deduced for each Pod"));
    }
    let optional = "minDomains nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys labelSelector";
    constraint.allow_only(&format!("maxSkew topologyKey whenUnsatisfiable {optional}"))?;
    constraint.get("maxSkew").number(1..=MOST)?;
    constraint.get("topologyKey").name(names::qualified_name)?;
    constraint.get("whenUnsatisfiable").choice("DoNotSchedule ScheduleAnyway")?;
    constraint.get("minDomains").number_or(1, 1..=MOST)?;
    constraint.get("matchLabelKeys").each(Setting::text)?;
    for policy in ["nodeAffinityPolicy", "nodeTaintsPolicy"].map(|policy| constraint.get(policy)) {
        policy.is_given().then(|| policy.choice("Honor Ignore")).transpose()?;
    }
    Ok(constraint.value.clone())
}

pub fn inter_pod_affinity(arguments: &Setting) -> Result<InterPodAffinity, ConfigError> {
    let default_weight = InterPodAffinity::default().hard_pod_affinity_weight;
    Ok(InterPodAffinity {
        hard_pod_affinity_weight: arguments.get("hardPodAffinityWeight").number_or(default_weight, 0..=100)?,
        ignore_preferred_terms_of_existing_pods: arguments.get("ignorePreferredTermsOfExistingPods").flag()?,
    })
}

pub fn preemption(arguments: &Setting) -> Result<Preemption, ConfigError> {
    let read = |field, default: usize, most| Ok(arguments.get(field).number_or(default as i64, 0..=most)? as usize);
    let default = Preemption::default();
    let percentage = read("minCandidateNodesPercentage", default.min_candidate_nodes_percentage, 100)?;
    let absolute = read("minCandidateNodesAbsolute", default.min_candidate_nodes_absolute, MOST)?;
    if (percentage, absolute) == (0, 0) {
        return Err(arguments.error("minCandidateNodesPercentage and minCandidateNodesAbsolute cannot both be 0"));
    }
    Ok(Preemption { min_candidate_nodes_percentage: percentage, min_candidate_nodes_absolute: absolute })
}

pub fn check_volume_binding(arguments: &Setting) -> Result<(), ConfigError> {
    if arguments.get("shape").is_given() {
        return Err(arguments.get("shape").invalid("needs the feature gate StorageCapacityScoring, which is off"));
    }
    arguments.get("bindTimeoutSeconds").number_or(0, 0..=i64::MAX).map(drop)
}

pub fn check_dynamic_resources(arguments: &Setting) -> Result<(), ConfigError> {
    let timeout = arguments.get("filterTimeout");
    let is_duration = time::parse_duration(timeout.value.text()).is_ok_and(|duration| !duration.is_negative());
    if is_duration || !timeout.is_given() { Ok(()) } else { Err(timeout.invalid("must be a duration such as 10s")) }
}
