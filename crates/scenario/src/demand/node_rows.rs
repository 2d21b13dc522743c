//! A CSV list of nodes, as one node group for each shape.

use std::collections::BTreeMap;

use towtank_model::patch::merge_patch;
use towtank_model::{Map, Str, Value, resources, value};

use super::mapping::{Amounts, Labels, read_amount, read_keyed};
use super::table::Table;
use super::{Load, Reading};
use crate::Problem;
use crate::file::Field;

/// More are a sign of a label that differs for each node.
const MOST_SHAPES: usize = 1000;

const GIBIBYTE: f64 = (1 << 30) as f64;

struct Shape {
    allocatable: Map,
    labels: Map,
    nodes: usize,
}

pub(super) fn read(source: &Field, reading: &mut Reading) -> Result<Option<Load>, Problem> {
    let common = source.get("group");
    if let Some((key, field)) = common.entries()?.iter().find(|(key, _)| ["name", "max"].contains(&key.as_str())) {
        return Err(field.problem(format!("a group's {key} comes from the file")));
    }
    let prices = read_keyed(&source.get("pricePerHour"), read_amount)?;
    let is_fixed =
        source.get("fixed").optional(|fixed| fixed.value.as_bool().ok_or_else(|| fixed.expected("true or false")))?;
    let shapes = read_shapes(source)?;
    if let Some((resource, _)) =
        prices.iter().find(|(name, _)| !shapes.iter().any(|shape| shape.allocatable.contains(name)))
    {
        return Err(source.get("pricePerHour").get(resource).problem(format!("no node in the file has {resource}")));
    }
    let mut uses = BTreeMap::<String, usize>::new();
    for shape in shapes {
        let stem = shape.name(reading.name);
        let used = uses.entry(stem.clone()).and_modify(|used| *used += 1).or_insert(1);
        let mut group = value!({
            "name": if *used == 1 { stem } else { format!("{stem}.{used}") },
            "min": if is_fixed == Some(true) { shape.nodes } else { 0 },
            "max": shape.nodes,
            "allocatable": &shape.allocatable,
            "labels": &shape.labels,
        });
        group.set("pricePerHour", if prices.is_empty() { Value::Null } else { Value::Float(shape.price(&prices)) });
        reading.demand.node_groups.push(common.holding(merge_patch(&group, &common.value.entries().into())));
    }
    Ok(None)
}

/// In an order that does not depend on that of the rows.
fn read_shapes(source: &Field) -> Result<Vec<Shape>, Problem> {
    let (table, columns) = (Table::read(source, "nodes")?, source.get("columns"));
    columns.allow_only(&["allocatable", "labels"])?;
    if columns.get("allocatable").value.is_zero() {
        return Err(columns.get("allocatable").expected("a map of resources to columns, such as {cpu: cores}"));
    }
    let amounts = Amounts::read(&columns.get("allocatable"), &table)?;
    let labels = Labels::read(&columns.get("labels"), &table)?;
    let mut shapes = BTreeMap::new();
    for row in &table.rows {
        let (allocatable, labels) = (amounts.of(&table, row)?, labels.of(&table, row)?);
        // A node group would take its default for what is left out.
        let is_lacking = |name: &&str| columns.value["allocatable"].get(name).is_some() && !allocatable.contains(name);
        if let Some(resource) = ["cpu", "memory"].into_iter().find(is_lacking) {
            return Err(Problem::in_file(
                format_args!("{}:{}", table.file, row.line),
                format!("this node has no {resource}"),
            ));
        }
        let key = value!([&labels, &allocatable]).to_string();
        shapes.entry(key).or_insert(Shape { allocatable, labels, nodes: 0 }).nodes += 1;
        if shapes.len() > MOST_SHAPES {
            return Err(columns.problem(format!("these columns give the nodes more than {MOST_SHAPES} shapes")));
        }
    }
    Ok(shapes.into_values().collect())
}

impl Shape {
    /// Such as `pool-96c-384g-8x-v100`, with `8x` for GPUs and the like.
    fn name(&self, source: &str) -> String {
        let sizes = resources::quantities(&self.allocatable).filter_map(|(resource, amount)| match resource {
            "cpu" => Some(format!("{}c", amount.units())),
            "memory" => Some(format!("{:.0}g", amount.units() as f64 / GIBIBYTE)),
            _ => resources::is_extended(resource).then(|| format!("{}x", amount.units())),
        });
        let labels = self.labels.values().map(|label| label.text().to_lowercase().replace(['_', '.'], "-"));
        let name = [source.to_owned()].into_iter().chain(sizes).chain(labels).collect::<Vec<_>>().join("-");
        name.chars().take(50).collect::<String>().trim_end_matches('-').to_owned()
    }

    /// Bytes are priced by the GiB.
    fn price(&self, prices: &[(Str, f64)]) -> f64 {
        let cost = |(resource, amount): (&str, towtank_model::Quantity)| {
            let (_, price) = prices.iter().find(|(priced, _)| priced == resource)?;
            let is_counted = resource == "cpu" || resources::is_extended(resource);
            Some(price * if is_counted { amount.millis() as f64 / 1000.0 } else { amount.units() as f64 / GIBIBYTE })
        };
        resources::quantities(&self.allocatable).filter_map(cost).sum()
    }
}
