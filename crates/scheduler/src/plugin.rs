//! What a plugin is. A plugin holds one rule, does its work for a Pod once, and allocates nothing for each node.

use std::collections::BTreeSet;

use towtank_model::Str;
use towtank_store::{Change, Mirror};

use crate::explain::Obstacle;
use crate::{Census, NodeInfo, PodInfo};

/// The top of a normalised score.
pub const MAX_SCORE: i64 = 100;

/// What a plugin may consult besides the Pod.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Every node, with assumed Pods. For a what-if question, the nodes as they would be.
    pub nodes: &'a [NodeInfo],
    pub cluster: &'a Mirror,
    /// Must be of these very `nodes`: see [`Census::of`].
    pub census: &'a Census,
}

/// Decides where a Pod may run.
pub trait Filter: Send + Sync {
    fn name(&self) -> &'static str;

    /// Returns the plugin's own state for this Pod, or `None` to pass every node unseen.
    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>>;

    /// Whether a Pod that this plugin refused deserves another attempt. A wrong `false` leaves it pending for good.
    fn could_help(&self, pod: &PodInfo, event: Event) -> bool;

    /// `false` if the event could help no Pod at all, which saves asking for each that is pending.
    fn heeds(&self, _event: Event) -> bool {
        true
    }

    /// Whether a verdict depends only on the node, with its Pods, and on what [`PodInfo::asks_as`] compares. Then it is
    /// kept for the next such Pod.
    fn is_local(&self) -> bool {
        false
    }
}

/// A filter, prepared for one Pod.
pub trait Check {
    fn check(&self, node: &NodeInfo) -> Verdict;

    /// Judges a copy of one of the context's nodes, from which `removed` were taken and on which `added` were put.
    /// A plugin that has counted Pods across nodes corrects its counts here.
    fn check_amid(&self, node: &NodeInfo, _removed: &[&PodInfo], _added: &[&PodInfo]) -> Verdict {
        self.check(node)
    }

    /// [`Check::reasons`] for a refusal by [`Check::check_amid`].
    fn reasons_amid(&self, node: &NodeInfo, _removed: &[&PodInfo], _added: &[&PodInfo]) -> Vec<String> {
        self.reasons(node)
    }

    /// Why a refused node was refused, in the words of the `PodScheduled` condition.
    fn reasons(&self, node: &NodeInfo) -> Vec<String>;

    /// What these refused nodes lack, for people.
    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        Obstacle::group(nodes, ["is", "are"], |node| format!("refused: {}", self.reasons(node).join(", ")))
    }

    /// Which nodes are worth a look. `check` must refuse the others too.
    fn scope(&self) -> Scope<'_> {
        Scope::Everywhere
    }
}

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Everywhere,
    Only(&'a BTreeSet<Str>),
    /// No node could ever do, for this reason.
    Nowhere(&'a str),
}

/// The number tells a plugin's causes apart: nodes refused with the same one must have the same [`Check::reasons`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    Fits,
    Unfit(u64),
    UnfitUnlessPreempting(u64),
}

impl Verdict {
    /// For a rule with one cause, which no eviction cures.
    pub fn fits_if(fits: bool) -> Verdict {
        if fits { Verdict::Fits } else { Verdict::Unfit(0) }
    }
}

/// A change that might let a pending Pod in.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A Node came, or its labels, spec or allocatable changed.
    Node { before: Option<&'a NodeInfo>, after: &'a NodeInfo },
    /// A Pod left this node, ended or shrank.
    RoomFreed(&'a NodeInfo),
    /// A Node went, and its Pods no longer count.
    NodeRemoved(&'a NodeInfo),
    /// A Pod came to this node or left it, or its labels changed, or its deletion began.
    Pod { node: &'a NodeInfo, before: Option<&'a PodInfo>, after: Option<&'a PodInfo> },
    /// An object that is neither a Pod nor a Node changed.
    Other(&'a Change),
}

impl Event<'_> {
    /// Whether it matters to a rule that looks at one node and its room, and at nothing else.
    pub fn is_local(self) -> bool {
        matches!(self, Event::Node { .. } | Event::RoomFreed(_))
    }

    /// Whether a Node now passes a test that it did not pass before.
    pub fn makes_node(self, passes: impl Fn(&NodeInfo) -> bool) -> bool {
        matches!(self, Event::Node { before, after } if passes(after) && !before.is_some_and(&passes))
    }
}

/// Ranks the nodes that fit.
pub trait Scorer: Send + Sync {
    fn name(&self) -> &'static str;

    /// A score for each of `feasible`, or `None` to have no say about this Pod.
    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], context: Context) -> Option<Scores>;

    /// As [`Filter::is_local`], for scores that need no normalising.
    fn is_local(&self) -> bool {
        false
    }
}

pub struct Scores {
    pub raw: Vec<i64>,
    /// From 0 to [`MAX_SCORE`]; `None` if the raw scores are that already.
    pub normalized: Option<Vec<i64>>,
}

impl Scores {
    pub fn as_they_are(raw: Vec<i64>) -> Scores {
        Scores { raw, normalized: None }
    }

    /// The highest raw score becomes [`MAX_SCORE`], and the others follow in proportion.
    pub fn more_is_better(raw: Vec<i64>) -> Scores {
        Scores::scaled(raw, |share| share)
    }

    /// The highest raw score becomes 0, and a raw 0 becomes [`MAX_SCORE`].
    pub fn less_is_better(raw: Vec<i64>) -> Scores {
        Scores::scaled(raw, |share| MAX_SCORE - share)
    }

    fn scaled(raw: Vec<i64>, orient: impl Fn(i64) -> i64) -> Scores {
        let highest = raw.iter().copied().max().unwrap_or(0);
        Scores { normalized: Some(raw.iter().map(|score| orient(percent(*score, highest))).collect()), raw }
    }
}

/// `part × 100 / whole`, truncated, and 0 unless both are positive.
pub fn percent(part: i64, whole: i64) -> i64 {
    if part <= 0 || whole <= 0 {
        return 0;
    }
    let wide = || (i128::from(part) * i128::from(MAX_SCORE) / i128::from(whole)) as i64;
    part.checked_mul(MAX_SCORE).map_or_else(wide, |scaled| scaled / whole)
}
