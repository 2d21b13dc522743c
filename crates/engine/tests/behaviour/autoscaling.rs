//! What scripts need to set up the autoscaler and to write down its account.

use towtank_autoscaler::{Account, Fault, FaultRates, Milestone, NodeGroup, ProviderOrder, Settings};
use towtank_model::patch::merge_patch;
use towtank_model::{Duration, Timestamp, Value, time, value};

use crate::player::{START, first_word, parse};

/// Reads `[{name: a, min: 0, max: 9, size: 1, boot: 85s, price: 1, allocatable: {}, labels: {}, taints: [], zones: [],
/// overrides: {}, faults: 0.1}] FLAG=VALUE...`, where only the name is needed. A Node has the label `pool: NAME`,
/// unless it is given others.
pub fn settings(text: &str) -> Settings {
    let (groups, flags) = text.split_at(text.rfind(']').unwrap() + 1);
    let mut settings = Settings { groups: parse(groups).items().iter().map(group).collect(), ..Settings::default() };
    for (flag, value) in flags.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
        settings.flags.set(flag, value).expect(flag);
    }
    settings
}

fn group(tree: &Value) -> NodeGroup {
    let count = |field: &str, usual| tree[field].as_int().map_or(usual, |count| count as usize);
    let number = |field: &str| tree[field].to_string().parse::<f64>().ok();
    let rate = number("faults").unwrap_or(0.0);
    let mut group = NodeGroup {
        name: tree["name"].to_str(),
        min: count("min", 0),
        max: count("max", 9),
        size: count("size", 0),
        boot_time: tree["boot"].as_str().map_or(Duration::ZERO, |text| time::parse_duration(text).unwrap()),
        price_per_hour: number("price"),
        allocatable: tree["allocatable"]
            .entries()
            .iter()
            .map(|(name, count)| (name.clone(), count.to_string().into()))
            .collect(),
        labels: tree.get("labels").unwrap_or(&value!({"pool": &tree["name"]})).entries().clone(),
        taints: tree["taints"].items().to_vec(),
        zones: tree["zones"].items().iter().map(Value::to_str).collect(),
        rates: FaultRates {
            refuse: rate,
            out_of_stock: rate,
            never_deliver: rate,
            fail_deletion: rate,
            reclaims_per_node_hour: rate,
        },
        ..NodeGroup::default()
    };
    for (flag, value) in tree["overrides"].entries() {
        group.overrides.set(flag, value.text()).expect(flag);
    }
    group
}

pub fn order(text: &str) -> ProviderOrder {
    let fault = match text.trim_start_matches('-') {
        "refuse" => Fault::Refuse,
        "out-of-stock" => Fault::OutOfStock,
        "never-deliver" => Fault::NeverDeliver,
        "fail-deletion" => Fault::FailDeletion,
        other => return ProviderOrder::Reclaim { nodes: other.strip_prefix("reclaim ").expect(text).parse().unwrap() },
    };
    if text.starts_with('-') { ProviderOrder::End(fault) } else { ProviderOrder::Begin(fault) }
}

pub fn deployment(text: &str) -> Value {
    let (name, rest) = first_word(text);
    let (replicas, rest) = first_word(rest);
    let (cpu, extra) = first_word(rest);
    let container = value!({"name": "web", "image": "web:1", "resources": {"requests": {"cpu": cpu}}});
    let template = value!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    let template = if extra.is_empty() { template } else { merge_patch(&template, &parse(extra)) };
    let spec = value!({"replicas": parse(replicas), "selector": {"matchLabels": {"app": name}}, "template": template});
    value!({"kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn elapsed(time: Timestamp) -> String {
    time::format_duration(time.duration_since(START))
}

pub fn milestone(Milestone { time, group, what }: &Milestone) -> String {
    format!("    {:>6} {}: {}", elapsed(*time), if group.is_empty() { "all" } else { group }, what.describe(elapsed))
}

pub fn account(account: &Account) -> Vec<String> {
    let groups = account.groups.iter().map(|group| {
        let (name, seconds, peak, last) = (&group.name, group.node_seconds, group.peak_size, group.final_size);
        let changes =
            format!("+{} -{} reclaimed={} failures={}", group.added, group.removed, group.reclaimed, group.failures);
        format!("    {name}: billed {seconds}s {changes} peak={peak} final={last}")
    });
    let kept = account.kept.iter().map(|kept| {
        let subject = kept.subject.as_ref().map(|subject| format!(" ({subject})")).unwrap_or_default();
        format!(
            "    {}: {} idle for {}s because of {}{subject}",
            kept.group, kept.nodes, kept.idle_node_seconds, kept.cause
        )
    });
    groups.chain(kept).chain([format!("    evictions={}", account.evictions)]).collect()
}
