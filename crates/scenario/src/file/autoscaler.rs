//! The cluster autoscaler's flags, under `autoscaler` in a scenario or in one of its node groups.

use towtank_autoscaler::{FlagError, Flags, Heeded, Overrides};
use towtank_model::Value;

use super::Field;
use crate::Problem;

pub(super) fn read_flags(map: &Field, notices: &mut Vec<String>) -> Result<Flags, Problem> {
    let mut flags = Flags::default();
    for (name, field) in entries(map)? {
        let heeded = flags.set(&name, &text(&field)?).map_err(|error| refusal(&name, &field, error))?;
        notices.extend(flag_notice(&name, heeded));
    }
    Ok(flags)
}

pub(super) fn read_overrides(map: &Field) -> Result<Overrides, Problem> {
    let mut overrides = Overrides::default();
    for (name, field) in entries(map)? {
        overrides.set(&name, &text(&field)?).map_err(|error| match error {
            FlagError::Unknown if Flags::names().any(|known| known == name) => {
                let allowed: Vec<&str> = Overrides::names().collect();
                let problem = field.problem(format!("{name} is for the whole cluster, and no group can override it"));
                problem.help(format!("a group may set {}", allowed.join(", ")))
            }
            error => refusal(&name, &field, error),
        })?;
    }
    Ok(overrides)
}

/// What the user is told about a flag that was accepted.
pub fn flag_notice(name: &str, heeded: Heeded) -> Option<String> {
    matches!(heeded, Heeded::NotModelled).then(|| format!("the autoscaler's flag {name} is not modelled"))
}

/// A name may keep the dashes that it has on a command line.
fn entries(map: &Field) -> Result<Vec<(String, Field)>, Problem> {
    Ok(map.entries()?.into_iter().map(|(name, field)| (name.trim_start_matches('-').to_owned(), field)).collect())
}

/// As a command line would give it. A list, such as a chain of expanders, gets commas.
fn text(field: &Field) -> Result<String, Problem> {
    let scalar = |field: &Field| match &field.value {
        Value::Str(text) => Ok(text.to_string()),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => Ok(field.value.to_string()),
        _ => Err(field.expected("a flag's value")),
    };
    match field.value {
        Value::List(_) => Ok(field.items()?.iter().map(scalar).collect::<Result<Vec<_>, _>>()?.join(",")),
        _ => scalar(field),
    }
}

fn refusal(name: &str, field: &Field, error: FlagError) -> Problem {
    match error {
        FlagError::Unknown => {
            field.problem(format!("the autoscaler has no flag {name:?}")).suggest(name, Flags::names())
        }
        FlagError::Invalid { expected } => field.expected(&expected),
    }
}
