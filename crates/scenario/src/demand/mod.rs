//! A scenario's `demand`: load that changes over time, from series, traces and seeded arrivals.

mod arrivals;
mod cell;
mod mapping;
mod node_rows;
mod series;
mod table;
mod task;
mod trace;

use std::sync::Arc;

pub use arrivals::Arrivals;
pub use series::Series;
pub use task::{Task, Template, priority_class};
use towtank_model::{Duration, Timestamp, names};

use crate::Problem;
use crate::file::{Field, Name, read_name};

/// The most tasks or points of one source.
const MOST_ENTRIES: usize = 1_000_000;

type Reader = fn(&Field, &mut Reading) -> Result<Option<Load>, Problem>;

/// The field that tells each sort of source, its other fields, and its reader.
const SORTS: [(&str, &[&str], Reader); 5] = [
    ("scale", &["replicas", "namespace", "repeat", "columns", "timeUnit"], read_replicas),
    ("hpa", &["metric", "total", "namespace", "repeat", "columns", "timeUnit"], read_metric),
    ("tasks", &["columns", "timeUnit", "priorities", "requests", "template", "namespace"], trace::read),
    ("perHour", &["runFor", "requests", "template", "namespace", "repeat", "columns", "timeUnit"], arrivals::read),
    ("nodes", &["columns", "group", "pricePerHour", "fixed"], node_rows::read),
];

#[derive(Clone, Default)]
pub struct Demand {
    pub sources: Vec<Source>,
    /// What the lists of nodes amount to, each written as an item of `nodeGroups`.
    pub node_groups: Vec<Field>,
    pub notices: Vec<String>,
}

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub namespace: String,
    pub load: Arc<Load>,
    /// Is blamed if the cluster refuses the load.
    pub field: Field,
}

pub enum Load {
    Replicas { workload: Name, series: Series },
    Metric { autoscaler: Name, metric: String, series: Series },
    Trace { template: Template, tasks: Vec<Task> },
    Arrivals { template: Template, arrivals: Arrivals },
}

/// What the reader of a source knows, and adds to.
struct Reading<'a> {
    name: &'a str,
    /// Where a file's timestamps count from, if not from its earliest.
    start: Option<Timestamp>,
    duration: Duration,
    demand: &'a mut Demand,
}

impl Reading<'_> {
    fn notice(&mut self, text: impl std::fmt::Display) {
        self.demand.notices.push(format!("demand {}: {text}", self.name));
    }
}

impl Demand {
    /// `start` is the scenario's, if the file gives one.
    pub fn read(sources: &Field, start: Option<Timestamp>, duration: Duration) -> Result<Demand, Problem> {
        let mut demand = Demand::default();
        for (name, field) in sources.entries()? {
            field.check(&name, |name| [names::too_long(name, 32), names::dns_label(name)].concat())?;
            let read = reader_of(&field)?;
            let Some(load) = read(&field, &mut Reading { name: &name, start, duration, demand: &mut demand })? else {
                continue;
            };
            let namespace = field.get("namespace").optional(|given| Ok(given.name(names::dns_label)?.into()))?;
            let namespace = namespace.unwrap_or_else(|| "default".into());
            demand.sources.push(Source { name, namespace, load: Arc::new(load), field });
        }
        Ok(demand)
    }
}

fn reader_of(source: &Field) -> Result<Reader, Problem> {
    let Some((key, others, read)) = SORTS.into_iter().find(|(key, ..)| source.get(key).is_given()) else {
        let known = SORTS.iter().flat_map(|(key, others, _)| others.iter().chain([key])).copied();
        source.allow_only(&known.chain(["decimalMark"]).collect::<Vec<_>>())?;
        return Err(source.problem("a source of demand needs one of scale, hpa, tasks, perHour and nodes"));
    };
    source.allow_only(&[&[key, "decimalMark"], others].concat())?;
    Ok(read)
}

fn read_replicas(source: &Field, reading: &mut Reading) -> Result<Option<Load>, Problem> {
    let series = Series::read(source, "replicas", series::Values::Counts, reading)?;
    Ok(Some(Load::Replicas { workload: read_name(&source.get("scale"))?, series }))
}

fn read_metric(source: &Field, reading: &mut Reading) -> Result<Option<Load>, Problem> {
    let autoscaler = Name { kind: "hpa".into(), name: source.get("hpa").name(names::dns_subdomain)?.into() };
    let metric = source.get("metric").optional(|metric| Ok(metric.text()?.into()))?.unwrap_or_else(|| "cpu".into());
    let series = Series::read(source, "total", series::Values::Amounts, reading)?;
    Ok(Some(Load::Metric { autoscaler, metric, series }))
}
