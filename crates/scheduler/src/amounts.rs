//! Amounts of resources as the scheduler counts them: cpu in thousandths of a core, all else in whole units.

use std::collections::BTreeMap;

use towtank_model::resources::quantities;
use towtank_model::{Map, Quantity, Str, intern};

/// A resource's name, resolved once so that looking it up on each node compares no text for the common ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResourceName {
    Pods,
    Cpu,
    Memory,
    EphemeralStorage,
    Other(Str),
}

use ResourceName::{Cpu, EphemeralStorage, Memory, Other, Pods};

const COMMON: [ResourceName; 4] = [Pods, Cpu, Memory, EphemeralStorage];

impl ResourceName {
    pub fn new(name: &str) -> ResourceName {
        COMMON.into_iter().find(|common| common.as_str() == name).unwrap_or_else(|| Other(intern(name)))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Pods => "pods",
            Cpu => "cpu",
            Memory => "memory",
            EphemeralStorage => "ephemeral-storage",
            Other(name) => name,
        }
    }

    fn amount(&self, quantity: Quantity) -> i64 {
        if *self == Cpu { quantity.millis() } else { quantity.units() }.max(0)
    }
}

/// An amount of each resource, never negative. Sums stop at the end of 64 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amounts {
    pub pods: i64,
    /// In thousandths of a core.
    pub cpu: i64,
    pub memory: i64,
    pub ephemeral_storage: i64,
    /// Holds no zeros.
    other: BTreeMap<Str, i64>,
}

impl Amounts {
    /// Reads a resource list, such as a Node's `status.allocatable`.
    pub fn from_list(list: &Map) -> Amounts {
        quantities(list).collect()
    }

    #[inline]
    pub fn get(&self, name: &ResourceName) -> i64 {
        match name {
            Pods => self.pods,
            Cpu => self.cpu,
            Memory => self.memory,
            EphemeralStorage => self.ephemeral_storage,
            Other(name) => self.other.get(name).copied().unwrap_or(0),
        }
    }

    /// Pods, cpu, memory and ephemeral storage.
    #[inline]
    pub(crate) fn common(&self) -> [i64; 4] {
        [self.pods, self.cpu, self.memory, self.ephemeral_storage]
    }

    pub(crate) fn set(&mut self, name: ResourceName, amount: i64) {
        match name {
            Pods => self.pods = amount,
            Cpu => self.cpu = amount,
            Memory => self.memory = amount,
            EphemeralStorage => self.ephemeral_storage = amount,
            Other(name) if amount == 0 => drop(self.other.remove(&name)),
            Other(name) => drop(self.other.insert(name, amount)),
        }
    }

    /// Every amount but the zeros: pods, cpu, memory, ephemeral storage, then the rest by name.
    pub fn iter(&self) -> impl Iterator<Item = (ResourceName, i64)> {
        let common = COMMON.into_iter().zip(self.common());
        let other = self.other.iter().map(|(name, amount)| (Other(name.clone()), *amount));
        common.filter(|(_, amount)| *amount != 0).chain(other)
    }

    pub fn add(&mut self, more: &Amounts) {
        self.combine(more, i64::saturating_add);
    }

    pub fn subtract(&mut self, part: &Amounts) {
        self.combine(part, |whole, part| (whole - part).max(0));
    }

    fn combine(&mut self, operand: &Amounts, operation: impl Fn(i64, i64) -> i64) {
        for (name, amount) in operand.iter() {
            let result = operation(self.get(&name), amount);
            self.set(name, result);
        }
    }

    /// A sum that hit the end of 64 bits has lost count, so nothing can be subtracted from it.
    pub(crate) fn is_saturated(&self) -> bool {
        self.iter().any(|(_, amount)| amount == i64::MAX)
    }
}

impl<'a> FromIterator<(&'a str, Quantity)> for Amounts {
    fn from_iter<I: IntoIterator<Item = (&'a str, Quantity)>>(quantities: I) -> Amounts {
        let mut amounts = Amounts::default();
        for (name, quantity) in quantities {
            let name = ResourceName::new(name);
            let amount = name.amount(quantity);
            amounts.set(name, amount);
        }
        amounts
    }
}

/// An amount for people: `250m` or `3.4` of cpu, `1.5Gi` of memory, `2` of anything that is counted.
///
/// Bytes are cut, not rounded, to two decimals, so what is free never reads as more than it is.
pub fn format_amount(resource: &str, amount: i64) -> String {
    match resource {
        "cpu" if (1..1000).contains(&amount) => format!("{amount}m"),
        "cpu" => (amount as f64 / 1000.0).to_string(),
        "memory" | "ephemeral-storage" => format_bytes(amount),
        _ if resource.starts_with("hugepages-") => format_bytes(amount),
        _ => amount.to_string(),
    }
}

fn format_bytes(bytes: i64) -> String {
    let power = bytes.max(1).ilog2() / 10;
    let hundredths = (i128::from(bytes) * 100) >> (power * 10);
    format!("{}{}", hundredths as f64 / 100.0, ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"][power as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_well() {
        for (resource, amount, text) in [
            ("cpu", 0, "0"),
            ("cpu", 250, "250m"),
            ("cpu", 3400, "3.4"),
            ("memory", 0, "0"),
            ("memory", 3 << 29, "1.5Gi"),
            ("memory", (2 << 30) - 1, "1.99Gi"),
            ("memory", i64::MAX, "7.99Ei"),
            ("hugepages-2Mi", 4 << 20, "4Mi"),
            ("nvidia.com/gpu", 2048, "2048"),
        ] {
            assert_eq!(format_amount(resource, amount), text);
        }
    }
}
