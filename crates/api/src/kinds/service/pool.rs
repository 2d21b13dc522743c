//! Handing out numbers that only one Service may hold. The store's claims and the IPAddresses say which are taken.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use towtank_model::{Object, Resource, Seed, Str, Value};

use super::ranges::{Network, address_of, number_of};
use crate::kinds::Surroundings;

/// A dry run's node ports are made up, and follow this one.
const BEFORE_REHEARSED_PORTS: u32 = 32_768;

pub(super) fn address_claim(address: IpAddr) -> Str {
    format!("cluster-ip/{address}").into()
}

pub(super) fn port_claim(port: u32) -> Str {
    format!("node-port/{port}").into()
}

pub(super) fn port_number(port: &Value) -> Option<u32> {
    port.as_int()?.try_into().ok()
}

/// Every number of a range, from a random one on. The `reserved` ones at its start come last, which leaves them to
/// Services that ask for them.
fn in_order_of_use(range: RangeInclusive<u128>, reserved: u128, seed: Seed) -> impl Iterator<Item = u128> {
    let (first, last) = range.into_inner();
    let open = first + reserved;
    let start = open + u128::from(seed.below((last - open + 1) as u64));
    (start..=last).chain(open..start).chain(first..open)
}

fn reserved_share(size: u128, divisor: u128, most: u128) -> u128 {
    if size <= 16 { 0 } else { (size / divisor).clamp(16, most) }
}

/// The addresses of one family.
pub(super) struct Addresses<'a> {
    networks: Vec<Network>,
    surroundings: &'a Surroundings<'a>,
}

impl<'a> Addresses<'a> {
    /// The ServiceCIDRs' networks, the cluster's own first. The flag's remain even without their ServiceCIDR.
    pub fn of(family: &str, surroundings: &'a Surroundings) -> Addresses<'a> {
        let objects = surroundings.store.snapshot(&Resource::SERVICE_CIDRS);
        let mut open: Vec<&Object> = objects.list("").filter(|object| is_open(object)).collect();
        open.sort_by_key(|object| object.name() != "kubernetes");
        let listed = open.iter().flat_map(|object| object.tree()["spec"]["cidrs"].items());
        let networks = listed
            .filter_map(|cidr| Network::parse(cidr.text()).ok())
            .chain(surroundings.service_ranges.networks.iter().copied());
        Addresses { networks: networks.filter(|network| network.family() == family).collect(), surroundings }
    }

    /// A dry run looks only at the range.
    pub fn check(&self, address: IpAddr) -> Result<(), String> {
        let holds = |network: &Network| network.hosts().is_some_and(|hosts| hosts.contains(&number_of(address)));
        match (self.networks.iter().any(holds), self.surroundings.is_dry_run, self.networks.first()) {
            (false, true, Some(network)) => Err(format!(
                "the provided IP ({address}) is not in the valid range. The range of valid IPs is {network}"
            )),
            (false, ..) => Err("the provided network does not match the current range".into()),
            (true, false, _) if !self.is_free(address) => Err("provided IP is already allocated".into()),
            _ => Ok(()),
        }
    }

    /// A dry run gets the network's own address, which no Service can have.
    pub fn choose(&self) -> Option<IpAddr> {
        if self.surroundings.is_dry_run {
            return self.networks.first().map(|network| network.address);
        }
        self.networks.iter().find_map(|network| {
            let (hosts, family) = (network.hosts()?, network.family());
            let seed = self.surroundings.seed.with(&address_claim(address_of(family, *hosts.start()))).with_number(0);
            let numbers = in_order_of_use(hosts, reserved_share(network.size(), 16, 256), seed);
            numbers.map(|number| address_of(family, number)).find(|address| self.is_free(*address))
        })
    }

    fn is_free(&self, address: IpAddr) -> bool {
        let store = self.surroundings.store;
        !store.is_claimed(&address_claim(address))
            && store.get(&Resource::IP_ADDRESSES.key("", &address.to_string())).is_none()
    }
}

fn is_open(cidr: &Object) -> bool {
    let is_unready = |condition: &Value| condition["type"] == "Ready" && condition["status"] != "True";
    !cidr.meta().is_deleting() && !cidr.tree()["status"]["conditions"].items().iter().any(is_unready)
}

pub(super) struct NodePorts<'a> {
    surroundings: &'a Surroundings<'a>,
    /// By this request.
    taken: FxHashSet<u32>,
    highest: Option<u32>,
}

impl<'a> NodePorts<'a> {
    pub fn new(surroundings: &'a Surroundings) -> NodePorts<'a> {
        NodePorts { surroundings, taken: FxHashSet::default(), highest: None }
    }

    /// A dry run does not look at the range.
    pub fn take(&mut self, port: Option<u32>) -> Result<(), String> {
        let range = self.surroundings.service_ranges.node_ports;
        let is_allowed =
            |port: &u32| self.surroundings.is_dry_run || (range.first.into()..=range.last.into()).contains(port);
        let port = port
            .filter(is_allowed)
            .ok_or_else(|| format!("provided port is not in the valid range. The range of valid ports is {range}"))?;
        self.take_if_free(port).then_some(()).ok_or_else(|| "provided port is already allocated".into())
    }

    pub fn take_any(&mut self) -> Option<u32> {
        if self.surroundings.is_dry_run {
            self.highest = Some(self.highest.unwrap_or(BEFORE_REHEARSED_PORTS) + 1);
            self.taken.extend(self.highest);
            return self.highest;
        }
        let range = self.surroundings.service_ranges.node_ports;
        let seed = self.surroundings.seed.with(&port_claim(range.first.into())).with_number(self.taken.len() as u64);
        let (first, last) = (u128::from(range.first), u128::from(range.last));
        let ports = in_order_of_use(first..=last, reserved_share(last - first + 1, 32, 128), seed);
        ports.map(|port| port as u32).find(|port| self.take_if_free(*port))
    }

    fn take_if_free(&mut self, port: u32) -> bool {
        self.highest = self.highest.max(Some(port));
        !self.surroundings.store.is_claimed(&port_claim(port)) && self.taken.insert(port)
    }
}
