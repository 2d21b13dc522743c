//! The health of each zone, which sets how fast its Nodes get their `NoExecute` taints.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use towtank_model::views::{BETA_REGION_LABEL, Condition, Node, REGION_LABEL};
use towtank_model::{Duration, Key, Object, Resource, Timestamp, time};
use towtank_store::Change;

use super::failure::{is_left_as_exported, readiness, zone_of};
use super::taints::{eviction_key, is_evicting};

/// The defaults of `--node-eviction-rate` and `--secondary-node-eviction-rate`, as the time between two Nodes.
const USUAL_INTERVAL: Duration = Duration::from_secs(10);
const SLOW_INTERVAL: Duration = Duration::from_secs(100);
/// `--large-cluster-size-threshold`
pub const LARGEST_SMALL_ZONE: usize = 50;
/// `--unhealthy-zone-threshold`
const UNHEALTHY_PERCENT: usize = 55;

/// No Node has a namespace, so the keys of zones are told apart by this one.
const ZONE_NAMESPACE: &str = "zone";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum ZoneState {
    Normal,
    PartialDisruption,
    FullDisruption,
}

#[derive(Default)]
pub struct Zone {
    pub ready: usize,
    pub unready: usize,
    /// The Nodes that are due a `NoExecute` taint, in the order in which they ceased to be Ready.
    waiting: BTreeSet<(Timestamp, Key)>,
    pace: Pace,
}

#[derive(Clone, Copy, Default)]
enum Pace {
    #[default]
    Rested,
    TaintedAt(Timestamp),
    Halted,
}

pub enum Turn {
    Nobody,
    At(Timestamp),
    Of(Key),
}

impl Zone {
    pub fn state(&self) -> ZoneState {
        match (self.ready, self.unready) {
            (0, 1..) => ZoneState::FullDisruption,
            (ready, unready @ 3..) if unready * 100 >= (ready + unready) * UNHEALTHY_PERCENT => {
                ZoneState::PartialDisruption
            }
            _ => ZoneState::Normal,
        }
    }

    /// `None` while no Node is tainted.
    pub fn interval(&self) -> Option<Duration> {
        match self.state() {
            ZoneState::PartialDisruption => (self.ready + self.unready > LARGEST_SMALL_ZONE).then_some(SLOW_INTERVAL),
            ZoneState::Normal | ZoneState::FullDisruption => Some(USUAL_INTERVAL),
        }
    }
}

/// What one Node means to its zone.
#[derive(PartialEq)]
struct Standing {
    zone: Key,
    /// `None` if it does not count.
    is_ready: Option<bool>,
    waiting: Option<(Timestamp, Key)>,
}

impl Standing {
    fn of(object: &Object) -> Standing {
        let node: Node = object.view();
        let counts = !node.meta().labels().contains("node.kubernetes.io/exclude-disruption");
        let waits = eviction_key(node).is_some() && !is_evicting(node) && !is_left_as_exported(node);
        let since = || Condition::of(node.0, "Ready").and_then(Condition::changed_at).unwrap_or_default();
        Standing {
            zone: zone_key(node),
            is_ready: readiness(node).filter(|_| counts).map(|status| status == "True"),
            waiting: waits.then(|| (since(), object.key().clone())),
        }
    }
}

pub fn zone_key(node: Node) -> Key {
    let labels = node.meta().labels();
    let region = [REGION_LABEL, BETA_REGION_LABEL];
    let region = region.iter().find_map(|label| labels.text(label)).unwrap_or_default();
    Resource::NODES.key(ZONE_NAMESPACE, &format!("{region}:{}", zone_of(node).unwrap_or_default()))
}

pub fn is_zone(key: &Key) -> bool {
    key.resource == Resource::NODES && key.namespace == ZONE_NAMESPACE
}

#[derive(Default)]
pub struct Zones {
    zones: BTreeMap<Key, Zone>,
    ready: usize,
    unready: usize,
}

impl Zones {
    /// Takes in a change of a Node, and adds the zones that it makes due.
    pub fn notice(&mut self, change: &Change, due: &mut Vec<Key>) {
        let [before, after] = [change.before(), change.after()].map(|node| node.map(Standing::of));
        if before == after {
            return;
        }
        for (standing, sign) in [(before, -1), (after, 1)] {
            let Some(Standing { zone: key, is_ready, waiting }) = standing else { continue };
            let zone = self.zones.entry(key.clone()).or_default();
            let counts = match is_ready {
                Some(true) => Some([&mut zone.ready, &mut self.ready]),
                Some(false) => Some([&mut zone.unready, &mut self.unready]),
                None => None,
            };
            counts.into_iter().flatten().for_each(|count| *count = count.saturating_add_signed(sign));
            match waiting {
                Some(place) if sign > 0 => zone.waiting.insert(place),
                Some(place) => zone.waiting.remove(&place),
                None => false,
            };
            due.push(key);
        }
    }

    /// Kubernetes then suspects its own connection, and evicts nothing.
    pub fn are_all_down(&self) -> bool {
        self.ready == 0 && self.unready > 0
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.zones.keys()
    }

    pub fn get(&self, key: &Key) -> Option<&Zone> {
        self.zones.get(key)
    }

    /// Which of a zone's Nodes is to be tainted now. The next one's turn is counted from now.
    pub fn take_turn(&mut self, key: &Key, now: Timestamp) -> Turn {
        let are_all_down = self.are_all_down();
        let Some(zone) = self.zones.get_mut(key) else { return Turn::Nobody };
        let Some(interval) = zone.interval().filter(|_| !are_all_down) else {
            zone.pace = Pace::Halted;
            return Turn::Nobody;
        };
        if let Pace::Halted = zone.pace {
            zone.pace = Pace::TaintedAt(now);
        }
        match (zone.waiting.first(), zone.pace) {
            (None, _) => Turn::Nobody,
            (_, Pace::TaintedAt(last)) if now < time::after(last, interval) => Turn::At(time::after(last, interval)),
            (Some((_, node)), _) => {
                zone.pace = Pace::TaintedAt(now);
                Turn::Of(node.clone())
            }
        }
    }

    /// Gives back a turn whose write was refused.
    pub fn refund(&mut self, key: &Key) {
        if let Some(zone) = self.zones.get_mut(key) {
            zone.pace = Pace::Rested;
        }
    }
}
