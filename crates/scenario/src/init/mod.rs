//! `towtank init`: a commented scenario to start from, written for an export.

mod surge;

use std::path::PathBuf;

use surge::Surge;
use towtank_api::Config;
use towtank_engine::{Selection, Simulation, finish_now};
use towtank_model::codec::yaml;
use towtank_model::{Seed, Timestamp};

use crate::groups::{Recognised, loaded_nodes, recognise};
use crate::{Problem, Summary, settle_node_groups};

const HEAD: &str = "\
# What does it cost to keep idle Nodes for longer, and how much waiting does it save?
# Play this file with `towtank run`. Lines marked \"assumed\" are not from the export: correct them first.
# `towtank schema --help` says how to have an editor complete it.
version: 1
duration: 3h
";

const GROUPS_HEAD: &str = "
# New Nodes are like a group's loaded ones. Control-plane Nodes are in no group, and stay as they are.
# An export holds no prices, so the report counts node-hours until each group has a pricePerHour.
nodeGroups:
";

const NO_GROUP: &str = "  # The export has no worker Node, so this whole group is assumed.
  - {name: general, min: 0, max: 10, bootTime: 90s, allocatable: {cpu: 4, memory: 16Gi}}
";

const NO_SURGE: &str = "
# No Deployment or ReplicaSet in the export fits a group that can grow. Add load of your own, such as:
# steps:
#   - {at: 10m, apply: batch.yaml}
";

const TAIL: &str = "
# The cluster autoscaler's flags, by their real names. Those left out have their defaults.
autoscaler:
  expander: least-waste # assumed

# Each variant is merged over the rest of the file, and the report shows them side by side.
variants:
  default: # gives idle Nodes up between the two waves
    autoscaler: {scale-down-unneeded-time: 10m}
  patient: # keeps them for the second wave
    autoscaler: {scale-down-unneeded-time: 45m}
";

/// The scenario's text, and what loading the export gives. `spelled` are the paths as the scenario is to name them.
pub fn starter_scenario(paths: &[PathBuf], spelled: &[String]) -> Result<(String, Summary), Problem> {
    let mut import = crate::read(paths)?;
    if import.trees().next().is_none() {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(Problem::in_file(paths.join(", "), "there is no Kubernetes object here"));
    }
    import.take_scheduler_config()?;
    let nodes = loaded_nodes(&import);
    let recognised = recognise(&nodes, &import);
    let mut declared: Vec<_> = recognised.iter().map(Recognised::declare).collect();
    if declared.is_empty() {
        declared.push(assumed_group());
    }
    let groups = settle_node_groups(declared, true, Some(&mut import), &mut Vec::new())?;

    let (start, seed) = (import.newest_time().unwrap_or(Timestamp::UNIX_EPOCH), Seed(1));
    let cluster = Simulation::new(start, seed, Config::default(), &Selection::default()).map_err(Problem::new)?;
    let summary = finish_now(import.load_seeded(cluster.api(), seed, "default"))?;

    let load = list(spelled.iter().map(String::as_str));
    let steps = surge::find(cluster.api().store(), &groups).map_or(NO_SURGE.into(), |surge| steps(&surge));
    let groups = if recognised.is_empty() { NO_GROUP.into() } else { recognised.iter().map(group).collect::<String>() };
    Ok((format!("{HEAD}load: {load}\n{GROUPS_HEAD}{groups}{steps}{TAIL}"), summary))
}

/// What [`NO_GROUP`] says.
fn assumed_group() -> crate::DeclaredGroup {
    let group = towtank_autoscaler::NodeGroup { name: "general".into(), ..Default::default() };
    crate::DeclaredGroup { group, min: Some(0), max: Some(10), ..Default::default() }
}

fn group(group: &Recognised) -> String {
    let members = match &group.selector {
        Some(labels) => {
            let pairs = labels.iter().map(|(key, value)| format!("{}: {}", scalar(key), scalar(value.text())));
            format!("nodeSelector: {{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        None => format!("nodes: {}", list(group.members.iter().map(|node| node.name()))),
    };
    let (min, max) = group.limits();
    let source = if group.known_limits.is_some() { "from the autoscaler's status ConfigMap" } else { "assumed" };
    format!(
        "  - name: {} # {}
    {members}
    min: {min} # {source}
    max: {max} # {source}
    bootTime: 90s # assumed: from the request for a Node until it is Ready
    # pricePerHour: unknown
",
        scalar(&group.name),
        group.origin(),
    )
}

fn steps(Surge { workload, namespace, usual, peak, group, new_nodes }: &Surge) -> String {
    let (workload, namespace) = (scalar(workload), scalar(namespace));
    let step =
        |(at, replicas)| format!("  - {{at: {at}, scale: {workload}, namespace: {namespace}, replicas: {replicas}}}\n");
    let waves = [("10m", peak), ("30m", usual), ("1h", peak), ("1h20m", usual)].map(step).concat();
    let nodes = crate::wording::count(*new_nodes, "new Node");
    format!(
        "\n# Assumed load: two waves, each of which fills the cluster and about {nodes} of {group}.\nsteps:\n{waves}"
    )
}

fn list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", items.map(scalar).collect::<Vec<_>>().join(", "))
}

/// On one line, and read back as the same text wherever it stands.
fn scalar(text: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "./_-".contains(letter);
    if text.chars().all(is_plain) && yaml::decode_text(text).is_ok_and(|read| read.value == text) {
        return text.into();
    }
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_ascii_graphic() || letter == ' ' || letter.is_alphanumeric() => letter.into(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
