//! The cluster at the end, for people: Pods are grouped by workload.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use towtank_model::{Duration, time};
use towtank_scheduler::explain::{Diagnosis, Situation, Usage};
use towtank_scheduler::format_amount;

use super::table::{self, MOST_ROWS};
use super::timeline;
use crate::report::{NodeUsage, Outcome, PodCounts, State, Waiting};
use crate::wording::count;

/// A workload's line names this many of its Nodes.
const MOST_NODES_NAMED: usize = 4;

pub fn write_side_by_side(out: &mut Formatter, variants: &[Outcome]) -> fmt::Result {
    let names = variants.iter().map(|outcome| outcome.name.as_deref().unwrap_or_default());
    table::write(out, "At the end", &[""].into_iter().chain(names).collect::<Vec<_>>(), side_by_side(variants))
}

/// Each row has a label, and then a cell for each variant.
pub fn side_by_side(variants: &[Outcome]) -> Vec<Vec<String>> {
    let row = |label: &str, cell: &dyn Fn(&State) -> String| -> Vec<String> {
        [label.to_owned()].into_iter().chain(variants.iter().map(|outcome| cell(&outcome.findings.state))).collect()
    };
    let mut rows = vec![
        row("Nodes used", &|state| state.packing.nodes_used.to_string()),
        row("Pods running", &|state| state.pods.running.to_string()),
        row("Blocked workloads", &|state| state.blocked_workloads.len().to_string()),
    ];
    let moved = variants.iter().map(|outcome| Some(outcome.rescheduled.as_ref()?.moved.len().to_string()));
    if moved.clone().any(|moved| moved.is_some()) {
        rows.push(["Pods moved".into()].into_iter().chain(moved.map(|moved| moved.unwrap_or("-".into()))).collect());
    }
    let states = || variants.iter().map(|outcome| &outcome.findings.state);
    let resources = shown_resources(states());
    for resource in &resources {
        rows.push(row(&format!("Requested {resource}"), &|state| cell(&state.resources, resource)));
    }
    for resource in resources.into_iter().filter(|resource| *resource != "pods") {
        let stranded = |state: &State| state.packing.stranded.get(resource).copied().unwrap_or(0);
        rows.push(row(&format!("Stranded {resource}"), &|state| format_amount(resource, stranded(state))));
    }
    if states().any(|state| state.packing.pods_by_zone.len() > 1) {
        rows.push(row("Pods by zone", &|state| {
            let zones = state.packing.pods_by_zone.iter().map(|(zone, pods)| format!("{zone} {pods}"));
            zones.collect::<Vec<_>>().join(", ")
        }));
        rows.push(row("Largest zone skew", &|state| state.packing.largest_zone_skew.to_string()));
    }
    rows
}

impl Display for PodCounts {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let states = [
            (self.running, "running"),
            (self.starting, "starting"),
            (self.pending, "pending"),
            (self.terminating, "terminating"),
            (self.succeeded, "succeeded"),
            (self.failed, "failed"),
        ];
        let states = states.iter().filter(|(pods, _)| *pods > 0).map(|(pods, state)| format!("{pods} {state}"));
        write!(out, "{}", count(self.total, "Pod"))?;
        if self.total == 0 { Ok(()) } else { write!(out, " ({})", states.collect::<Vec<_>>().join(", ")) }
    }
}

impl Waiting {
    fn write(&self, out: &mut Formatter, tells_waits: bool) -> fmt::Result {
        let placed = format!("The run placed {}", count(self.placed, "Pod"));
        match [self.median_seconds, self.p99_seconds, self.longest_seconds] {
            [_, _, Some(0.0)] => writeln!(out, "{placed}, with no wait for a Node.")?,
            [_, _, Some(_)] if !tells_waits => writeln!(out, "{placed}.")?,
            [Some(median), Some(p99), Some(longest)] => {
                let [median, p99, longest] = [median, p99, longest].map(seconds);
                writeln!(out, "{placed}. Wait for a Node: median {median}, 99th percentile {p99}, longest {longest}.")?;
            }
            _ => {}
        }
        match self.deleted_while_pending {
            0 => Ok(()),
            deleted => writeln!(out, "Deleted while still pending: {}.", count(deleted, "Pod")),
        }
    }
}

impl State {
    pub(super) fn write(&self, out: &mut Formatter, tells_waits: bool) -> fmt::Result {
        writeln!(out, "\nAt the end: {} on {}.", self.pods, count(self.nodes.len(), "Node"))?;
        self.waiting.write(out, tells_waits)?;
        self.write_pending(out)?;
        let blocked = self.blocked_workloads.iter();
        let blocked =
            blocked.map(|blocked| vec![blocked.namespace.clone(), blocked.workload.clone(), blocked.reason.clone()]);
        table::write(out, "Cannot create Pods", &["NAMESPACE", "WORKLOAD", "REASON"], blocked.collect())?;
        self.write_placed(out)?;
        self.write_nodes(out)?;
        timeline::write_services(out, &self.services)
    }

    /// In one line: the largest group of pending Pods, or else a workload that cannot create its own.
    pub(in crate::report) fn main_trouble(&self) -> Option<String> {
        let groups = largest_first(&self.pending, |pod| (&pod.namespace, &pod.workload, &pod.reason));
        let Some(((namespace, workload, reason), pods)) = groups.first() else {
            let blocked = self.blocked_workloads.first()?;
            return Some(format!("{} in {}: {}", blocked.workload, blocked.namespace, blocked.reason));
        };
        Some(format!("{} in {namespace}: {reason}", share(pods.len(), workload)))
    }

