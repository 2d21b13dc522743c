//! The autoscaler as a component: changes go in, writes and Events come out.

mod background;
mod retries;
mod scanning;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use towtank_controllers::Event;
use towtank_model::views::{Node, ZONE_LABEL};
use towtank_model::{ApiError, Key, Object, Reason, Resource, Seed, Str, Timestamp, Write};
use towtank_scheduler::Profile;
use towtank_store::{Change, Mirror};

use crate::account::Ledger;
use crate::clock::Grid;
use crate::group::Group;
use crate::outbox::{Action, Outbox, status_key};
use crate::picture::{Facts, Picture};
use crate::scale_down::{CoolDowns, Deletions, Ending, Moves};
use crate::scan::Findings;
use crate::status::Status;
use crate::{Account, Flags, NODE_GROUP_LABEL, ProviderOrder, Settings, taints, trial};

/// The field manager of its writes, and the source of its Events.
pub const NAME: &str = "cluster-autoscaler";

/// One write, or some Events.
pub struct Deed {
    pub key: Key,
    pub write: Option<Write>,
    pub events: Vec<Event>,
}

pub struct Autoscaler {
    pub(crate) flags: Flags,
    pub(crate) grid: Grid,
    pub(crate) groups: Vec<Group>,
    pub(crate) picture: Picture,
    pub(crate) deletions: Deletions,
    pub(crate) cool_downs: CoolDowns,
    /// Of the last scan.
    pub(crate) found: Findings,
    /// If no group can change its size, it keeps the account and says nothing.
    pub(crate) is_silent: bool,
    seed: Seed,
    profile: Profile,
    moves: Moves,
    status: Status,
    ledger: Ledger,
    outbox: Outbox,
    writing: Option<Action>,
    retries: VecDeque<(Timestamp, Action)>,
    orders: Vec<(usize, ProviderOrder)>,
    /// The Pod ranges that Nodes hold, and the index of the next to try.
    pod_ranges: (FxHashSet<Str>, usize),
    scans: scanning::Scans,
    evictions: u64,
}

impl Autoscaler {
    /// It starts from whatever the store holds, which it must be told as changes.
    pub fn new(settings: Settings, seed: Seed, start: Timestamp) -> Autoscaler {
        let Settings { groups, flags, runs_every_loop } = settings;
        Autoscaler {
            is_silent: groups.iter().all(|group| group.min == group.max),
            grid: Grid { start, interval: flags.scan_interval.0 },
            groups: groups.into_iter().map(|group| Group::new(group, &flags, seed, start)).collect(),
            picture: Picture::default(),
            deletions: Deletions::default(),
            cool_downs: CoolDowns::new(&flags, start),
            found: Findings::default(),
            seed,
            profile: trial::profile(),
            moves: Moves::default(),
            status: Status::default(),
            ledger: Ledger::default(),
            outbox: Outbox::new(&flags),
            writing: None,
            retries: VecDeque::new(),
            orders: Vec::new(),
            pod_ranges: Default::default(),
            scans: scanning::Scans::new(start, runs_every_loop),
            evictions: 0,
            flags,
        }
    }

    /// Takes every change of every resource, in order.
    pub fn notice(&mut self, change: &Change, now: Timestamp) {
        let key = change.key();
        if key.resource == Resource::PODS {
            self.picture.touch_pod(key);
        } else if key.resource == Resource::EVENTS {
            return;
        } else if key.resource == Resource::NODES {
            self.notice_node(change, now);
        } else if key.resource == Resource::DAEMON_SETS {
            self.groups.iter_mut().for_each(|group| group.templates.forget());
        } else if key.resource == Resource::CONFIG_MAPS && *key == status_key(&self.flags) {
            if change.after().is_some() {
                return;
            }
            self.status = Status::default();
        }
        self.stir(now);
    }

    fn notice_node(&mut self, change: &Change, now: Timestamp) {
        let (name, range) = (&change.key().name, |node: &Object| Str::from(node.view::<Node>().pod_cidr()));
        change.before().map(|before| self.pod_ranges.0.remove(&range(before)));
        self.pod_ranges.0.extend(change.after().map(range));
        let label = |key| change.after().and_then(|node| node.meta().labels().text(key));
        let group = label(NODE_GROUP_LABEL).and_then(|label| self.group_named(label));
        let group = group.filter(|_| !change.object().meta().is_deleting());
        let earlier = self.picture.members.get(name).and_then(|member| member.node.group);
        if change.after().is_none() || earlier != group {
            let member = self.picture.remove_node(name);
            self.ledger.close(name, member.and_then(|member| member.spell), now);
            self.deletions.forget(name);
            if let Some(left) = earlier.map(|group| &mut self.groups[group]) {
                left.pool.release(name);
                left.rebill(now);
            }
            if let Some(joined) = group.map(|group| &mut self.groups[group]) {
                let was_ordered = joined.pool.admit(&joined.spec, name, label(ZONE_LABEL).map(Str::from), now);
                joined.bill.account.added += usize::from(was_ordered);
                joined.rebill(now);
            }
        }
        if let Some(node) = change.after() {
            self.picture.put_node(Facts::new(node, group, &self.flags));
        }
    }

