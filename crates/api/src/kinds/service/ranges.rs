//! The numbers that Services draw their addresses and node ports from.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::str::FromStr;

use towtank_model::addresses::{bit_count, network_of};

use crate::kinds::check::parse_network;

/// Kubernetes hands out no address from a larger network.
const MOST_HOST_BITS: u32 = 64;

pub(super) fn family_of(address: IpAddr) -> &'static str {
    if address.is_ipv4() { "IPv4" } else { "IPv6" }
}

pub(super) fn number_of(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(four) => four.to_bits().into(),
        IpAddr::V6(six) => six.to_bits(),
    }
}

pub(super) fn address_of(family: &str, number: u128) -> IpAddr {
    if family == "IPv4" { Ipv4Addr::from_bits(number as u32).into() } else { Ipv6Addr::from_bits(number).into() }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Network {
    pub address: IpAddr,
    host_bits: u32,
}

impl Network {
    pub fn parse(text: &str) -> Result<Network, String> {
        let (address, length) = parse_network(text)
            .ok_or_else(|| format!("{text:?} is not a range such as 10.96.0.0/16 or fd00:10:96::/112"))?;
        match bit_count(address) - length {
            host_bits @ ..=MOST_HOST_BITS => Ok(Network { address: network_of(address, length), host_bits }),
            _ => Err(format!("{text} is too large: an IPv6 range's prefix must be /64 or longer")),
        }
    }

    pub fn family(self) -> &'static str {
        family_of(self.address)
    }

    pub fn size(self) -> u128 {
        1 << self.host_bits
    }

    /// Without the network's own address and, in IPv4, its broadcast address.
    pub fn hosts(self) -> Option<RangeInclusive<u128>> {
        let count = self.size().checked_sub(if self.address.is_ipv4() { 2 } else { 1 }).filter(|count| *count > 0)?;
        Some(number_of(self.address) + 1..=number_of(self.address) + count)
    }
}

impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.address, bit_count(self.address) - self.host_bits)
    }
}

/// The ranges of the Services' addresses and node ports.
#[derive(Clone, Debug)]
pub struct ServiceRanges {
    /// One, or one of each family. The first is the cluster's primary family.
    pub(super) networks: Vec<Network>,
    pub(super) node_ports: NodePortRange,
}

impl ServiceRanges {
    pub fn with_node_ports(self, node_ports: NodePortRange) -> ServiceRanges {
        ServiceRanges { node_ports, ..self }
    }

    /// The address of the `kubernetes` Service.
    pub fn first_address(&self) -> IpAddr {
        address_of(self.primary_family(), number_of(self.networks[0].address) + 1)
    }

    pub(crate) fn cidrs(&self) -> Vec<String> {
        self.networks.iter().map(Network::to_string).collect()
    }

    pub(super) fn primary_family(&self) -> &'static str {
        self.networks[0].family()
    }

    pub(super) fn has_family(&self, family: &str) -> bool {
        self.networks.iter().any(|network| network.family() == family)
    }

    pub(super) fn is_dual_stack(&self) -> bool {
        self.networks.len() == 2
    }
}

impl Default for ServiceRanges {
    fn default() -> ServiceRanges {
        let network = Network { address: Ipv4Addr::new(10, 96, 0, 0).into(), host_bits: 16 };
        ServiceRanges { networks: vec![network], node_ports: NodePortRange::default() }
    }
}

impl FromStr for ServiceRanges {
    type Err = String;

    /// Reads `--service-cluster-ip-range`.
    fn from_str(text: &str) -> Result<Self, String> {
        let networks: Vec<Network> =
            text.split(',').map(|part| Network::parse(part.trim())).collect::<Result<_, _>>()?;
        if let Some(small) = networks.iter().find(|network| network.size() < 8) {
            return Err(format!("{small} is too small: the range must hold at least 8 addresses"));
        }
        if networks.len() > 2 || networks[1..].iter().any(|second| second.family() == networks[0].family()) {
            return Err("give one range, or one IPv4 and one IPv6 range".into());
        }
        Ok(ServiceRanges { networks, ..ServiceRanges::default() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodePortRange {
    pub(super) first: u16,
    pub(super) last: u16,
}

impl Default for NodePortRange {
    fn default() -> NodePortRange {
        NodePortRange { first: 30_000, last: 32_767 }
    }
}

impl fmt::Display for NodePortRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}

impl FromStr for NodePortRange {
    type Err = String;

    /// Reads `--service-node-port-range`: `FIRST-LAST`, `FIRST+MORE`, or one port.
    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (first, second) = text.split_once(['-', '+']).unwrap_or((text, text));
            let (first, second): (u16, u16) = (first.trim().parse().ok()?, second.trim().parse().ok()?);
            let last = if text.contains('+') { first.checked_add(second)? } else { second };
            (1..=last).contains(&first).then_some(NodePortRange { first, last })
        };
        read().ok_or_else(|| format!("{text:?} is not a range of ports from 1 to 65535, such as 30000-32767"))
    }
}
