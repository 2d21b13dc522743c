//! The `subsets` of an Endpoints object.

use std::collections::BTreeMap;

use towtank_model::{Str, Value};

use super::service::port_rank;
use crate::edit::set_or_omit;

/// One address, with every port that it serves.
#[derive(Clone)]
pub struct Member {
    pub address: Value,
    pub ports: Vec<Value>,
    pub is_ready: bool,
}

/// Addresses are listed by IP as text, and then by the UID of what has it.
pub type Rank = (Str, Str);

pub fn rank(address: &Value) -> Rank {
    (address["ip"].to_str(), address["targetRef"]["uid"].to_str())
}

#[derive(PartialEq)]
pub struct Subset {
    pub ports: Vec<Value>,
    pub ready: Vec<Value>,
    pub unready: Vec<Value>,
}

/// Ports that have the same addresses share a subset. `members` are in order of rank.
pub fn group<'a>(members: impl Iterator<Item = &'a Member>) -> Vec<Subset> {
    let mut by_port = BTreeMap::new();
    for member in members {
        for port in member.ports.iter().map(Some).chain(member.ports.is_empty().then_some(None)) {
            let empty =
                || Subset { ports: port.cloned().into_iter().collect(), ready: Vec::new(), unready: Vec::new() };
            let subset = by_port.entry(port.map(port_rank)).or_insert_with(empty);
            if member.is_ready { &mut subset.ready } else { &mut subset.unready }.push(member.address.clone());
        }
    }
    let mut subsets: Vec<Subset> = Vec::new();
    for subset in by_port.into_values() {
        match subsets.iter_mut().find(|other| other.ready == subset.ready && other.unready == subset.unready) {
            Some(other) => other.ports.extend(subset.ports),
            None => subsets.push(subset),
        }
    }
    subsets
}

/// Regroups stored subsets, however they are arranged. An address that is listed as both is not ready.
pub fn regroup(endpoints: &Value) -> Vec<Subset> {
    let mut members = BTreeMap::new();
    for subset in endpoints["subsets"].items() {
        let ports = subset["ports"].items();
        for (field, is_ready) in [("addresses", true), ("notReadyAddresses", false)] {
            for address in subset[field].items() {
                for port in ports.iter().map(Some).chain(ports.is_empty().then_some(None)) {
                    let member = || Member { address: address.clone(), ports: Vec::from_iter(port.cloned()), is_ready };
                    members.entry((rank(address), port.map(port_rank))).or_insert_with(member).is_ready &= is_ready;
                }
            }
        }
    }
    group(members.values())
}

/// Cuts the subsets in proportion down to `most` addresses, the unready ones first. Says whether it had to.
pub fn truncate(subsets: &mut Vec<Subset>, most: usize) -> bool {
    let ready: usize = subsets.iter().map(|subset| subset.ready.len()).sum();
    let unready: usize = subsets.iter().map(|subset| subset.unready.len()).sum();
    if ready + unready <= most {
        return false;
    }
    let (total, room) = if ready > most { (ready, most) } else { (unready, most - ready) };
    let mut left = room;
    for subset in subsets.iter_mut() {
        if ready > most {
            subset.unready.clear();
        }
        let addresses = if ready > most { &mut subset.ready } else { &mut subset.unready };
        addresses.truncate((addresses.len() * room).div_ceil(total).min(left));
        left -= addresses.len();
    }
    subsets.retain(|subset| subset.ready.len() + subset.unready.len() > 0);
    true
}

impl From<Subset> for Value {
    fn from(subset: Subset) -> Value {
        let mut value = Value::Null;
        set_or_omit(&mut value, "addresses", subset.ready);
        set_or_omit(&mut value, "notReadyAddresses", subset.unready);
        set_or_omit(&mut value, "ports", subset.ports);
        value
    }
}
