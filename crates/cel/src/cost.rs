//! What a call costs, from the sizes of its operands. The estimate uses the largest sizes, and a run the actual ones.

pub const OF_A_LIST: u64 = 10;
pub const OF_A_MAP: u64 = 30;
/// A size about which nothing is known.
pub const UNBOUNDED: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Flat(u64),
    /// Reads the text that is this operand.
    Read(usize),
    /// Reads the first operand, and gives text that is no longer.
    Shorten,
    ReadTwice,
    ToBytes,
    Quote,
    Concatenate,
    Append,
    Replace,
    Split,
    Join,
    Compare,
    Contains,
    Member,
    Match,
    Find,
    /// Looks at each item of a list.
    Scan,
    /// Tries each item of one list on each of another, so many times.
    Pairs(u64),
    /// A flat cost, and reading an address from the second operand.
    Network(u64),
    NamedFormat,
    Selector,
}

pub const UNIT: Cost = Cost::Flat(1);

pub struct Sizes {
    /// No function's cost depends on a fourth.
    pub operands: [u64; 3],
    /// Of each item of the first operand, if they are text.
    pub item: u64,
}

fn reading(characters: u64) -> u64 {
    scaled(characters, 0.1)
}

fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}

impl Cost {
    pub fn of(self, sizes: &Sizes) -> u64 {
        let [first, second, _] = sizes.operands;
        match self {
            Cost::Flat(cost) => cost,
            Cost::Append => 1,
            Cost::Read(operand) => reading(sizes.operands[operand]),
            Cost::Shorten | Cost::ToBytes | Cost::Quote => reading(first),
            Cost::ReadTwice | Cost::Replace | Cost::Split => scaled(first, 0.2),
            Cost::Concatenate | Cost::Join => reading(self.result_size(sizes).unwrap_or(UNBOUNDED)),
            Cost::Compare => reading(first.min(second)),
            Cost::Contains => reading(first).saturating_mul(reading(second)),
            Cost::Member => second,
            Cost::Match | Cost::Find => reading(first.saturating_add(1)).saturating_mul(scaled(second, 0.25)),
            Cost::Scan => first.saturating_mul(1 + reading(sizes.item)),
            Cost::Pairs(times) => first.saturating_mul(second).saturating_mul(times).saturating_add(1),
            Cost::Network(flat) => flat + reading(second),
            Cost::NamedFormat => reading(second).saturating_mul(32),
            Cost::Selector => scaled(second, 0.5).saturating_mul(50).saturating_add(OF_A_LIST + reading(second)),
        }
    }

    /// The largest result, where Kubernetes knows one.
    pub fn result_size(self, sizes: &Sizes) -> Option<u64> {
        let [first, second, _] = sizes.operands;
        let separators = || second.saturating_mul(first.saturating_sub(1));
        match self {
            Cost::Shorten | Cost::Split | Cost::Find => Some(first),
            Cost::ToBytes => Some(first.saturating_mul(4)),
            Cost::Quote => Some(first.saturating_add(1).saturating_mul(2)),
            Cost::Concatenate | Cost::Append => Some(first.saturating_add(second)),
            Cost::Join => Some(first.saturating_mul(sizes.item).saturating_add(separators())),
            _ => None,
        }
    }
}
