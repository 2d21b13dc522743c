//! How a source's `columns` turn a row into amounts and labels.

use towtank_model::{Map, Quantity, Str, Value, names, resources};

use super::cell::quantity;
use super::table::{Row, Table};
use crate::Problem;
use crate::file::Field;

/// What fits 64 bits as thousandths.
pub const LARGEST_AMOUNT: f64 = 9e15;

/// Columns and units multiplied, such as `memory_mib * 1Mi`.
pub struct Product {
    pub first: usize,
    others: Vec<usize>,
    unit: f64,
}

impl Product {
    pub fn of_column(column: usize) -> Product {
        Product { first: column, others: Vec::new(), unit: 1.0 }
    }

    pub fn read(field: &Field, table: &Table) -> Result<Product, Problem> {
        let (mut columns, mut unit) = (Vec::new(), 1.0);
        for factor in field.text()?.split('*').map(str::trim) {
            match table.find(factor)? {
                Some(column) => columns.push(column),
                None => unit *= read_unit(factor).ok_or_else(|| table.lacks(factor, field))?,
            }
        }
        let first = *columns.first().ok_or_else(|| field.expected("a column, perhaps times a unit: cpu_milli * 1m"))?;
        Ok(Product { first, others: columns.split_off(1), unit })
    }

    /// `None` if one of the cells is empty.
    pub fn of(&self, table: &Table, row: &Row) -> Result<Option<f64>, Problem> {
        let mut product = self.unit;
        for column in [&self.first].into_iter().chain(&self.others) {
            let Some(cell) = table.cell(row, *column).filled() else { return Ok(None) };
            product *= cell.amount()?;
        }
        if !(0.0..=LARGEST_AMOUNT).contains(&product) {
            return Err(table.cell(row, self.first).problem("the amount is too large"));
        }
        Ok(Some(product))
    }
}

fn read_unit(text: &str) -> Option<f64> {
    // Finer than the thousandths in which quantities are read.
    let fine =
        [('u', 1e-6), ('n', 1e-9)].into_iter().find_map(|(suffix, size)| Some((text.strip_suffix(suffix)?, size)));
    let (number, size) = fine.unwrap_or((text, 1.0));
    number.parse().ok().or_else(|| quantity(number)).map(|number| number * size).filter(|unit| *unit > 0.0)
}

/// Kubernetes counts everything but cpu in whole units, so a share of a GPU takes a whole one.
fn rounded(resource: &str, amount: f64) -> Quantity {
    let millis = (amount * 1000.0).round() as i64;
    let units = Quantity::from_millis(millis).units();
    match resource {
        "cpu" => Quantity::from_millis(millis),
        _ if resources::is_extended(resource) || resource == "pods" => Quantity::from_units(units),
        _ => Quantity::from_bytes(units),
    }
}

pub struct Amounts(Vec<(Str, Product)>);

impl Amounts {
    pub fn read(map: &Field, table: &Table) -> Result<Amounts, Problem> {
        read_keyed(map, |field| Product::read(field, table)).map(Amounts)
    }

    /// Without those that are empty or zero.
    pub fn of(&self, table: &Table, row: &Row) -> Result<Map, Problem> {
        let mut amounts = Map::new();
        for (resource, product) in &self.0 {
            if let Some(amount) = product.of(table, row)?.filter(|amount| *amount > 0.0) {
                amounts.insert(resource, rounded(resource, amount));
            }
        }
        Ok(amounts)
    }
}

pub struct Labels(Vec<(Str, usize)>);

impl Labels {
    pub fn read(map: &Field, table: &Table) -> Result<Labels, Problem> {
        read_keyed(map, |field| table.column(field)).map(Labels)
    }

    /// Without those that are empty.
    pub fn of(&self, table: &Table, row: &Row) -> Result<Map, Problem> {
        self.collect(table, row, |text| label(text).map(Value::from))
    }

    /// For cells that list values, such as `V100|T4`.
    pub fn choices_of(&self, table: &Table, row: &Row) -> Result<Map, Problem> {
        self.collect(table, row, |text| text.split('|').map(|choice| label(choice.trim()).map(Value::from)).collect())
    }

    fn collect(&self, table: &Table, row: &Row, read: fn(&str) -> Option<Value>) -> Result<Map, Problem> {
        let cells = self.0.iter().filter_map(|(key, column)| Some((key, table.cell(row, *column).filled()?)));
        let what = "a label's value: up to 63 letters, digits, '-', '_' and '.'";
        cells.map(|(key, cell)| Ok((key.clone(), read(cell.text).ok_or_else(|| cell.expected(what))?))).collect()
    }
}

/// Spaces become dashes, as in the labels that NVIDIA gives Nodes.
fn label(text: &str) -> Option<String> {
    Some(text.replace(' ', "-")).filter(|label| names::label_value(label).is_empty())
}

pub fn read_keyed<T>(map: &Field, read: impl Fn(&Field) -> Result<T, Problem>) -> Result<Vec<(Str, T)>, Problem> {
    let entry = |(key, field): (String, Field)| Ok((field.check(&key, names::qualified_name)?.into(), read(&field)?));
    map.entries()?.into_iter().map(entry).collect()
}

/// A number or a quantity in the scenario itself.
pub fn read_amount(field: &Field) -> Result<f64, Problem> {
    let amount = match &field.value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        other => quantity(other.text()),
    };
    let amount = amount.filter(|amount| (0.0..=LARGEST_AMOUNT).contains(amount));
    amount.ok_or_else(|| field.expected("an amount such as 4, 0.5, 500m or 16Gi"))
}

/// A map of amounts in the scenario itself.
pub fn read_amounts(map: &Field) -> Result<Map, Problem> {
    let amounts = read_keyed(map, read_amount)?.into_iter();
    Ok(amounts.map(|(resource, amount)| (resource.clone(), rounded(&resource, amount).into())).collect())
}
