//! A scenario's `steps`.

use std::fmt;

use towtank_autoscaler::NodeGroup;
use towtank_controllers::Outage;
use towtank_model::{Duration, Value, names, time};

use super::provider::{self, ProviderStep};
use super::{Field, Files};
use crate::{Import, Problem};

/// Each action, with the one other field that it takes besides `at` and `namespace`.
pub(super) const ACTIONS: [(&str, Option<&str>); 12] = [
    ("apply", None),
    ("scale", Some("replicas")),
    ("patch", Some("with")),
    ("delete", None),
    ("fit", None),
    ("fail", None),
    ("restore", None),
    ("outOfStock", Some("for")),
    ("refuse", Some("for")),
    ("neverDeliver", Some("for")),
    ("failDeletion", Some("for")),
    ("reclaim", Some("nodes")),
];

pub struct Step {
    /// Counted from the start.
    pub at: Duration,
    pub namespace: Option<String>,
    pub action: Action,
    /// The field that names the action, which is blamed if the cluster refuses it.
    pub field: Field,
}

pub enum Action {
    Apply(Import),
    Scale { name: Name, replicas: usize },
    Patch { name: Name, patch: Field },
    Delete(Name),
    Fit(Name),
    Fail(Outage),
    Restore(Outage),
    Provider(ProviderStep),
}

/// An object as kubectl names it: `deployment/web`.
pub struct Name {
    pub kind: String,
    pub name: String,
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

/// In order of time, and then of the file.
pub(super) fn read(
    list: &Field,
    duration: Duration,
    groups: &[NodeGroup],
    files: &mut Files,
) -> Result<Vec<Step>, Problem> {
    let mut steps =
        list.items()?.iter().map(|step| read_step(step, duration, groups, files)).collect::<Result<Vec<_>, _>>()?;
    steps.extend(provider::endings(&steps, duration));
    steps.sort_by_key(|step| step.at);
    Ok(steps)
}

fn read_step(step: &Field, duration: Duration, groups: &[NodeGroup], files: &mut Files) -> Result<Step, Problem> {
    let fields = ACTIONS.into_iter().flat_map(|(verb, argument)| [Some(verb), argument]).flatten();
    step.allow_only(&["at", "namespace"].into_iter().chain(fields).collect::<Vec<_>>())?;
    let at = step.get("at").duration()?;
    if at > duration {
        let (at, duration) = (time::format_duration(at), time::format_duration(duration));
        return Err(step
            .get("at")
            .problem(format!("this step is at {at}, after the scenario's duration of {duration}")));
    }
    let verb = read_verb(step)?;
    let field = step.get(verb);
    let action = match verb {
        "apply" => Action::Apply(files.read(field.files()?)?),
        "scale" => Action::Scale { name: read_name(&field)?, replicas: step.get("replicas").count(i32::MAX as usize)? },
        "patch" => Action::Patch { name: read_name(&field)?, patch: read_patch(&step.get("with"))? },
        "fit" => Action::Fit(read_name(&field)?),
        "fail" => Action::Fail(read_outage(step, &field)?),
        "restore" => Action::Restore(read_outage(step, &field)?),
        "delete" => Action::Delete(read_name(&field)?),
        _ => Action::Provider(provider::read_step(step, verb, groups)?),
    };
    let namespace = step.get("namespace").optional(|namespace| Ok(namespace.name(names::dns_label)?.into()))?;
    Ok(Step { at, namespace, action, field })
}

fn read_verb(step: &Field) -> Result<&'static str, Problem> {
    let mut given = ACTIONS.into_iter().map(|(verb, _)| verb).filter(|verb| step.get(verb).is_given());
    let verb = given
        .next()
        .ok_or_else(|| step.problem(format!("a step needs one of {}", ACTIONS.map(|(verb, _)| verb).join(", "))))?;
    if let Some(second) = given.next() {
        return Err(step
            .get(second)
            .problem(format!("a step does one thing, and this one has both {verb} and {second}")));
    }
    for (_, argument) in ACTIONS {
        if let Some(argument) =
            argument.filter(|argument| !ACTIONS.contains(&(verb, Some(argument))) && step.get(argument).is_given())
        {
            let owners = ACTIONS.into_iter().filter(|(_, taken)| *taken == Some(argument));
            let owner = owners.map(|(owner, _)| owner).collect::<Vec<_>>().join(", ");
            return Err(step.get(argument).problem(format!("{argument:?} belongs to {owner}, not to {verb}")));
        }
    }
    Ok(verb)
}

pub(crate) fn read_name(field: &Field) -> Result<Name, Problem> {
    match field.value.text().split('/').collect::<Vec<_>>()[..] {
        [kind, name] if !kind.is_empty() && !name.is_empty() => Ok(Name { kind: kind.into(), name: name.into() }),
        _ => Err(field.expected("a kind and a name, such as deployment/web")),
    }
}

fn read_outage(step: &Field, field: &Field) -> Result<Outage, Problem> {
    if step.get("namespace").is_given() {
        return Err(step.get("namespace").problem("Nodes and zones have no namespace"));
    }
    field.value.text().parse().map_err(|expected| field.expected(expected))
}

fn read_patch(patch: &Field) -> Result<Field, Problem> {
    match &patch.value {
        Value::Map(_) | Value::List(_) => Ok(patch.clone()),
        _ => Err(patch.expected("a map of the fields to change, or a list of JSON patch operations")),
    }
}
