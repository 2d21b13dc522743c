//! `nodeGroups` in a scenario, and the file that `--node-groups` names.

use std::path::Path;

use towtank_autoscaler::{NODE_GROUP_LABEL, NodeGroup};
use towtank_model::selector::LabelSelector;
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Map, Str, Value, names};

use super::{Field, autoscaler, provider};
use crate::Problem;
use crate::groups::{Claim, DeclaredGroup, quantity};
use crate::nodes::{LONGEST_GROUP_NAME, MOST_NODES};

const FIELDS: [&str; 16] = [
    "name",
    "min",
    "max",
    "size",
    "bootTime",
    "pricePerHour",
    "allocatable",
    "capacity",
    "gpus",
    "labels",
    "taints",
    "zones",
    "nodeSelector",
    "nodes",
    "autoscaler",
    "faults",
];
const GPU: &str = "nvidia.com/gpu";
pub(super) const RESOURCES: [&str; 4] = ["cpu", "memory", "pods", "ephemeral-storage"];
pub(super) const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// Reads a list like a scenario's `nodeGroups`, alone or under that key.
pub fn read_node_groups(path: &Path) -> Result<Vec<DeclaredGroup>, Problem> {
    let file = Field::read(path)?;
    if file.value.get("nodeGroups").is_none() {
        return read(&file);
    }
    file.allow_only(&["nodeGroups"])?;
    read(&file.get("nodeGroups"))
}

pub(super) fn read(list: &Field) -> Result<Vec<DeclaredGroup>, Problem> {
    list.items()?.iter().map(read_group).collect()
}

fn read_group(field: &Field) -> Result<DeclaredGroup, Problem> {
    field.allow_only(&FIELDS)?;
    let group = NodeGroup {
        name: field.get("name").name(group_name)?.into(),
        boot_time: field.get("bootTime").optional(Field::duration)?.unwrap_or_default(),
        price_per_hour: field
            .get("pricePerHour")
            .optional(|price| price.number(f64::MAX, "a number that is not negative"))?,
        allocatable: read_allocatable(field)?,
        capacity: read_map(&field.get("capacity"), read_amount)?,
        labels: read_map(&field.get("labels"), read_label)?,
        taints: field.get("taints").items()?.iter().map(read_taint).collect::<Result<_, _>>()?,
        zones: read_zones(field)?,
        overrides: autoscaler::read_overrides(&field.get("autoscaler"))?,
        rates: provider::read_rates(&field.get("faults"))?,
        ..NodeGroup::default()
    };
    check_capacity(&group, field)?;
    let [min, max, size] = read_sizes(field)?;
    let (claim, gives_taints) = (read_claim(field)?, field.get("taints").is_given());
    Ok(DeclaredGroup { group, min, max, size, claim, gives_taints, field: Some(field.clone()) })
}

fn group_name(name: &str) -> Vec<String> {
    [names::too_long(name, LONGEST_GROUP_NAME), names::dns_subdomain(name)].concat()
}

/// `min`, `max` and `size`.
fn read_sizes(group: &Field) -> Result<[Option<usize>; 3], Problem> {
    let count = |name| group.get(name).optional(|field| field.count(MOST_NODES));
    let sizes = [count("min")?, count("max")?, count("size")?];
    let (min, max) = (sizes[0].unwrap_or(0), sizes[1].unwrap_or(MOST_NODES));
    if max < min {
        return Err(group.get("max").problem(format!("max is {max}, less than min, which is {min}")));
    }
    if sizes[2].is_some_and(|size| !(min..=max).contains(&size)) {
        return Err(group.get("size").expected(&format!("from min to max ({min} to {max})")));
    }
    Ok(sizes)
}

fn read_allocatable(group: &Field) -> Result<Map, Problem> {
    let mut allocatable = read_map(&group.get("allocatable"), read_amount)?;
    if let Some(gpus) = group.get("gpus").optional(|gpus| gpus.count(i32::MAX as usize))? {
        if allocatable.contains(GPU) {
            return Err(group.get("gpus").problem(format!("gpus is short for {GPU} in allocatable: give one of them")));
        }
        allocatable.insert(GPU, gpus.to_string());
    }
    Ok(allocatable)
}

fn check_capacity(group: &NodeGroup, field: &Field) -> Result<(), Problem> {
    for (resource, capacity) in &group.capacity {
        if let Some(offered) = group.allocatable.get(resource).filter(|offered| quantity(offered) > quantity(capacity))
        {
            let expected = format!("at least what is allocatable ({})", offered.text());
            return Err(field.get("capacity").get(resource).expected(&expected));
        }
    }
    Ok(())
}

fn read_zones(group: &Field) -> Result<Vec<Str>, Problem> {
    let zones = group.get("zones");
    if zones.is_given() && group.get("labels").get(ZONE_LABEL).is_given() {
        return Err(zones.problem(format!("a group has either zones or the label {ZONE_LABEL}")));
    }
    zones.items()?.iter().map(|zone| Ok(zone.name(names::label_value)?.into())).collect()
}

fn read_claim(group: &Field) -> Result<Claim, Problem> {
    let (selector, nodes) = (group.get("nodeSelector"), group.get("nodes"));
    match &selector.value {
        Value::Null if nodes.is_given() => {
            let names = nodes
                .items()
                .map_err(|_| nodes.expected("a list of loaded Nodes' names").help("a number of Nodes is `size`"))?;
            Ok(Claim::Names(names.iter().map(|name| Ok(name.text()?.into())).collect::<Result<_, Problem>>()?))
        }
        Value::Null => Ok(Claim::Namesakes),
        _ if nodes.is_given() => Err(nodes.problem("a group has either nodes or a nodeSelector")),
        Value::Str(text) => text.parse().map(Claim::Selector).map_err(|error| selector.problem(error)),
        _ => {
            let label = |(key, value): (String, Field)| Ok((Str::from(key), Value::from(value.text()?)));
            let labels: Map = selector.entries()?.into_iter().map(label).collect::<Result<_, Problem>>()?;
            Ok(Claim::Selector(LabelSelector::from_labels(&labels)))
        }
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
    Ok(quantity(&amount.value).ok_or_else(|| amount.expected("a quantity such as 4, 500m or 16Gi"))?.into())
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
