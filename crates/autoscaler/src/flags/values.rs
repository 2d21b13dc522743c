//! How the values of flags are written.

use towtank_model::{Duration, Str, names, time};

use super::FlagError;

pub trait FlagValue: Sized {
    fn read(text: &str) -> Result<Self, FlagError>;
}

fn expected(what: &str) -> FlagError {
    FlagError::Invalid { expected: what.to_owned() }
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

impl FlagValue for bool {
    fn read(text: &str) -> Result<bool, FlagError> {
        names::go_bool(text).ok_or_else(|| expected("true or false"))
    }
}

impl FlagValue for usize {
    fn read(text: &str) -> Result<usize, FlagError> {
        text.parse::<u32>().map(|count| count as usize).map_err(|_| expected("a whole number that is not negative"))
    }
}

impl FlagValue for i64 {
    fn read(text: &str) -> Result<i64, FlagError> {
        text.parse::<i32>().map(i64::from).map_err(|_| expected("a whole number"))
    }
}

impl FlagValue for f64 {
    fn read(text: &str) -> Result<f64, FlagError> {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| expected("a number that is not negative"))
    }
}

impl FlagValue for Duration {
    fn read(text: &str) -> Result<Duration, FlagError> {
        let duration = time::parse_duration(text).ok().filter(|duration| !duration.is_negative());
        duration.ok_or_else(|| expected("a duration such as 90s, 10m or 1h30m"))
    }
}

impl FlagValue for Str {
    fn read(text: &str) -> Result<Str, FlagError> {
        let is_name = towtank_model::names::dns_subdomain(text).is_empty();
        is_name.then(|| text.into()).ok_or_else(|| expected("a name such as kube-system"))
    }
}

impl FlagValue for Vec<Str> {
    fn read(text: &str) -> Result<Vec<Str>, FlagError> {
        Ok(items(text).map(Str::from).collect())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Interval(pub Duration);

impl FlagValue for Interval {
    fn read(text: &str) -> Result<Interval, FlagError> {
        let interval = Duration::read(text).ok().filter(|interval| *interval >= Duration::from_millis(1));
        interval.map(Interval).ok_or_else(|| expected("a duration of 1ms or more, such as 10s"))
    }
}

/// There is only one.
#[derive(Clone, Copy, Debug)]
pub struct Estimator;

impl FlagValue for Estimator {
    fn read(text: &str) -> Result<Estimator, FlagError> {
        (text == "binpacking").then_some(Estimator).ok_or_else(|| expected("binpacking"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub min: i64,
    pub max: i64,
}

impl FlagValue for Bounds {
    fn read(text: &str) -> Result<Bounds, FlagError> {
        let number = |text: &str| text.parse::<u32>().ok().map(i64::from);
        let bounds = text.split_once(':').and_then(|(min, max)| Some(Bounds { min: number(min)?, max: number(max)? }));
        bounds.filter(|bounds| bounds.min <= bounds.max).ok_or_else(|| expected("min:max, such as 0:640"))
    }
}

#[derive(Clone, Debug)]
pub struct GpuBounds {
    pub model: Str,
    pub bounds: Bounds,
}

impl FlagValue for Vec<GpuBounds> {
    fn read(text: &str) -> Result<Vec<GpuBounds>, FlagError> {
        let read = |item: &str| {
            let (model, bounds) = item.split_once(':')?;
            Some(GpuBounds { model: model.into(), bounds: Bounds::read(bounds).ok()? })
        };
        items(text).map(|item| read(item).ok_or_else(|| expected("type:min:max, such as nvidia-t4:0:16"))).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expander {
    Random,
    LeastWaste,
    MostPods,
    LeastNodes,
    Priority,
    Price,
}

const EXPANDERS: [(&str, Expander); 6] = [
    ("random", Expander::Random),
    ("least-waste", Expander::LeastWaste),
    ("most-pods", Expander::MostPods),
    ("least-nodes", Expander::LeastNodes),
    ("priority", Expander::Priority),
    ("price", Expander::Price),
];

impl FlagValue for Vec<Expander> {
    fn read(text: &str) -> Result<Vec<Expander>, FlagError> {
        let mut chain = Vec::new();
        for item in text.split(',').map(str::trim) {
            let Some((_, expander)) = EXPANDERS.into_iter().find(|(name, _)| *name == item) else {
                let names = EXPANDERS.map(|(name, _)| name).join(", ");
                return Err(expected(&format!("one or more of {names}, with commas between them")));
            };
            if chain.contains(&expander) || chain.last() == Some(&Expander::Random) {
                return Err(expected("a chain with no expander twice, and none after random"));
            }
            chain.push(expander);
        }
        Ok(chain)
    }
}
