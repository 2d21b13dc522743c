//! Plays a scenario's demand. A source gets one line in the report, however much it does.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use towtank_api::{Api, Patch, Request};
use towtank_controllers::{DEMAND_ANNOTATION, TASK_LABEL, metric_names, with_demand};
use towtank_model::views::{Job, Phase, Pod};
use towtank_model::{Duration, Quantity, Reason, Resource, Seed, Timestamp, Value, time, value};
use towtank_store::Change;

use super::steps::Actor;
use crate::Problem;
use crate::demand::{Load, Series, Source, Task, Template, priority_class};
use crate::file::Name;
use crate::report::PlayedStep;
use crate::wording::count;
use crate::writing::MANAGER;

pub struct Player<'a> {
    source: &'a Source,
    tasks: Cow<'a, [Task]>,
    seed: Seed,
    played: usize,
    /// Tasks that admission turned away, as a quota does, and the first reason.
    refused: Option<(usize, String)>,
    warnings: BTreeSet<String>,
}

/// How many tasks of each source have gone away.
#[derive(Default)]
pub struct Endings(BTreeMap<String, Ended>);

#[derive(Clone, Copy, Default)]
struct Ended {
    finished: usize,
    lost: usize,
}

impl Endings {
    pub fn notice(&mut self, change: &Change) {
        let (Change::Deleted { .. }, object) = (change, change.object()) else { return };
        let Some(source) = object.meta().labels().text(TASK_LABEL) else { return };
        let has_finished = if *object.resource() == Resource::JOBS {
            object.view::<Job>().ending().is_some_and(|ending| ending.0["type"] == "Complete")
        } else if *object.resource() == Resource::PODS && object.meta().controller().is_none() {
            object.view::<Pod>().phase() == Phase::Succeeded
        } else {
            return;
        };
        let ended = self.0.entry(source.into()).or_default();
        *(if has_finished { &mut ended.finished } else { &mut ended.lost }) += 1;
    }
}

