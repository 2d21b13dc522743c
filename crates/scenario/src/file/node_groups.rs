//! `nodeGroups` in a scenario, and the file that `--node-groups` names.

use std::path::Path;

use towtank_model::{Map, Quantity, Value, names};

use super::Field;
use crate::Problem;
use crate::nodes::{MOST_NODES, NODE_GROUP_LABEL, NodeGroup};

const FIELDS: [&str; 9] = ["name", "min", "max", "size", "bootTime", "pricePerHour", "allocatable", "labels", "taints"];
const RESOURCES: [&str; 4] = ["cpu", "memory", "pods", "ephemeral-storage"];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// Reads a list like a scenario's `nodeGroups`, alone or under that key.
pub fn read_node_groups(path: &Path) -> Result<Vec<NodeGroup>, Problem> {
    let file = Field::read(path)?;
    if file.value.get("nodeGroups").is_none() {
        return read(&file);
    }
    file.allow_only(&["nodeGroups"])?;
    read(&file.get("nodeGroups"))
}

pub(super) fn read(list: &Field) -> Result<Vec<NodeGroup>, Problem> {
    let mut groups: Vec<NodeGroup> = Vec::new();
    for field in list.items()? {
        let group = read_group(&field)?;
        if groups.iter().any(|earlier| earlier.name == group.name) {
            return Err(field.get("name").problem(format!("two node groups are named {:?}", group.name)));
        }
        groups.push(group);
    }
    Ok(groups)
}

fn read_group(group: &Field) -> Result<NodeGroup, Problem> {
    group.allow_only(&FIELDS)?;
    group.get("bootTime").optional(Field::duration)?;
    group.get("pricePerHour").optional(check_price)?;
    Ok(NodeGroup {
        name: group.get("name").name(group_name)?.into(),
        size: read_size(group)?,
        allocatable: read_map(&group.get("allocatable"), read_amount)?,
        labels: read_map(&group.get("labels"), read_label)?,
        taints: group.get("taints").items()?.iter().map(read_taint).collect::<Result<_, _>>()?,
        ..NodeGroup::default()
    })
}

/// The name starts each Node's own, which with its number has to fit into the hostname label.
fn group_name(name: &str) -> Vec<String> {
    [names::too_long(name, 56), names::dns_subdomain(name)].concat()
}

fn read_size(group: &Field) -> Result<usize, Problem> {
    let count = |name| group.get(name).optional(|field| field.count(MOST_NODES));
    let (min, max) = (count("min")?.unwrap_or(0), count("max")?.unwrap_or(MOST_NODES));
    let size = count("size")?.unwrap_or(min);
    if max < min {
        return Err(group.get("max").problem(format!("max is {max}, less than min, which is {min}")));
    }
    if !(min..=max).contains(&size) {
        return Err(group.get("size").expected(&format!("from min to max ({min} to {max})")));
    }
    Ok(size)
}

fn check_price(price: &Field) -> Result<(), Problem> {
    match price.value {
        Value::Int(0..) | Value::Float(0.0..) => Ok(()),
        _ => Err(price.expected("a number that is not negative")),
    }
}

fn read_map(map: &Field, read: fn(&str, &Field) -> Result<Value, Problem>) -> Result<Map, Problem> {
    let entry =
        |(key, field): (String, Field)| Ok((field.check(&key, names::qualified_name)?.into(), read(&key, &field)?));
    map.entries()?.into_iter().map(entry).collect()
}

fn read_amount(resource: &str, amount: &Field) -> Result<Value, Problem> {
    let is_counted_by_prefix = ["hugepages-", "attachable-volumes-"].iter().any(|start| resource.starts_with(start));
    if !(RESOURCES.contains(&resource) || resource.contains('/') || is_counted_by_prefix) {
        let problem =
            amount.problem(format!("unknown resource {resource:?}; others have a domain, as nvidia.com/gpu does"));
        return Err(problem.suggest(resource, RESOURCES));
    }
    let text = amount.value.as_str().map_or_else(|| amount.value.to_string(), str::to_owned);
    let quantity = text.parse::<Quantity>().ok().filter(|quantity| !quantity.is_negative());
    Ok(quantity.ok_or_else(|| amount.expected("a quantity such as 4, 500m or 16Gi"))?.into())
}

fn read_label(key: &str, label: &Field) -> Result<Value, Problem> {
    if key == NODE_GROUP_LABEL {
        return Err(label.problem(format!("{NODE_GROUP_LABEL} is always the group's name")));
    }
    Ok(label.name(names::label_value)?.into())
}

fn read_taint(taint: &Field) -> Result<Value, Problem> {
    if taint.value.as_map().is_none() {
        return Err(taint.expected("a map such as {key: dedicated, value: gpu, effect: NoSchedule}"));
    }
    taint.allow_only(&["key", "value", "effect"])?;
    taint.get("key").name(names::qualified_name)?;
    taint.get("value").optional(|value| value.name(names::label_value).map(drop))?;
    let effect = taint.get("effect");
    if !EFFECTS.contains(&effect.value.text()) {
        return Err(effect.expected("a taint's effect").suggest(effect.value.text(), EFFECTS));
    }
    Ok(taint.value.clone())
}
