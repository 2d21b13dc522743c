//! What matters in an outage, gathered from the changes as they happen.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use towtank_autoscaler::Milestone;
use towtank_model::views::{Condition, Pod, ZONE_LABEL};
use towtank_model::{Duration, Key, Object, Resource, Str, Timestamp, Value};
use towtank_scheduler::explain::workload;
use towtank_store::{Change, Mirror};
use towtank_views::{Mark, MarkKind, TimeAxis};

use super::{milestones, text};
use crate::wording::count;

/// The like happening again within this time joins the same entry.
pub(super) const LONGEST_GAP: Duration = Duration::from_secs(30);

/// The report keeps the first so many.
const MOST_ENTRIES: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Happening {
    NodesUnready,
    NodesReady,
    PodsEvicted,
    PodsReplaced,
    HintsOff,
    HintsOn,
    Autoscaler,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    pub until: Timestamp,
    pub what: Happening,
    pub namespace: Option<String>,
    /// The Nodes' zone, the Pods' workload, `service/NAME`, or the autoscaler's node group.
    pub subject: Option<String>,
    /// The Nodes or the Pods.
    pub names: Vec<String>,
    pub reason: String,
    /// What the autoscaler did: the first, if the entry joins several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<towtank_autoscaler::Happening>,
    /// One of the Pods, from which the end of the run names their workload.
    #[serde(skip)]
    pod: Option<Object>,
}

impl Entry {
    pub(super) fn new(what: Happening, time: Timestamp) -> Entry {
        let (namespace, subject, names, reason, milestone, pod) = Default::default();
        Entry { time, until: time, what, namespace, subject, names, reason, milestone, pod }
    }
}

#[derive(Default)]
pub struct Timeline {
    pub evictions: usize,
    entries: Vec<Entry>,
    /// The latest entry for each happening, zone or owner, and reason.
    latest: FxHashMap<(Happening, String, String), usize>,
    /// How many evicted Pods each controller, by UID, has yet to replace.
    owed: FxHashMap<String, usize>,
    /// Replacements that are not ready yet.
    starting: BTreeSet<Key>,
    services: FxHashMap<Key, Hints>,
}

/// One Service's hints. They are read from its slices, since the spam filter may drop the Event that tells of them.
#[derive(Default)]
struct Hints {
    /// For each slice that has any: its hinted endpoints, and their zones.
    by_slice: BTreeMap<Str, (usize, BTreeSet<Str>)>,
    entry: Option<usize>,
    last_refusal: Option<(Timestamp, String)>,
}

fn cause(condition: Condition) -> String {
    let parts = [condition.reason(), condition.message()].into_iter().filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(": ")
}

fn disruption(pod: &Object) -> Option<Condition<'_>> {
    Condition::of(pod.tree(), "DisruptionTarget").filter(|condition| condition.is_true())
}

impl Timeline {
    pub fn notice(&mut self, change: &Change, time: Timestamp) {
        let resource = &change.key().resource;
        if *resource == Resource::PODS {
            self.notice_pod(change, time);
        } else if *resource == Resource::NODES {
            self.notice_node(change, time);
        } else if *resource == Resource::ENDPOINT_SLICES {
            self.notice_slice(change, time);
        } else if *resource == Resource::EVENTS && change.after().is_some() {
            self.notice_event(change.object().tree(), time);
        } else if *resource == Resource::SERVICES && change.after().is_none() {
            self.services.remove(change.key());
        }
    }

    /// Unlike the entries, these cover the whole run.
    pub fn marks(&self, milestones: &[Milestone], axis: &TimeAxis) -> Vec<Mark> {
        let outages = self.entries.iter().filter(|entry| entry.what == Happening::NodesUnready);
        let outages = outages.map(|entry| Mark::new(MarkKind::Failure, entry.time, text::tell(entry)));
        let others = milestones.iter().filter_map(|milestone| Mark::of_milestone(milestone, axis));
        Mark::thinned(outages.chain(others).collect(), axis)
    }

    /// The entries in order of time, and how many later ones are left out.
    pub fn finish(mut self, cluster: &Mirror, milestones: &[Milestone], start: Timestamp) -> (Vec<Entry>, usize) {
        // Within an instant, the autoscaler's decision comes before what follows from it.
        self.entries.splice(..0, milestones::entries(milestones, start));
        self.entries.sort_by_key(|entry| entry.time);
        let left_out = self.entries.len().saturating_sub(MOST_ENTRIES);
        self.entries.truncate(MOST_ENTRIES);
        self.entries.shrink_to_fit();
        for entry in &mut self.entries {
            entry.subject = entry.pod.take().map(|pod| workload(&pod, cluster)).or(entry.subject.take());
        }
        (self.entries, left_out)
    }

    fn push(&mut self, what: Happening, time: Timestamp, about: &Key) -> usize {
        let namespace = Some(about.namespace.to_string()).filter(|namespace| !namespace.is_empty());
        self.entries.push(Entry { namespace, ..Entry::new(what, time) });
        self.entries.len() - 1
    }