impl<'a> Player<'a> {
    /// Makes the Namespace and the PriorityClasses that the source's tasks need.
    pub async fn start(source: &'a Source, api: &Api, seed: Seed) -> Result<Player<'a>, Problem> {
        let seed = seed.with("demand").with(&source.name);
        let tasks = match &*source.load {
            Load::Trace { tasks, .. } => Cow::from(tasks),
            Load::Arrivals { arrivals, .. } => arrivals.draw(seed).into(),
            Load::Replicas { .. } | Load::Metric { .. } => Cow::default(),
        };
        let priorities: BTreeSet<i32> = tasks.iter().filter_map(|task| task.priority).collect();
        let classes = priorities.into_iter().map(|priority| {
            (Resource::PRIORITY_CLASSES.key("", &priority_class(priority)), value!({"value": i64::from(priority)}))
        });
        let namespace = (!tasks.is_empty()).then(|| (Resource::NAMESPACES.key("", &source.namespace), value!({})));
        for (key, mut tree) in classes.chain(namespace).filter(|(key, _)| api.store().get(key).is_none()) {
            tree["metadata"].set("name", &key.name);
            let mut request = Request::new(MANAGER, seed.with(&key.to_string()));
            let target = api.target(key).map_err(|error| source.field.problem(error))?;
            api.create(&mut request, &target, tree).await.map_err(|error| source.field.problem(error))?;
        }
        Ok(Player { source, tasks, seed, played: 0, refused: None, warnings: BTreeSet::new() })
    }

    /// When it next acts, counted from the start.
    pub fn next_at(&self) -> Option<Duration> {
        match &*self.source.load {
            Load::Replicas { series, .. } | Load::Metric { series, .. } => series.0.get(self.played).map(|(at, _)| *at),
            Load::Trace { .. } | Load::Arrivals { .. } => self.tasks.get(self.played).map(|task| task.at),
        }
    }

    pub async fn play_next(&mut self, api: &Api) -> Result<(), Problem> {
        let Source { namespace, load, field, .. } = self.source;
        let request = Request::new(MANAGER, self.seed.with("write").with_number(self.played as u64));
        let mut actor = Actor { api, namespace, field, request };
        match &**load {
            Load::Replicas { workload, series } => actor.scale(workload, series.0[self.played].1 as usize).await?,
            Load::Metric { autoscaler, metric, series } => {
                set_metric(&mut actor, autoscaler, metric, series.0[self.played].1).await?;
            }
            Load::Trace { template, .. } | Load::Arrivals { template, .. } => self.submit(&mut actor, template).await?,
        }
        self.warnings.extend(actor.request.warnings);
        self.played += 1;
        Ok(())
    }

    async fn submit(&mut self, actor: &mut Actor<'_>, template: &Template) -> Result<(), Problem> {
        let (source, task) = (self.source, &self.tasks[self.played]);
        let name = task.name.clone().unwrap_or_else(|| format!("{}-{}", source.name, self.played + 1));
        let manifest = template.manifest_for(task, &name, &source.namespace);
        let target = actor.api.target(template.resource.key(&source.namespace, &name));
        let target = target.map_err(|error| source.field.problem(error))?;
        match actor.api.create(&mut actor.request, &target, manifest).await {
            Err(error) if error.reason == Reason::Forbidden => self.refused.get_or_insert((0, error.message)).0 += 1,
            Err(error) => return Err(source.field.problem(error)),
            Ok(_) => {}
        }
        let unknown = actor.request.warnings.iter().find(|warning| warning.starts_with("unknown field"));
        unknown.map_or(Ok(()), |unknown| Err(source.field.get("template").problem(unknown)))
    }

    pub fn summary(self, start: Timestamp, endings: &Endings) -> PlayedStep {
        let (first, what) = match &*self.source.load {
            Load::Replicas { workload, series } => (first_time(series), format!("scale {workload} {}", range(series))),
            Load::Metric { autoscaler, metric, series } => {
                (first_time(series), format!("{metric} of {autoscaler} {}", range(series)))
            }
            Load::Trace { .. } | Load::Arrivals { .. } => {
                let Ended { finished, lost } = endings.0.get(&self.source.name).copied().unwrap_or_default();
                let lost = if lost == 0 { String::new() } else { format!(", {lost} failed or were evicted") };
                let arrived = count(self.tasks.len(), "task");
                (self.tasks.first().map(|task| task.at), format!("{arrived} arrived, {finished} finished{lost}"))
            }
        };
        let refused =
            self.refused.map(|(tasks, reason)| format!("{} refused, such as: {reason}", count(tasks, "task")));
        PlayedStep {
            time: time::after(start, first.unwrap_or_default()),
            description: format!("demand {}: {what}", self.source.name),
            import: None,
            fit: None,
            warnings: refused.into_iter().chain(self.warnings).collect(),
        }
    }
}

async fn set_metric(actor: &mut Actor<'_>, autoscaler: &Name, metric: &str, total: f64) -> Result<(), Problem> {
    let target = actor.find(autoscaler)?;
    let stored = actor.api.store().get(&target.key).map(|object| object.tree().clone()).unwrap_or_default();
    if !metric_names(&stored).any(|name| name == metric) {
        let problem = actor.field.get("metric").problem(format!("{autoscaler} has no metric {metric:?}"));
        return Err(problem.suggest(metric, metric_names(&stored)));
    }
    let demand = with_demand(stored["metadata"]["annotations"][DEMAND_ANNOTATION].text(), metric, quantity(total));
    let mut patch = Value::Null;
    patch["metadata"]["annotations"].set(DEMAND_ANNOTATION, demand);
    actor.send(&target, Patch::Merge(patch)).await
}

fn quantity(amount: f64) -> Quantity {
    Quantity::from_millis((amount * 1000.0).round() as i64)
}

fn first_time(series: &Series) -> Option<Duration> {
    series.0.first().map(|(at, _)| *at)
}

fn range(Series(points): &Series) -> String {
    let values = || points.iter().map(|(_, value)| *value);
    match (values().reduce(f64::min), values().reduce(f64::max)) {
        (Some(least), Some(most)) if least < most => format!("between {least} and {most} ({} values)", points.len()),
        (Some(only), _) => format!("at {only}"),
        _ => "without a value".into(),
    }
}