    fn write_pending(&self, out: &mut Formatter) -> fmt::Result {
        let groups = largest_first(&self.pending, |pod| (&pod.namespace, &pod.workload, &pod.reason));
        if !groups.is_empty() {
            writeln!(out, "\nPending")?;
        }
        for ((namespace, workload, reason), pods) in groups.iter().take(MOST_ROWS) {
            let longest = seconds(pods.iter().map(|pod| pod.waiting_seconds).fold(0.0, f64::max));
            writeln!(out, "  {} in {namespace}, for {longest}", share(pods.len(), workload))?;
            reason.split("; ").try_for_each(|line| writeln!(out, "    {line}"))?;
            if let Situation::Pending(Diagnosis { remedy: Some(remedy), .. }) = &pods[0].situation {
                writeln!(out, "    {remedy}")?;
            }
            let gaps = &pods[0].not_modelled;
            if !gaps.is_empty() {
                writeln!(out, "    not modelled: {}", gaps.join(", "))?;
            }
        }
        table::write_left_out(out, groups.len(), MOST_ROWS)
    }

    fn write_placed(&self, out: &mut Formatter) -> fmt::Result {
        let placed = self.placements.iter().filter(|pod| pod.waited_seconds.is_some());
        let mut rows = Vec::new();
        for ((namespace, workload), pods) in largest_first(placed, |pod| (&pod.namespace, &pod.workload)) {
            let nodes = largest_first(pods.iter(), |pod| &pod.node);
            let name = |(node, pods): &(&String, Vec<_>)| match pods.len() {
                1 => node.to_string(),
                several => format!("{node} ({several})"),
            };
            let mut named: Vec<String> = nodes.iter().take(MOST_NODES_NAMED).map(name).collect();
            named.extend(nodes.len().checked_sub(MOST_NODES_NAMED + 1).map(|rest| format!("and {} more", rest + 1)));
            rows.push(vec![namespace.clone(), workload.clone(), pods.len().to_string(), named.join(", ")]);
        }
        table::write(out, "Placed in this run", &["NAMESPACE", "WORKLOAD", "PODS", "NODES"], rows)
    }

    /// The cluster as a whole, then its Nodes: by name if all fit, and otherwise the fullest first.
    fn write_nodes(&self, out: &mut Formatter) -> fmt::Result {
        if self.nodes.is_empty() {
            return Ok(());
        }
        let resources = shown_resources([self]);
        let row = |name: String, usages: &[Usage]| -> Vec<String> {
            [name].into_iter().chain(resources.iter().map(|resource| cell(usages, resource))).collect()
        };
        let mut nodes: Vec<&NodeUsage> = self.nodes.iter().collect();
        let is_cut = nodes.len() >= MOST_ROWS;
        if is_cut {
            nodes.sort_by_cached_key(|node| Reverse(node.resources.iter().filter_map(Usage::percent).max()));
        }
        let rows = [row("(all)".into(), &self.resources)].into_iter();
        let rows = rows.chain(nodes.iter().map(|node| row(node.label(), &node.resources)));
        let header: Vec<String> = ["node"].iter().chain(&resources).map(|name| name.to_uppercase()).collect();
        let title =
            if is_cut { "Requested of allocatable, the fullest Nodes first" } else { "Requested of allocatable" };
        table::write(out, title, &header.iter().map(String::as_str).collect::<Vec<_>>(), rows.collect())
    }
}

impl NodeUsage {
    fn label(&self) -> String {
        let not_ready = if self.ready { "" } else { " (not ready)" };
        format!("{}{not_ready}{}", self.name, if self.cordoned { " (cordoned)" } else { "" })
    }
}

/// Pods, cpu and memory, and whatever else is requested anywhere.
fn shown_resources<'a>(states: impl IntoIterator<Item = &'a State>) -> Vec<&'a str> {
    let mut shown = vec!["pods", "cpu", "memory"];
    for usage in states.into_iter().flat_map(|state| &state.resources) {
        if usage.requested > 0 && !shown.contains(&usage.resource.as_str()) {
            shown.push(&usage.resource);
        }
    }
    shown
}

fn cell(usages: &[Usage], resource: &str) -> String {
    usages.iter().find(|usage| usage.resource == resource).map_or("-".into(), Usage::to_string)
}

/// Such as `3 Pods of deployment/web`, or `pod/NAME`.
pub fn share(pods: usize, workload: &str) -> String {
    if workload.starts_with("pod/") { workload.into() } else { format!("{} of {workload}", count(pods, "Pod")) }
}

fn seconds(seconds: f64) -> String {
    time::format_duration(Duration::from_secs_f64(seconds))
}

fn largest_first<'a, Item, Key: Ord>(
    items: impl IntoIterator<Item = &'a Item>,
    key: impl Fn(&'a Item) -> Key,
) -> Vec<(Key, Vec<&'a Item>)> {
    let mut groups = BTreeMap::<Key, Vec<&Item>>::new();
    for item in items {
        groups.entry(key(item)).or_default().push(item);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    groups
}
