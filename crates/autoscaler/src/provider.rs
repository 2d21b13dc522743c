//! The simulated cloud: the machines of one group, and what goes wrong with them.

use std::collections::{BTreeMap, BTreeSet};

use towtank_model::{Duration, Resource, Seed, Str, Timestamp, time};
use towtank_store::Mirror;

use crate::{Fault, FaultRates, NodeGroup};

/// A machine that has been asked for, and is not yet a Node.
pub struct Machine {
    pub name: Str,
    pub zone: Option<Str>,
    pub state: MachineState,
    /// The first scan that saw it.
    pub seen_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MachineState {
    Booting {
        ready_at: Timestamp,
    },
    /// Its Node is being written, and stays unwritten if the API refuses it.
    Registering,
    /// It runs, and will never register.
    Lost,
    OutOfStock,
}

pub struct Refused;

pub struct Pool {
    /// In the order of their requests, which is also the order in which they finish booting.
    pub machines: Vec<Machine>,
    /// The group's Nodes, and their zones.
    pub nodes: BTreeMap<Str, Option<Str>>,
    pub faults: BTreeSet<Fault>,
    reclaims: BTreeSet<(Timestamp, Str)>,
    /// Names are not used twice, so a journal tells Nodes apart.
    last_number: usize,
    rates: FaultRates,
    seed: Seed,
}

/// A number in `0.0..1.0`.
fn fraction(seed: Seed) -> f64 {
    seed.below(1 << 53) as f64 / (1u64 << 53) as f64
}

impl Pool {
    pub fn new(group: &NodeGroup, seed: Seed) -> Pool {
        let (machines, nodes, faults, reclaims) = Default::default();
        let seed = seed.with("provider").with(&group.name);
        Pool { machines, nodes, faults, reclaims, last_number: 0, rates: group.rates, seed }
    }

    pub fn target(&self) -> usize {
        self.nodes.len() + self.machines.len()
    }

    pub fn billed(&self) -> usize {
        self.nodes.len() + self.machines.iter().filter(|machine| machine.state != MachineState::OutOfStock).count()
    }

    fn suffers(&self, fault: Fault, object: &str, moment: Option<Timestamp>) -> bool {
        let (purpose, chance) = match fault {
            Fault::Refuse => ("refuse", self.rates.refuse),
            Fault::OutOfStock => ("stock", self.rates.out_of_stock),
            Fault::NeverDeliver => ("deliver", self.rates.never_deliver),
            Fault::FailDeletion => ("delete", self.rates.fail_deletion),
        };
        let moment = moment.unwrap_or_default().as_nanosecond() as u64;
        self.faults.contains(&fault) || fraction(self.seed.with(purpose).with(object).with_number(moment)) < chance
    }

    /// Whether a call to delete this Node, and any that are batched with it, fails.
    pub fn fails_to_delete(&self, node: &str, now: Timestamp) -> bool {
        self.suffers(Fault::FailDeletion, node, Some(now))
    }

    /// Returns the new machines.
    pub fn grow(
        &mut self,
        group: &NodeGroup,
        count: usize,
        cluster: &Mirror,
        now: Timestamp,
    ) -> Result<&[Machine], Refused> {
        if self.suffers(Fault::Refuse, "", Some(now)) {
            return Err(Refused);
        }
        let mut crowds = BTreeMap::<Str, usize>::new();
        for zone in self.nodes.values().chain(self.machines.iter().map(|machine| &machine.zone)).flatten() {
            *crowds.entry(zone.clone()).or_default() += 1;
        }
        for _ in 0..count {
            let zone = group.next_zone(|zone| crowds.get(zone).copied().unwrap_or(0)).cloned();
            *crowds.entry(zone.clone().unwrap_or_default()).or_default() += 1;
            let name = self.unused_name(group, cluster);
            let state = if self.suffers(Fault::OutOfStock, &name, None) {
                MachineState::OutOfStock
            } else if self.suffers(Fault::NeverDeliver, &name, None) {
                MachineState::Lost
            } else {
                MachineState::Booting { ready_at: time::after(now, group.boot_time) }
            };
            self.machines.push(Machine { name, zone, state, seen_at: None });
        }
        Ok(&self.machines[self.machines.len() - count..])
    }

    fn unused_name(&mut self, group: &NodeGroup, cluster: &Mirror) -> Str {
        loop {
            self.last_number += 1;
            let name = group.node_name(self.last_number);
            if cluster.get(&Resource::NODES.key("", &name)).is_none() {
                return name;
            }
        }
    }

    /// Takes in a Node of the group, and says whether it is one that was asked for.
    pub fn admit(&mut self, group: &NodeGroup, name: &Str, zone: Option<Str>, now: Timestamp) -> bool {
        self.nodes.insert(name.clone(), zone);
        let number = name.rsplit_once('-').and_then(|(_, number)| number.parse::<u16>().ok());
        let number = number.map(usize::from).filter(|number| group.node_name(*number) == *name);
        self.last_number = self.last_number.max(number.unwrap_or(0));
        if self.rates.reclaims_per_node_hour > 0.0 {
            let luck = fraction(self.seed.with("reclaim").with(name));
            let seconds = -libm::log(1.0 - luck) * 3600.0 / self.rates.reclaims_per_node_hour;
            self.reclaims.insert((time::after(now, Duration::from_secs((seconds.ceil() as i64).max(1))), name.clone()));
        }
        let place = self.machines.iter().position(|machine| machine.name == *name);
        place.map(|place| self.machines.remove(place)).is_some()
    }

    pub fn release(&mut self, name: &Str) {
        self.nodes.remove(name);
        self.reclaims.retain(|(_, doomed)| doomed != name);
    }

    /// Dooms this many Nodes, chosen by the seed.
    pub fn order_reclaim(&mut self, count: usize, now: Timestamp) {
        let mut names: Vec<&Str> = self.nodes.keys().collect();
        names.sort_by_cached_key(|name| self.seed.with("order").with(name).0);
        self.reclaims.extend(names.into_iter().take(count).map(|name| (now, name.clone())));
    }

    pub fn take_reclaimed(&mut self, now: Timestamp) -> Option<Str> {
        let (_, name) = self.reclaims.first().filter(|(time, _)| *time <= now)?.clone();
        self.release(&name);
        Some(name)
    }

    /// The machines that have finished booting.
    pub fn take_booted(&mut self, now: Timestamp) -> impl Iterator<Item = &Machine> {
        self.machines.iter_mut().filter_map(move |machine| {
            matches!(machine.state, MachineState::Booting { ready_at } if ready_at <= now).then(|| {
                machine.state = MachineState::Registering;
                &*machine
            })
        })
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        let booted = self.machines.iter().find_map(|machine| match machine.state {
            MachineState::Booting { ready_at } => Some(ready_at),
            _ => None,
        });
        booted.into_iter().chain(self.reclaims.first().map(|(time, _)| *time)).min()
    }
}
