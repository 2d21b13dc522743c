//! Makes a [`Profile`] of each entry of `profiles`.

use std::collections::BTreeMap;

use towtank_model::views::DEFAULT_SCHEDULER;

use super::built_in::BUILT_IN;
use super::points::{Enabled, Lists, POINTS, named};
use super::{ConfigError, Plugin, Registry, Setting};
use crate::Profile;

type Plugins = BTreeMap<&'static str, Plugin>;
type Running<'a> = BTreeMap<&'static str, Vec<Enabled<'a>>>;

pub fn read(list: &Setting, percentage: i64, registry: &Registry) -> Result<Vec<Profile>, ConfigError> {
    let entries = list.items()?;
    if entries.is_empty() {
        return Ok(vec![Profile { percentage_of_nodes_to_score: percentage as usize, ..Profile::default() }]);
    }
    let profiles = entries.iter().map(|entry| {
        entry.allow_only("schedulerName percentageOfNodesToScore plugins pluginConfig")?;
        let name = entry.get("schedulerName");
        let name = if name.is_given() || entries.len() > 1 { name.text()? } else { DEFAULT_SCHEDULER };
        if name.is_empty() {
            return Err(entry.get("schedulerName").invalid("must not be empty"));
        }
        let percentage = entry.get("percentageOfNodesToScore").number_or(percentage, 0..=100)? as usize;
        Ok(Profile { name: name.into(), percentage_of_nodes_to_score: percentage, ..assemble(entry, registry)? })
    });
    let profiles = profiles.collect::<Result<_, _>>()?;
    list.unique_by(&["schedulerName"]).map(|()| profiles)
}

fn assemble(entry: &Setting, registry: &Registry) -> Result<Profile, ConfigError> {
    let mut plugins = configured(&entry.get("pluginConfig"), registry)?;
    let running = running(&entry.get("plugins"), &mut plugins, registry)?;
    check_workable(&entry.get("plugins"), &running)?;
    let scorer = |enabled: &Enabled| Some((plugins[enabled.name].scorer.clone()?, enabled.weight));
    Ok(Profile {
        filters: running["filter"].iter().filter_map(|enabled| plugins[enabled.name].filter.clone()).collect(),
        scorers: running["score"].iter().filter_map(scorer).collect(),
        preemption: running["postFilter"].iter().find_map(|enabled| plugins[enabled.name].preemption),
        deallocates_claims: named(&running["postFilter"], "DynamicResources").is_some(),
        heeds_gates: named(&running["preEnqueue"], "SchedulingGates").is_some(),
        ..Profile::default()
    })
}

fn configured(list: &Setting, registry: &Registry) -> Result<Plugins, ConfigError> {
    let plugins = list.each(|entry| {
        entry.allow_only("name args")?;
        let name = registry.find(&entry.get("name"))?;
        Ok((name, registry.make(name, &entry.get("args"))?))
    })?;
    list.unique_by(&["name"]).map(|()| plugins.into_iter().collect())
}

/// Adds to `plugins` those that are enabled with no arguments.
fn running<'a>(points: &Setting<'a>, plugins: &mut Plugins, registry: &Registry) -> Result<Running<'a>, ConfigError> {
    points.allow_only(&format!("multiPoint {POINTS}"))?;
    let multi_point = Lists::read(&points.get("multiPoint"), registry)?.over_defaults(points);
    let mut running = Running::new();
    for point in POINTS.split(' ') {
        let lists = Lists::read(&points.get(point), registry)?;
        for enabled in multi_point.iter().chain(&lists.enabled) {
            if !plugins.contains_key(enabled.name) {
                plugins.insert(enabled.name, registry.make(enabled.name, &enabled.place.get("args"))?);
            }
        }
        let extends = |enabled: &&Enabled| points_of(enabled.name, &plugins[enabled.name]).contains(&point);
        if let Some(Enabled { name, place, .. }) = lists.enabled.iter().find(|enabled| !extends(enabled)) {
            let help = format!("it runs at {}", points_of(name, &plugins[name]).join(", "));
            return Err(place.get("name").error(format!("{name} does not extend {point}")).help(help));
        }
        running.insert(point, lists.over_multi_point(multi_point.iter().filter(extends).cloned()));
    }
    Ok(running)
}

fn points_of(name: &str, plugin: &Plugin) -> Vec<&'static str> {
    if let Some(built_in) = BUILT_IN.iter().find(|built_in| built_in.name == name) {
        return built_in.points.split(' ').collect();
    }
    let filtering = plugin.filter.iter().flat_map(|_| ["preFilter", "filter"]);
    filtering.chain(plugin.scorer.iter().flat_map(|_| ["preScore", "score"])).collect()
}

fn check_workable(points: &Setting, running: &Running) -> Result<(), ConfigError> {
    for (point, only) in [("queueSort", "PrioritySort"), ("bind", "DefaultBinder")] {
        if running[point].is_empty() {
            return Err(points
                .get(point)
                .error(format!("no plugin is left at {point}"))
                .help(format!("enable {only}")));
        }
    }
    for plugin in &BUILT_IN {
        let (name, runs_at) = (plugin.name, |point| named(&running[point], plugin.name).is_some());
        if let Some((point, needed)) = plugin.needs.iter().find(|(point, needed)| runs_at(*point) && !runs_at(*needed))
        {
            let error = points.get(needed).error(format!("{name} cannot run at {point} without its {needed} step"));
            return Err(error.help("enable or disable it at both, as multiPoint does"));
        }
    }
    Ok(())
}