    fn group_named(&self, name: &str) -> Option<usize> {
        self.groups.iter().position(|group| group.name() == name)
    }

    /// The order is carried out by the next [`Autoscaler::advance`]. One for an unknown group does nothing.
    pub fn order_provider(&mut self, group: &str, order: ProviderOrder) {
        self.orders.extend(self.group_named(group).map(|group| (group, order)));
    }

    /// When [`Autoscaler::advance`] will have something to do, leaving out scans that are not before `scans_before`.
    pub fn wake_at(&self, scans_before: Timestamp) -> Option<Timestamp> {
        let scan_at = self.scans.due.filter(|due| *due < scans_before);
        self.background_at().into_iter().chain(scan_at).min().filter(|_| !self.is_busy())
    }

    /// Does what is due, the scan last, until it has something for [`Autoscaler::next`]. Says whether it has.
    /// Called while the other components rest, it sees all that happened in an instant.
    pub fn advance(&mut self, cluster: &Mirror, now: Timestamp, scans_before: Timestamp) -> bool {
        while !self.is_busy() {
            if !self.orders.is_empty() || self.background_at().is_some_and(|due| due <= now) {
                self.run_retries(now);
                self.run_provider(cluster, now);
                self.run_deletions(cluster, now);
            } else if self.scans.due.is_some_and(|due| due <= now && due < scans_before) {
                self.scan(cluster, now);
            } else {
                return false;
            }
        }
        self.writing.is_none()
    }

    fn is_busy(&self) -> bool {
        self.writing.is_some() || !self.outbox.is_empty()
    }

    /// One write is under way at a time, and [`Autoscaler::written`] ends it.
    pub fn next(&mut self, cluster: &Mirror, now: Timestamp) -> Option<Deed> {
        if self.writing.is_some() || self.outbox.is_empty() {
            return None;
        }
        while let Some(action) = self.outbox.actions.pop_front() {
            if let Some((key, write)) = action.write(cluster, &self.flags, now) {
                self.supersede(&action);
                self.writing = Some(action);
                return Some(Deed { key, write: Some(write), events: Vec::new() });
            }
        }
        let key = status_key(&self.flags);
        let mut events = self.outbox.take_events(cluster.get(&key).filter(|_| self.flags.writes_status));
        events.retain(|_| !self.is_silent);
        Some(Deed { key, write: None, events })
    }

    /// Who makes the write that is under way.
    pub fn manager(&self) -> &'static str {
        if matches!(self.writing, Some(Action::CreateNode(_))) { "kubelet" } else { NAME }
    }

    pub fn written(&mut self, outcome: Result<(), &ApiError>, now: Timestamp) {
        let Some(action) = self.writing.take() else { return };
        match (&action, outcome.map_err(|error| (error.reason, error))) {
            // A conflict here means that the name has passed to another Pod.
            (Action::Evict { pod, .. }, Ok(()) | Err((Reason::NotFound | Reason::Conflict, _))) => {
                self.evictions += u64::from(self.deletions.evicted(pod) && outcome.is_ok());
            }
            (Action::Taint { .. } | Action::Publish { .. }, Err((Reason::Conflict, _))) => {
                self.outbox.actions.push_front(action);
            }
            (Action::Taint { node, key: taints::HARD, is_wanted: true }, Err((_, error))) => {
                self.deletions.abort(node, Ending::TaintRefused(error.message.clone()), now);
            }
            // A drain repeats its evictions by itself.
            (Action::Evict { .. }, _) => {}
            (_, Err((_, error))) if error.is_of_server() => self.retry_later(action, now),
            _ => {}
        }
    }

    /// For a cluster that runs without end. Past `most` entries the older half of the milestones go, and the account of
    /// idle Nodes starts anew.
    pub fn bound_history(&mut self, most: usize) {
        if self.outbox.milestones.len() > most {
            self.outbox.milestones.drain(..self.outbox.milestones.len() - most / 2);
        }
        if self.ledger.size > most {
            self.ledger = Ledger::default();
        }
    }

    pub fn account(&self, now: Timestamp) -> Account {
        let mut ledger = self.ledger.clone();
        self.picture.members.iter().for_each(|(name, member)| ledger.close(name, member.spell.clone(), now));
        Account {
            groups: self.groups.iter().map(|group| group.bill.up_to(now)).collect(),
            kept: ledger.ranked(),
            milestones: self.outbox.milestones.clone(),
            evictions: self.evictions,
            loops_run: self.scans.count,
            loops_skipped: (self.grid.count_before(now) as u64).saturating_sub(self.scans.count),
        }
    }
}
