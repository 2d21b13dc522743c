//! Handing out numbers that only one Service may hold. The store's claims say which are taken.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use towtank_model::{Str, Value};

use super::ranges::NODE_PORTS;
use crate::kinds::Surroundings;

pub(super) fn address_claim(address: u32) -> Str {
    format!("cluster-ip/{}", Ipv4Addr::from_bits(address)).into()
}

pub(super) fn port_claim(port: u32) -> Str {
    format!("node-port/{port}").into()
}

pub(super) fn address_number(address: &Value) -> Option<u32> {
    address.text().parse().ok().map(Ipv4Addr::to_bits)
}

pub(super) fn port_number(port: &Value) -> Option<u32> {
    port.as_int()?.try_into().ok()
}

pub(super) enum Refusal {
    OutOfRange,
    Taken,
}

pub(super) struct Pool<'a> {
    range: RangeInclusive<u32>,
    /// So many at the range's start are handed out last, which leaves them to Services that ask for them.
    reserved: u32,
    claim: fn(u32) -> Str,
    surroundings: &'a Surroundings<'a>,
    /// By this request.
    taken: FxHashSet<u32>,
}

impl<'a> Pool<'a> {
    pub fn of_addresses(surroundings: &'a Surroundings) -> Pool<'a> {
        let range = surroundings.service_ranges.addresses.clone();
        let size = range.end() - range.start();
        let reserved = if size < 16 { 0 } else { (size / 16 + 1).clamp(16, 256) };
        Pool { range, reserved, claim: address_claim, surroundings, taken: FxHashSet::default() }
    }

    pub fn of_node_ports(surroundings: &'a Surroundings) -> Pool<'a> {
        Pool { range: NODE_PORTS, reserved: 86, claim: port_claim, surroundings, taken: FxHashSet::default() }
    }

    pub fn take(&mut self, number: Option<u32>) -> Result<(), Refusal> {
        let number = number.filter(|number| self.range.contains(number)).ok_or(Refusal::OutOfRange)?;
        let is_free = !self.surroundings.store.is_claimed(&(self.claim)(number)) && self.taken.insert(number);
        if is_free { Ok(()) } else { Err(Refusal::Taken) }
    }

    pub fn take_any(&mut self) -> Option<u32> {
        let (first, last) = (*self.range.start(), *self.range.end());
        let open = first + self.reserved;
        let seed = self.surroundings.seed.with(&(self.claim)(first)).with_number(self.taken.len() as u64);
        let start = open + seed.below(u64::from(last - open) + 1) as u32;
        (start..=last).chain(open..start).chain(first..open).find(|number| self.take(Some(*number)).is_ok())
    }
}
