//! The pauses in scale-down after an addition, a deletion and a failure: for the whole cluster, or for each group.

use std::collections::BTreeMap;

use towtank_model::{Duration, Str, Timestamp, time};

use crate::clock::Clock;
use crate::outbox::Outbox;
use crate::{CoolDown, Flags, Happening};

const KINDS: [CoolDown; 3] = [CoolDown::Add, CoolDown::Delete, CoolDown::Failure];

pub struct CoolDowns {
    is_local: bool,
    /// In the order of [`KINDS`].
    delays: [Duration; 3],
    /// When each ends, by group. The whole cluster's are under the empty name.
    ends: BTreeMap<Str, [Timestamp; 3]>,
}

impl CoolDowns {
    pub fn new(flags: &Flags, start: Timestamp) -> CoolDowns {
        let delays = [flags.delay_after_add, flags.delay_after_delete, flags.delay_after_failure];
        // The real program starts as if all three had happened an hour ago.
        let first = (Str::default(), delays.map(|delay| time::after(start, delay - Duration::from_hours(1))));
        let is_local = flags.cools_down_locally;
        CoolDowns { is_local, delays, ends: (!is_local).then_some(first).into_iter().collect() }
    }

    /// The two modes start their pauses at different moments, so each has its own call.
    pub fn begin_globally(&mut self, after: CoolDown, now: Timestamp, outbox: &mut Outbox) {
        if !self.is_local {
            self.begin(&Str::default(), after, now, outbox);
        }
    }

    pub fn begin_locally(&mut self, group: &Str, after: CoolDown, now: Timestamp, outbox: &mut Outbox) {
        if self.is_local {
            self.begin(group, after, now, outbox);
        }
    }

    fn begin(&mut self, group: &Str, after: CoolDown, now: Timestamp, outbox: &mut Outbox) {
        let until = time::after(now, self.delays[after as usize]);
        let end = &mut self.ends.entry(group.clone()).or_insert([Timestamp::MIN; 3])[after as usize];
        if std::mem::replace(end, until) != until && until > now {
            outbox.note(group, Happening::CoolingDown { after, until }, now);
        }
    }

    /// While it holds, no deletion starts, but the unneeded timers run.
    pub fn global(&self, clock: &Clock) -> Option<(CoolDown, Timestamp)> {
        self.local("", clock)
    }

    /// While it holds, the group's Nodes are no candidates, and so lose their timers. The one that ends last is given.
    pub fn local(&self, group: &str, clock: &Clock) -> Option<(CoolDown, Timestamp)> {
        let last = KINDS.into_iter().zip(*self.ends.get(group)?).max_by_key(|(_, end)| *end);
        last.filter(|(_, end)| !clock.has_reached(*end))
    }
}
