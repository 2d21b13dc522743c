//! Scale-down: which Nodes are unneeded, which of them go now, and how.

mod blockers;
mod cool_downs;
mod deletion;
mod drain;
mod planner;
mod selection;

use towtank_model::{Timestamp, time};

pub use self::blockers::Obstacle;
pub use self::cool_downs::CoolDowns;
pub use self::deletion::{Deletions, Ending, Outcome, Surroundings};
pub use self::planner::Moves;
use crate::clock::Grid;
use crate::picture::Utilisation;
use crate::{Cause, Flags};

/// What one scan tells the next about a Node.
#[derive(Clone, Default)]
pub enum Standing {
    #[default]
    Needed,
    /// It is risky if its Pods need more disruptions than their budgets have left.
    Unneeded { since: Timestamp, is_empty: bool, is_risky: bool },
    /// It is left alone until the recheck, whatever changes.
    Blocked { obstacle: Obstacle, recheck_at: Timestamp },
}

impl Standing {
    pub fn unneeded_since(&self) -> Option<Timestamp> {
        if let Standing::Unneeded { since, .. } = self { Some(*since) } else { None }
    }

    pub fn is_unneeded(&self) -> bool {
        self.unneeded_since().is_some()
    }
}

/// Why the last scan kept a Node.
#[derive(Clone)]
pub struct Verdict {
    pub cause: Cause,
    /// When the cause ends, if time alone ends it.
    pub until: Option<Timestamp>,
    /// `None` until a scan has seen the Node.
    pub utilisation: Option<Utilisation>,
}

impl Default for Verdict {
    fn default() -> Verdict {
        Verdict { cause: Cause::NotYetExamined, until: None, utilisation: None }
    }
}

impl Verdict {
    pub fn is_idle(&self) -> bool {
        self.utilisation.as_ref().is_some_and(Utilisation::is_idle)
    }
}

/// The first recheck of a blocked Node that is not before `now`. Earlier ones were skipped as bound to fail.
pub fn next_recheck(planned: Timestamp, now: Timestamp, grid: Grid, flags: &Flags) -> Timestamp {
    if planned >= now {
        return planned;
    }
    let period = grid.at_or_after(time::after(grid.start, flags.recheck_time)).duration_since(grid.start);
    Grid { start: planned, interval: period.max(grid.interval) }.at_or_after(now)
}
