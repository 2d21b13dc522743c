//! The scenario file. All of it, and every file that it names, is read and checked before anything is played.

mod autoscaler;
mod expect;
mod field;
mod identity;
mod node_groups;
mod outline;
mod provider;
mod scenario;
mod schema;
mod steps;
mod sweep;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use autoscaler::flag_notice;
pub(crate) use field::Field;
pub(crate) use identity::Identity;
pub use node_groups::read_node_groups;
pub(crate) use outline::{is_private, outline};
pub(crate) use scenario::MOST_RUNS;
pub use scenario::Scenario;
pub use schema::scenario_schema;
pub(crate) use steps::{Action, Name, Step, read_name};
use towtank_autoscaler::{Flags, NodeGroup};
use towtank_model::{Duration, Seed, Timestamp, Value, time};
use towtank_scheduler::Settings;

use crate::demand::{Demand, Source};
use crate::{Import, Problem, Recording, read_scheduler_config, settle_node_groups};

/// What a variant may set.
const SETTINGS: [&str; 11] = [
    "start",
    "duration",
    "seed",
    "load",
    "replay",
    "schedulerConfig",
    "reschedule",
    "nodeGroups",
    "autoscaler",
    "steps",
    "demand",
];

/// A Monday, for a scenario that gives no start and loads nothing with a time in it.
const DEFAULT_START: Timestamp = Timestamp::constant(1_767_571_200, 0);

/// One variant of a scenario, ready to be played.
pub struct Variant {
    /// `None` if the file has no variants.
    pub name: Option<String>,
    pub seed: Seed,
    pub(crate) start: Timestamp,
    pub(crate) duration: Duration,
    pub(crate) load: Option<Import>,
    pub(crate) replay: Option<Recording>,
    /// What `schedulerConfig` gave.
    pub scheduler: Settings,
    /// Whether the loaded Pods lose their Nodes at the start.
    pub(crate) reschedules: bool,
    pub(crate) node_groups: Vec<NodeGroup>,
    pub(crate) flags: Flags,
    pub(crate) steps: Vec<Step>,
    pub(crate) demand: Vec<Source>,
    pub(crate) notices: Vec<String>,
}

/// What has been read so far. Variants share it, and standard input can be read only once.
#[derive(Default)]
struct Files(BTreeMap<Vec<PathBuf>, Import>);

impl Files {
    fn read(&mut self, paths: Vec<PathBuf>) -> Result<Import, Problem> {
        if let Some(import) = self.0.get(&paths) {
            return Ok(import.clone());
        }
        let import = crate::read(&paths)?;
        Ok(self.0.entry(paths).or_insert(import).clone())
    }
}

/// Every run of a [`Scenario`] at once, for a caller that changes them before it plays them.
pub fn read_scenario(path: &Path, only: Option<&str>) -> Result<Vec<Variant>, Problem> {
    let scenario = Scenario::read(path, only, None)?;
    (0..scenario.runs()).map(|run| scenario.variant(run)).collect()
}

fn read_variant(name: Option<String>, file: &Field, files: &mut Files) -> Result<Variant, Problem> {
    let duration = file.get("duration").duration()?;
    let mut load = file.get("load").optional(|load| files.read(load.files()?))?;
    let given_start = file.get("start").optional(read_time)?;
    let start = given_start.or_else(|| load.as_ref()?.newest_time()).unwrap_or(DEFAULT_START);
    if start.checked_add(duration).is_err() {
        return Err(file.get("duration").problem("the scenario would end after the year 9999"));
    }
    let scheduler =
        match (file.get("schedulerConfig").optional(|path| read_scheduler_config(&path.file()?))?, &mut load) {
            (None, Some(load)) => load.take_scheduler_config()?,
            (given, _) => given,
        };
    if let Some(extender) = scheduler.iter().flat_map(|settings| &settings.extenders).next() {
        let cause = format!("the scheduler has the extender {}, and a scenario has no network", extender.name);
        return Err(file.get("schedulerConfig").problem(cause).help("try it with `towtank up --scheduler-config`"));
    }
    let Demand { sources, node_groups: listed, mut notices } =
        Demand::read(&file.get("demand"), given_start, duration)?;
    let flags = file.get("autoscaler").optional(|flags| autoscaler::read_flags(flags, &mut notices))?;
    let declared = node_groups::read(&file.get("nodeGroups").followed_by(&listed))?;
    let node_groups = settle_node_groups(declared, flags.is_some(), load.as_mut(), &mut notices)?;
    Ok(Variant {
        name,
        seed: file.get("seed").optional(read_seed)?.unwrap_or(Seed(1)),
        start,
        duration,
        reschedules: read_reschedule(&file.get("reschedule"), load.is_some())?,
        load,
        replay: file.get("replay").optional(|path| Recording::read(&path.file()?))?,
        scheduler: scheduler.unwrap_or_default(),
        steps: steps::read(&file.get("steps"), duration, &node_groups, files)?,
        node_groups,
        flags: flags.unwrap_or_default(),
        demand: sources,
        notices,
    })
}

fn read_seed(field: &Field) -> Result<Seed, Problem> {
    Ok(Seed(field.count(i64::MAX as usize)? as u64))
}

fn read_reschedule(field: &Field, loads: bool) -> Result<bool, Problem> {
    match field.value {
        Value::Null => Ok(false),
        Value::Bool(true) if !loads => Err(field.problem("there are no Pods to reschedule without `load`")),
        Value::Bool(reschedules) => Ok(reschedules),
        _ => Err(field.expected("true or false")),
    }
}

fn read_time(field: &Field) -> Result<Timestamp, Problem> {
    time::parse(field.value.text()).ok_or_else(|| field.expected("a time such as 2026-01-05T00:00:00Z"))
}
