//! The rolling update: which old Pods go next, or get a new one beside them.

use towtank_model::Str;

use super::fleet::Fleet;
use super::post::{Chores, Mark};
use super::view::DaemonSet;

const fn old(is_available: bool, is_wanted: bool) -> Mark {
    Mark::Old { is_available, is_wanted }
}

/// How many Nodes may be in the middle of their update, and how many are.
pub struct Budget {
    pub field: &'static str,
    pub allowed: usize,
    pub used: usize,
}

impl Budget {
    pub fn of(set: DaemonSet, fleet: &Fleet) -> Budget {
        let (field, marks) = match set.allows_surge() {
            true => ("maxSurge", &[Mark::Doubled][..]),
            false => ("maxUnavailable", &[Mark::Doubled, Mark::Starting, old(false, true), old(false, false)][..]),
        };
        let allowed = set.allowance(field, fleet.count(Mark::Desired));
        Budget { field, allowed, used: marks.iter().map(|mark| fleet.count(*mark)).sum() }
    }
}

pub fn advance(set: DaemonSet, fleet: &Fleet, chores: &mut Chores) {
    let budget = Budget::of(set, fleet);
    let room = budget.allowed.saturating_sub(budget.used);
    let nodes = |is_available, is_wanted| fleet.nodes(old(is_available, is_wanted));
    let emptied: Vec<&Str> = if set.allows_surge() {
        chores.create_on.extend(nodes(false, true).chain(nodes(true, true).take(room)).cloned());
        // A Node that gets no new Pod gives up its old one only when enough others serve.
        let spare = fleet.count(Mark::Serving).saturating_sub(fleet.count(Mark::Desired));
        nodes(false, false).chain(nodes(true, false).take(spare)).collect()
    } else {
        let available = nodes(true, true).chain(nodes(true, false));
        nodes(false, true).chain(nodes(false, false)).chain(available.take(room)).collect()
    };
    chores.delete.extend(emptied.into_iter().flat_map(|node| fleet.living_on(node)));
}
