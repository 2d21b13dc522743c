//! The figures that runs are compared by. The text, the JSON, the CSV and `expect` all take their names from here.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use towtank_model::{Duration, time};

pub type Figures = BTreeMap<Figure, f64>;

/// Such as `cost`, `cost/general` or `unused/cpu`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Figure {
    pub measure: Measure,
    /// A node group or a resource; empty for the whole cluster.
    pub of: String,
}

/// In the order of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Cost,
    NodeHours,
    MedianWait,
    MeanWait,
    P99Wait,
    WorstWait,
    PendingPods,
    Evictions,
    Unused,
    PeakNodes,
    Nodes,
    NodesAdded,
    NodesRemoved,
    NodesReclaimed,
    Failures,
}

#[derive(Clone, Copy)]
pub enum Unit {
    /// Whichever currency the prices are in.
    Money,
    Hours,
    Seconds,
    Percent,
    Count,
}

impl Measure {
    pub const ALL: [Measure; 15] = [
        Measure::Cost,
        Measure::NodeHours,
        Measure::MedianWait,
        Measure::MeanWait,
        Measure::P99Wait,
        Measure::WorstWait,
        Measure::PendingPods,
        Measure::Evictions,
        Measure::Unused,
        Measure::PeakNodes,
        Measure::Nodes,
        Measure::NodesAdded,
        Measure::NodesRemoved,
        Measure::NodesReclaimed,
        Measure::Failures,
    ];

    fn facts(self) -> (&'static str, &'static str, Unit) {
        match self {
            Measure::Cost => ("cost", "Cost", Unit::Money),
            Measure::NodeHours => ("nodeHours", "Node-hours", Unit::Hours),
            Measure::MedianWait => ("medianWait", "Median wait", Unit::Seconds),
            Measure::MeanWait => ("meanWait", "Mean wait", Unit::Seconds),
            Measure::P99Wait => ("p99Wait", "p99 wait", Unit::Seconds),
            Measure::WorstWait => ("worstWait", "Worst wait", Unit::Seconds),
            Measure::PendingPods => ("pendingPods", "Pods left pending", Unit::Count),
            Measure::Evictions => ("evictions", "Evictions", Unit::Count),
            Measure::Unused => ("unused", "Unused", Unit::Percent),
            Measure::PeakNodes => ("peakNodes", "Nodes at the peak", Unit::Count),
            Measure::Nodes => ("nodes", "Nodes at the end", Unit::Count),
            Measure::NodesAdded => ("nodesAdded", "Nodes added", Unit::Count),
            Measure::NodesRemoved => ("nodesRemoved", "Nodes removed", Unit::Count),
            Measure::NodesReclaimed => ("nodesReclaimed", "Nodes reclaimed", Unit::Count),
            Measure::Failures => ("failures", "Provider failures", Unit::Count),
        }
    }

    pub fn named(name: &str) -> Option<Measure> {
        Measure::ALL.into_iter().find(|measure| measure.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn label(self) -> &'static str {
        self.facts().1
    }

    pub fn unit(self) -> Unit {
        self.facts().2
    }

    pub fn is_by_group(self) -> bool {
        !(Measure::MedianWait..=Measure::Unused).contains(&self)
    }

    pub fn of(self, part: &str) -> Figure {
        Figure { measure: self, of: part.into() }
    }

    pub fn whole(self) -> Figure {
        self.of("")
    }
}

impl Display for Figure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}{}", self.measure.name(), if self.of.is_empty() { "" } else { "/" }, self.of)
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Figure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Figure, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (name, of) = text.split_once('/').unwrap_or((&text, ""));
        let measure = Measure::named(name).ok_or_else(|| de::Error::custom(format!("no figure is named {name:?}")))?;
        Ok(measure.of(of))
    }
}

impl Unit {
    /// Rounded for reading.
    pub fn show(self, value: f64) -> String {
        match self {
            Unit::Money => format!("{value:.2}"),
            Unit::Hours => format!("{value:.*}", if value < 100.0 { 2 } else { 0 }),
            Unit::Seconds if value >= 1.0 => self.show_exactly(value.round()),
            Unit::Seconds => self.show_exactly(value),
            Unit::Percent | Unit::Count => self.show_exactly((value * 10.0).round() / 10.0),
        }
    }

    pub fn show_exactly(self, value: f64) -> String {
        match self {
            Unit::Seconds => time::format_duration(Duration::from_secs_f64(value)),
            Unit::Percent => format!("{value}%"),
            Unit::Money | Unit::Hours | Unit::Count => value.to_string(),
        }
    }
}

/// To a millionth, so that sums taken in another order compare as equal, and 0.1 + 0.2 is at most 0.3.
pub fn tidy(value: f64) -> f64 {
    // Adding zero turns a negative zero into the usual one.
    (value * 1e6).round() / 1e6 + 0.0
}
