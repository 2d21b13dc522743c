//! `expect`: bounds on the report's figures.

use super::Field;
use super::scenario::Recipe;
use crate::Problem;
use crate::report::{Bound, Expectation, Figure, Measure, Relation, Unit};

pub(super) fn read(list: &Field, recipes: &[Recipe]) -> Result<Vec<Expectation>, Problem> {
    let mut expectations = Vec::new();
    for item in list.items()? {
        expectations.extend(read_item(&item, recipes)?);
    }
    Ok(expectations)
}

/// One for each of the item's bounds.
fn read_item(item: &Field, recipes: &[Recipe]) -> Result<Vec<Expectation>, Problem> {
    if item.value.as_map().is_none() {
        return Err(item.expected("a map such as {figure: cost, atMost: 12.50}"));
    }
    let keys = Relation::ALL.map(Relation::key);
    item.allow_only(&[&["figure", "variants"], &keys[..]].concat())?;
    let figure = read_figure(&item.get("figure"))?;
    let chosen = item.get("variants").optional(|names| read_variants(names, recipes))?;
    let chosen = chosen.unwrap_or_else(|| recipes.iter().collect());
    let mut expectations = Vec::new();
    for relation in Relation::ALL.into_iter().filter(|relation| item.get(relation.key()).is_given()) {
        let field = item.get(relation.key());
        let mut bounds = Vec::new();
        for recipe in &chosen {
            let bound = read_bound(&field, figure.measure.unit(), recipe, recipes)?;
            if !matches!(&bound, Bound::Variant(other) if Some(other) == recipe.name.as_ref()) {
                bounds.push((recipe.name.clone(), bound));
            }
        }
        if bounds.is_empty() {
            return Err(field.problem("this compares a variant only with itself"));
        }
        expectations.push(Expectation { place: field.place(), figure: figure.clone(), relation, bounds });
    }
    if expectations.is_empty() {
        return Err(item.problem(format!("an expectation needs one of {}", keys.join(", "))));
    }
    Ok(expectations)
}

fn read_figure(field: &Field) -> Result<Figure, Problem> {
    let text = field.text()?;
    let (name, of) = text.split_once('/').unwrap_or((text, ""));
    let Some(measure) = Measure::named(name) else {
        let names = Measure::ALL.map(Measure::name);
        let problem = field.problem(format!("no figure is named {name:?}"));
        return Err(problem.help(format!("expected one of: {}", names.join(", "))).suggest(name, names));
    };
    match (measure, of) {
        (Measure::Unused, "") => Err(field.problem("unused needs a resource, as in unused/cpu")),
        (Measure::Unused, _) | (_, "") => Ok(measure.of(of)),
        _ if measure.is_by_group() => Ok(measure.of(of)),
        _ => Err(field.problem(format!("{name} is a figure of the whole cluster, not of {of:?}"))),
    }
}

/// A name under `variants` stands for all that the sweep makes of it.
fn read_variants<'a>(names: &Field, recipes: &'a [Recipe]) -> Result<Vec<&'a Recipe>, Problem> {
    let fields = if names.value.as_list().is_some() { names.items()? } else { vec![names.clone()] };
    if fields.is_empty() {
        return Err(names.problem("this list names no variant"));
    }
    let mut wanted = Vec::new();
    for field in &fields {
        let name = field.text()?;
        Recipe::check_known(name, recipes, field)?;
        wanted.push(name);
    }
    Ok(recipes.iter().filter(|recipe| wanted.iter().any(|name| recipe.answers_to(name))).collect())
}

fn read_bound(field: &Field, unit: Unit, recipe: &Recipe, recipes: &[Recipe]) -> Result<Bound, Problem> {
    if field.value.as_map().is_none() {
        return read_value(field, unit).map(Bound::Value);
    }
    field.allow_only(&["variant"])?;
    let field = field.get("variant");
    let name = field.text()?;
    let is_meant =
        |other: &&Recipe| other.name.as_deref() == Some(name) || other.point == recipe.point && other.answers_to(name);
    let other = recipes.iter().find(is_meant).and_then(|other| other.name.clone());
    other.map(Bound::Variant).ok_or_else(|| Recipe::unknown(name, recipes, &field))
}

fn read_value(field: &Field, unit: Unit) -> Result<f64, Problem> {
    let amount = |text: &str| text.trim().parse::<f64>().ok().filter(|amount| amount.is_finite() && *amount >= 0.0);
    match unit {
        Unit::Seconds => Ok(field.duration()?.as_secs_f64()),
        Unit::Percent => {
            let percent = field.value.text().strip_suffix('%').and_then(amount);
            percent.ok_or_else(|| field.expected("a percentage such as 30%"))
        }
        Unit::Money | Unit::Hours | Unit::Count => {
            amount(&field.value.to_string()).ok_or_else(|| field.expected("a number that is not negative"))
        }
    }
}