    fn gather(&mut self, what: Happening, time: Timestamp, object: &Object, group: &str, reason: String) -> &mut Entry {
        let key = (what, group.to_owned(), reason.clone());
        let is_recent = |at: &usize| time.duration_since(self.entries[*at].until) <= LONGEST_GAP;
        let at =
            self.latest.get(&key).copied().filter(is_recent).unwrap_or_else(|| self.push(what, time, object.key()));
        self.latest.insert(key, at);
        let entry = &mut self.entries[at];
        entry.names.push(object.name().to_string());
        (entry.until, entry.reason) = (time, reason);
        entry
    }

    fn notice_node(&mut self, change: &Change, time: Timestamp) {
        let [before, after] = [change.before(), change.after()].map(|node| Condition::of(node?.tree(), "Ready"));
        let Some((_, ready)) = before.zip(after).filter(|(before, after)| before.is_true() != after.is_true()) else {
            return;
        };
        let what = if ready.is_true() { Happening::NodesReady } else { Happening::NodesUnready };
        let zone = change.object().meta().labels().text(ZONE_LABEL);
        let entry = self.gather(what, time, change.object(), zone.unwrap_or_default(), cause(ready));
        entry.subject = zone.map(str::to_owned);
    }

    fn notice_pod(&mut self, change: &Change, time: Timestamp) {
        let pod = change.object();
        let owner = pod.meta().controller().map_or(pod.uid(), |owner| owner.uid());
        match change {
            Change::Added(_) => {
                if let Some(owed) = self.owed.get_mut(owner).filter(|owed| **owed > 0) {
                    *owed -= 1;
                    self.starting.insert(pod.key().clone());
                }
            }
            Change::Modified { before, .. } => {
                if let Some(condition) = disruption(pod).filter(|_| disruption(before).is_none()) {
                    self.evictions += 1;
                    *self.owed.entry(owner.to_owned()).or_default() += 1;
                    self.starting.remove(pod.key());
                    self.gather(Happening::PodsEvicted, time, pod, owner, cause(condition)).pod = Some(pod.clone());
                } else if pod.view::<Pod>().is_ready() && self.starting.remove(pod.key()) {
                    self.gather(Happening::PodsReplaced, time, pod, owner, String::new()).pod = Some(pod.clone());
                }
            }
            Change::Deleted { .. } => drop(self.starting.remove(pod.key())),
        }
    }

    fn notice_slice(&mut self, change: &Change, time: Timestamp) {
        let slice = change.object();
        let Some(name) = slice.meta().labels().text("kubernetes.io/service-name") else { return };
        let service = Resource::SERVICES.key(slice.namespace(), name);
        let hints = self.services.entry(service.clone()).or_default();
        let had_hints = !hints.by_slice.is_empty();
        match change.after().map(hinted).filter(|(endpoints, _)| *endpoints > 0) {
            Some(hinted) => hints.by_slice.insert(slice.name().clone(), hinted),
            None => hints.by_slice.remove(slice.name()),
        };
        // That hints come on is news only after they were lost.
        let what = match (had_hints, !hints.by_slice.is_empty()) {
            (true, false) => Some(Happening::HintsOff),
            (false, true) => hints.entry.map(|_| Happening::HintsOn),
            _ => None,
        };
        if let Some(what) = what {
            let at = self.push(what, time, &service);
            self.entries[at].subject = Some(format!("service/{name}"));
            self.services.entry(service.clone()).or_default().entry = Some(at);
        }
        self.give_reason(&service, time);
    }

    fn notice_event(&mut self, event: &Value, time: Timestamp) {
        if event["reason"] == "TopologyAwareHintsDisabled" {
            let about = &event["involvedObject"];
            let service = Resource::SERVICES.key(about["namespace"].text(), about["name"].text());
            self.services.entry(service.clone()).or_default().last_refusal =
                Some((time, event["message"].text().into()));
            self.give_reason(&service, time);
        }
    }

    /// Slices and Events of one instant come in any order, so each of them may complete that instant's entry.
    fn give_reason(&mut self, service: &Key, time: Timestamp) {
        let hints = &self.services[service];
        let Some(entry) = hints.entry.map(|at| &mut self.entries[at]).filter(|entry| entry.time == time) else {
            return;
        };
        if entry.what == Happening::HintsOn {
            let endpoints: usize = hints.by_slice.values().map(|(endpoints, _)| endpoints).sum();
            let zones: BTreeSet<_> = hints.by_slice.values().flat_map(|(_, zones)| zones).map(Str::as_str).collect();
            entry.reason =
                format!("{} hinted for {}", count(endpoints, "ready endpoint"), Vec::from_iter(zones).join(", "));
        } else if let Some((_, message)) = hints.last_refusal.as_ref().filter(|(at, _)| *at == time) {
            entry.reason.clone_from(message);
        }
    }
}

fn hinted(slice: &Object) -> (usize, BTreeSet<Str>) {
    let endpoints = slice.tree()["endpoints"].items().iter().map(|endpoint| endpoint["hints"]["forZones"].items());
    let hints: Vec<_> = endpoints.filter(|zones| !zones.is_empty()).collect();
    (hints.len(), hints.into_iter().flatten().map(|zone| zone["name"].to_str()).collect())
}
