//! NodeAffinity's `addedAffinity`, which no API server has checked.

use towtank_model::names;

use super::setting::MOST;
use super::{ConfigError, Setting};
use crate::plugins::{AddedAffinity, PREFERRED, REQUIRED};

pub fn read(arguments: &Setting) -> Result<AddedAffinity, ConfigError> {
    let affinity = arguments.get("addedAffinity");
    affinity.allow_only(&format!("{REQUIRED} {PREFERRED}"))?;
    affinity.get(REQUIRED).allow_only("nodeSelectorTerms")?;
    affinity.get(REQUIRED).get("nodeSelectorTerms").each(check_term)?;
    affinity.get(PREFERRED).each(|preferred| {
        preferred.allow_only("weight preference")?;
        preferred.get("weight").number_or(0, 0..=MOST)?;
        check_term(&preferred.get("preference"))
    })?;
    Ok(AddedAffinity::new(affinity.value))
}

fn check_term(term: &Setting) -> Result<(), ConfigError> {
    term.allow_only("matchExpressions matchFields")?;
    term.get("matchExpressions").each(check_expression)?;
    term.get("matchFields").each(check_field).map(drop)
}

fn check_expression(expression: &Setting) -> Result<(), ConfigError> {
    expression.allow_only("key operator values")?;
    expression.get("key").name(names::qualified_name)?;
    let values = expression.get("values").each(|value| value.name(names::label_value))?;
    let operator = expression.get("operator").choice("In NotIn Exists DoesNotExist Gt Lt")?;
    let (is_right, wanted) = match operator {
        "In" | "NotIn" => (!values.is_empty(), "at least one value"),
        "Gt" | "Lt" => (matches!(values[..], [only] if only.parse::<i64>().is_ok()), "one whole number"),
        _ => (values.is_empty(), "nothing"),
    };
    if is_right { Ok(()) } else { Err(expression.get("values").invalid(format!("must hold {wanted} for {operator}"))) }
}

fn check_field(field: &Setting) -> Result<(), ConfigError> {
    field.allow_only("key operator values")?;
    field.get("key").must_be("metadata.name")?;
    field.get("operator").choice("In NotIn")?;
    let values = field.get("values");
    if values.each(Setting::text)?.len() == 1 { Ok(()) } else { Err(values.invalid("must hold one name")) }
}
