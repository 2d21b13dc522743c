//! One DaemonSet's standing on every Node, kept up from changes so that a step looks only at the Nodes that changed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use towtank_model::{Object, Resource, Str, Timestamp};
use towtank_store::Mirror;

use super::placement::{Fit, Placement};
use super::post::{Chores, Goal, Mark, Post};
use super::view::Daemon;

/// Holds for one generation and one revision of its DaemonSet.
pub struct Fleet {
    pub uid: Str,
    generation: i64,
    hash: String,
    pub placement: Placement,
    posts: FxHashMap<Str, Post>,
    marked: BTreeMap<Mark, BTreeSet<Str>>,
    /// Nodes whose fit may have changed.
    unjudged: BTreeSet<Str>,
    /// Nodes whose Pods have changed, or have chores left.
    unsettled: BTreeSet<Str>,
    timers: BTreeSet<(Timestamp, Str)>,
}

impl Fleet {
    pub fn new<'a>(goal: Goal, daemons: impl Iterator<Item = &'a Daemon>, cluster: &Mirror) -> Fleet {
        let mut fleet = Fleet {
            uid: goal.set.meta().0["uid"].to_str(),
            generation: goal.set.meta().generation(),
            hash: goal.hash.into(),
            placement: Placement::new(goal.view(), goal.hash),
            posts: FxHashMap::default(),
            marked: BTreeMap::new(),
            unjudged: cluster.list(&Resource::NODES, "").map(|node| node.name().clone()).collect(),
            unsettled: BTreeSet::new(),
            timers: BTreeSet::new(),
        };
        daemons.for_each(|daemon| fleet.add(daemon.clone()));
        fleet
    }

    pub fn pursues(&self, goal: Goal) -> bool {
        self.uid == goal.set.uid() && self.generation == goal.set.meta().generation() && self.hash == goal.hash
    }

    pub fn node_changed(&mut self, node: &Str) {
        self.unjudged.insert(node.clone());
    }

    pub fn add(&mut self, daemon: Daemon) {
        if let Some(daemons) = self.daemons_beside(&daemon) {
            daemons.insert(daemons.partition_point(|other| other.seniority() < daemon.seniority()), daemon);
        }
    }

    pub fn remove(&mut self, daemon: &Daemon) {
        if let Some(daemons) = self.daemons_beside(daemon) {
            daemons.retain(|other| other.0.name() != daemon.0.name());
        }
    }

    fn daemons_beside(&mut self, daemon: &Daemon) -> Option<&mut Vec<Daemon>> {
        let node = daemon.node()?;
        self.unsettled.insert(node.clone());
        Some(&mut self.posts.entry(node).or_default().daemons)
    }

    /// Brings the marks up to date, and says what is to be done apart from an update.
    pub fn review(&mut self, goal: Goal, cluster: &Mirror) -> Chores {
        if !self.unjudged.is_empty() {
            let judge = self.placement.judge(cluster);
            for node in std::mem::take(&mut self.unjudged) {
                self.posts.entry(node.clone()).or_default().fit = judge(&node);
                self.unsettled.insert(node);
            }
        }
        while self.wake_at().is_some_and(|time| time <= goal.now) {
            self.unsettled.extend(self.timers.pop_first().map(|(_, node)| node));
        }
        let mut chores = Chores::default();
        for node in std::mem::take(&mut self.unsettled) {
            self.review_post(node, goal, &mut chores);
        }
        chores
    }

    fn review_post(&mut self, node: Str, goal: Goal, chores: &mut Chores) {
        let Some(post) = self.posts.get_mut(&node) else { return };
        let marks = post.assess(goal);
        for lost in post.marks.iter().filter(|mark| !marks.contains(mark)) {
            self.marked.entry(*lost).or_default().remove(&node);
        }
        for gained in marks.iter().filter(|mark| !post.marks.contains(mark)) {
            self.marked.entry(*gained).or_default().insert(node.clone());
        }
        post.marks = marks;
        let earlier_chores = chores.len();
        post.tend(&node, goal, chores);
        self.timers.extend(post.next_change(goal).map(|time| (time, node.clone())));
        if chores.len() > earlier_chores {
            self.unsettled.insert(node);
        } else if post.fit == Fit::Absent && post.daemons.is_empty() {
            self.posts.remove(&node);
        }
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        self.timers.first().map(|(time, _)| *time)
    }

    pub fn count(&self, mark: Mark) -> usize {
        self.marked.get(&mark).map_or(0, BTreeSet::len)
    }

    /// In the order of their names.
    pub fn nodes(&self, mark: Mark) -> impl Iterator<Item = &Str> + use<'_> {
        self.marked.get(&mark).into_iter().flatten()
    }

    pub fn post(&self, node: &Str) -> Option<&Post> {
        self.posts.get(node)
    }

    pub fn living_on(&self, node: &Str) -> impl Iterator<Item = Object> + use<'_> {
        self.post(node).into_iter().flat_map(Post::living).map(|daemon| daemon.0.clone())
    }
}
