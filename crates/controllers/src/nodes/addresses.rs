//! Hands out IP addresses that no other object has.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use rustc_hash::FxHashMap;
use towtank_model::{Key, Value};
use towtank_store::Change;

/// The usable addresses of a CIDR: all but the network's, the gateway's and the last.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Range {
    first: u128,
    size: u128,
    is_ipv4: bool,
}

impl Range {
    pub const fn ipv4(network: Ipv4Addr, prefix: u32) -> Range {
        Range::new(network.to_bits() as u128, 32 - prefix, true)
    }

    const fn new(address: u128, host_bits: u32, is_ipv4: bool) -> Range {
        let hosts = u128::MAX.unbounded_shr(128 - host_bits);
        Range { first: (address & !hosts).wrapping_add(2), size: hosts.saturating_sub(2), is_ipv4 }
    }

    pub fn parse(cidr: &str) -> Option<Range> {
        let (address, prefix) = cidr.split_once('/')?;
        let prefix = prefix.parse().ok()?;
        Some(match address.parse().ok()? {
            IpAddr::V4(address) => Range::new(address.to_bits().into(), 32_u32.checked_sub(prefix)?, true),
            IpAddr::V6(address) => Range::new(address.to_bits(), 128_u32.checked_sub(prefix)?, false),
        })
    }

    /// Wraps around. The range must not be empty.
    pub fn address(self, place: u128) -> IpAddr {
        let bits = self.first + place % self.size;
        if self.is_ipv4 { Ipv4Addr::from_bits(bits as u32).into() } else { Ipv6Addr::from_bits(bits).into() }
    }
}

/// The addresses that one resource's objects have in their status, or are about to.
pub struct Addresses {
    /// The list in `status`, and the field of its items.
    path: [&'static str; 2],
    /// Several holders are possible in what is imported, and on the host's network.
    holders: FxHashMap<IpAddr, usize>,
    /// What an object was given and may not show yet. Each counts as one more holder.
    reserved: FxHashMap<Key, Vec<IpAddr>>,
    /// Where each range's search goes on, so that a freed address is not reused at once.
    next: FxHashMap<Range, u128>,
}

impl Addresses {
    pub fn at(list: &'static str, field: &'static str) -> Addresses {
        let (holders, reserved, next) = Default::default();
        Addresses { path: [list, field], holders, reserved, next }
    }

    pub fn notice(&mut self, change: &Change) {
        let [list, field] = self.path;
        let [before, after] = [change.before(), change.after()].map(|object| Some(&object?.tree()["status"][list]));
        if before != after {
            let addresses = |list: Option<&Value>| -> Vec<IpAddr> {
                list.into_iter().flat_map(Value::items).filter_map(|item| item[field].text().parse().ok()).collect()
            };
            self.cancel(change.key());
            self.release(addresses(before));
            addresses(after).into_iter().for_each(|address| *self.holders.entry(address).or_default() += 1);
        }
    }

    /// An address from each range that has one free, or else one from `pool`. They stay the object's until its status
    /// shows some, so a write that lost a race asks again and gets the same.
    pub fn reserve(&mut self, key: &Key, ranges: impl Iterator<Item = Range>, pool: Range) -> &[IpAddr] {
        if !self.reserved.contains_key(key) {
            let mut addresses: Vec<IpAddr> = ranges.filter_map(|range| self.take(range)).collect();
            if addresses.is_empty() {
                addresses.extend(self.take(pool));
            }
            self.reserved.insert(key.clone(), addresses);
        }
        &self.reserved[key]
    }

    fn take(&mut self, range: Range) -> Option<IpAddr> {
        let next = self.next.entry(range).or_default();
        let mut places = (0..range.size).map(|offset| *next + offset);
        let place = places.find(|place| !self.holders.contains_key(&range.address(*place)))?;
        *next = place + 1;
        self.holders.insert(range.address(place), 1);
        Some(range.address(place))
    }

    fn cancel(&mut self, key: &Key) {
        let reserved = self.reserved.remove(key).unwrap_or_default();
        self.release(reserved);
    }

    fn release(&mut self, addresses: Vec<IpAddr>) {
        for address in addresses {
            if let Some(holders @ 2..) = self.holders.remove(&address) {
                self.holders.insert(address, holders - 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use towtank_model::{Object, Resource, value};

    use super::*;

    #[test]
    fn a_full_range_spills_into_the_pool_until_an_address_is_freed() {
        let mut addresses = Addresses::at("podIPs", "ip");
        let reserve = |addresses: &mut Addresses, name, cidr| {
            let pool = Range::ipv4(Ipv4Addr::new(100, 64, 0, 0), 10);
            addresses.reserve(&Resource::PODS.key("", name), Range::parse(cidr).into_iter(), pool)[0].to_string()
        };
        let held = Object::new(Resource::PODS.key("", "held"), 1, value!({"status": {"podIPs": [{"ip": "10.0.0.2"}]}}));
        addresses.notice(&Change::Added(held.clone()));
        for (name, cidr, expected) in [
            ("a", "10.0.0.0/30", "100.64.0.2"),
            ("a", "10.0.0.0/30", "100.64.0.2"),
            ("b", "10.0.0.1/29", "10.0.0.3"),
            ("c", "10.0.0.0/32", "100.64.0.3"),
            ("d", "10.0.0.0/33", "100.64.0.4"),
            ("e", "fd00::/64", "fd00::2"),
            ("f", "::/0", "::2"),
        ] {
            assert_eq!(reserve(&mut addresses, name, cidr), expected, "{cidr}");
        }
        addresses.notice(&Change::Deleted { before: held.clone(), last: held });
        assert_eq!(reserve(&mut addresses, "g", "10.0.0.0/30"), "10.0.0.2");
    }
}
