//! The numbers that Services draw their addresses and node ports from.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
use std::str::FromStr;

pub(super) const NODE_PORTS: RangeInclusive<u32> = 30_000..=32_767;

/// The range of the Services' addresses.
#[derive(Clone, Debug)]
pub struct ServiceRanges {
    /// Without the network's own address and its broadcast address.
    pub(super) addresses: RangeInclusive<u32>,
}

impl ServiceRanges {
    fn new(network: Ipv4Addr, prefix_length: u32) -> ServiceRanges {
        let host_bits = u32::MAX >> prefix_length;
        let first = network.to_bits() & !host_bits;
        ServiceRanges { addresses: first + 1..=first + host_bits - 1 }
    }

    /// The address of the `kubernetes` Service.
    pub fn first_address(&self) -> Ipv4Addr {
        Ipv4Addr::from_bits(*self.addresses.start())
    }
}

impl Default for ServiceRanges {
    fn default() -> ServiceRanges {
        ServiceRanges::new(Ipv4Addr::new(10, 96, 0, 0), 16)
    }
}

impl FromStr for ServiceRanges {
    type Err = String;

    /// Reads `--service-cluster-ip-range`.
    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains([',', ':']) {
            let feature = if text.contains(',') { "dual-stack" } else { "IPv6" };
            return Err(format!("{feature} Services are not supported: give one IPv4 range, such as 10.96.0.0/16"));
        }
        let parts = text.split_once('/').and_then(|(network, length)| network.parse().ok().zip(length.parse().ok()));
        match parts {
            Some((network, length @ 0..=29)) => Ok(ServiceRanges::new(network, length)),
            Some((_, 30..=32)) => Err(format!("{text} is too small: the range must hold at least 8 addresses")),
            _ => Err(format!("{text:?} is not an IPv4 range such as 10.96.0.0/16")),
        }
    }
}
