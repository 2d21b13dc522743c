//! What the autoscaler has decided to do and to tell, until the engine takes it.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use towtank_controllers::Event;
use towtank_model::{Duration, Key, Object, Part, Resource, Str, Timestamp, Value, Write, time, value};
use towtank_store::Mirror;

use crate::{Flags, Happening, Milestone, taints};

const REPEAT_WINDOW: Duration = Duration::from_mins(5);

/// An action becomes a write only when its turn comes, and again after a lost race.
pub enum Action {
    Taint { node: Str, key: &'static str, is_wanted: bool },
    Evict { pod: Object, grace_seconds: i64 },
    CreateNode(Value),
    DeleteNode(Object),
    Publish { status: String, time: Timestamp },
}

pub fn status_key(flags: &Flags) -> Key {
    Resource::CONFIG_MAPS.key(&flags.namespace, &flags.status_name)
}

impl Action {
    /// The object that is written, and the write. `None` if there is nothing left to do.
    pub fn write(&self, cluster: &Mirror, flags: &Flags, now: Timestamp) -> Option<(Key, Write)> {
        Some(match self {
            Action::Taint { node, key, is_wanted } => {
                let node = cluster.get(&Resource::NODES.key("", node))?;
                let edit = |tree: &mut Value| taints::set(tree, key, *is_wanted, flags, now);
                (node.key().clone(), Write::update(node, Part::Main, edit))
            }
            Action::Evict { pod, grace_seconds } => {
                (pod.key().clone(), Write::Evict { pod: pod.clone(), grace_seconds: *grace_seconds })
            }
            Action::CreateNode(tree) => {
                (Resource::NODES.key_of(tree), Write::Create { resource: Resource::NODES, tree: tree.clone() })
            }
            Action::DeleteNode(node) => (node.key().clone(), Write::delete(node)),
            Action::Publish { status, time } => (status_key(flags), publish(status, *time, cluster, flags)),
        })
    }
}

fn publish(status: &str, time: Timestamp, cluster: &Mirror, flags: &Flags) -> Write {
    let fill = |tree: &mut Value| {
        tree["metadata"]["annotations"]
            .set("cluster-autoscaler.kubernetes.io/last-updated", crate::status::go_time(time));
        tree["data"].set("status", Str::from(status));
    };
    if let Some(current) = cluster.get(&status_key(flags)) {
        return Write::update(current, Part::Main, fill);
    }
    let mut tree = value!({"metadata": {"namespace": &flags.namespace, "name": &flags.status_name}});
    fill(&mut tree);
    Write::Create { resource: Resource::CONFIG_MAPS, tree }
}

/// An Event, which is about the status ConfigMap unless it names another object.
pub struct Report {
    about: Option<Object>,
    is_warning: bool,
    reason: &'static str,
    message: Str,
}

/// What makes two Events the same: object, reason and message.
type Identity = (Option<Key>, &'static str, Str);

impl Report {
    pub fn normal(reason: &'static str, message: impl Into<Str>) -> Report {
        Report { about: None, is_warning: false, reason, message: message.into() }
    }

    pub fn warning(reason: &'static str, message: impl Into<Str>) -> Report {
        Report { is_warning: true, ..Report::normal(reason, message) }
    }

    pub fn about(self, object: &Object) -> Report {
        Report { about: Some(object.clone()), ..self }
    }

    fn identity(&self, message: Str) -> Identity {
        (self.about.as_ref().map(|object| object.key().clone()), self.reason, message)
    }
}

#[derive(Default)]
pub struct Outbox {
    pub actions: VecDeque<Action>,
    pub milestones: Vec<Milestone>,
    reports: Vec<Report>,
    records_duplicates: bool,
    recent: FxHashSet<Identity>,
    expiries: VecDeque<(Timestamp, Identity)>,
    /// What the last scan found to be the case, and what this one has.
    standing: [FxHashSet<Identity>; 2],
}

impl Outbox {
    pub fn new(flags: &Flags) -> Outbox {
        Outbox { records_duplicates: flags.records_duplicates, ..Outbox::default() }
    }

    pub fn note(&mut self, group: &Str, what: Happening, time: Timestamp) {
        self.milestones.push(Milestone { time, group: group.clone(), what });
    }

    pub fn taint(&mut self, node: &Str, key: &'static str, is_wanted: bool) {
        self.actions.push_back(Action::Taint { node: node.clone(), key, is_wanted });
    }

    /// Tells of something that happened, unless the object has just had an Event for the same reason.
    pub fn report(&mut self, report: Report, now: Timestamp) {
        let message = if report.about.is_some() { Str::default() } else { report.message.clone() };
        self.report_once(report.identity(message), report, now);
    }

    /// Tells of something that is the case, if it was not at the last scan. Repeating it would keep an idle cluster busy.
    pub fn state(&mut self, report: Report, now: Timestamp) {
        let identity = report.identity(report.message.clone());
        if self.standing[1].insert(identity.clone()) && !self.standing[0].contains(&identity) {
            self.report_once(identity, report, now);
        }
    }

    pub fn end_scan(&mut self) {
        self.standing[0] = std::mem::take(&mut self.standing[1]);
    }

    fn report_once(&mut self, identity: Identity, report: Report, now: Timestamp) {
        while let Some((_, expired)) = self.expiries.pop_front_if(|(time, _)| *time <= now) {
            self.recent.remove(&expired);
        }
        if self.records_duplicates || self.recent.insert(identity.clone()) {
            self.expiries.push_back((time::after(now, REPEAT_WINDOW), identity));
            self.reports.push(report);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.reports.is_empty()
    }

    /// Events about the status ConfigMap are dropped if there is none.
    pub fn take_events(&mut self, status: Option<&Object>) -> Vec<Event> {
        let event = |report: Report| {
            let event = Event::normal(report.about.as_ref().or(status)?, report.reason, report.message.as_str());
            Some(Event { is_warning: report.is_warning, ..event })
        };
        self.reports.drain(..).filter_map(event).collect()
    }
}
