//! Adds up node-seconds as they go by.

use std::collections::{BTreeMap, BTreeSet};

use towtank_model::{Duration, Str, Timestamp};

use super::{Cause, GroupAccount, Kept};
use crate::scale_down::Obstacle;

#[derive(Clone)]
pub struct Bill {
    pub account: GroupAccount,
    billed: Duration,
    until: Timestamp,
}

impl Bill {
    pub fn new(group: &Str, start: Timestamp) -> Bill {
        let account = GroupAccount { name: group.clone(), ..GroupAccount::default() };
        Bill { account, billed: Duration::ZERO, until: start }
    }

    pub fn resize(&mut self, size: usize, now: Timestamp) {
        let (account, now) = (&mut self.account, now.max(self.until));
        let machines = i32::try_from(account.final_size).unwrap_or(i32::MAX);
        self.billed = self.billed.saturating_add(now.duration_since(self.until).saturating_mul(machines));
        self.until = now;
        (account.node_seconds, account.final_size) = (self.billed.as_secs_f64(), size);
        account.peak_size = account.peak_size.max(size);
    }

    pub fn up_to(&self, now: Timestamp) -> GroupAccount {
        let mut bill = self.clone();
        bill.resize(self.account.final_size, now);
        bill.account
    }
}

/// A stretch of time in which one cause has kept one Node idle.
#[derive(Clone)]
pub struct Spell {
    pub group: Str,
    pub cause: Cause,
    pub obstacle: Option<Obstacle>,
    pub subject: Option<Str>,
    pub since: Timestamp,
}

/// The idle time and the Nodes of each group, cause and subject.
#[derive(Clone, Default)]
pub struct Ledger {
    entries: BTreeMap<(Str, Cause, Option<Str>), Idleness>,
    /// How many names of Nodes they hold.
    pub size: usize,
}

#[derive(Clone, Default)]
struct Idleness {
    time: Duration,
    nodes: BTreeSet<Str>,
}

impl Ledger {
    pub fn close(&mut self, node: &Str, spell: Option<Spell>, now: Timestamp) {
        let Some(Spell { group, cause, subject, since, .. }) = spell.filter(|spell| spell.since < now) else { return };
        let idleness = self.entries.entry((group, cause, subject)).or_default();
        idleness.time = idleness.time.saturating_add(now.duration_since(since));
        self.size += usize::from(idleness.nodes.insert(node.clone()));
    }

    pub fn ranked(self) -> Vec<Kept> {
        let kept = self.entries.into_iter().map(|((group, cause, subject), Idleness { time, nodes })| Kept {
            group,
            cause,
            subject,
            idle_node_seconds: time.as_secs_f64(),
            nodes: nodes.len(),
        });
        let mut kept: Vec<Kept> = kept.collect();
        kept.sort_by(|one, other| other.idle_node_seconds.total_cmp(&one.idle_node_seconds));
        kept
    }
}
