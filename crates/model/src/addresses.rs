//! What validation and CEL both ask of an IP address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub fn bit_count(address: IpAddr) -> u32 {
    if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
}

/// The address with all but its first `length` bits cleared.
pub fn network_of(address: IpAddr, length: u32) -> IpAddr {
    match address {
        IpAddr::V4(four) => Ipv4Addr::from_bits(four.to_bits() & !u32::MAX.unbounded_shr(length)).into(),
        IpAddr::V6(six) => Ipv6Addr::from_bits(six.to_bits() & !u128::MAX.unbounded_shr(length)).into(),
    }
}

pub fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(four) => four.is_link_local(),
        IpAddr::V6(six) => six.is_unicast_link_local(),
    }
}

pub fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(four) => four.octets()[..3] == [224, 0, 0],
        IpAddr::V6(six) => six.segments()[0] & 0xff0f == 0xff02,
    }
}
