//! The annotation that stands in for the metrics servers: `cpu=500m, cpu@10m=4, requests=120`.

use towtank_model::{Duration, Object, Quantity, Timestamp, Value, time};

pub const DEMAND_ANNOTATION: &str = "towtank/demand";

/// Each metric's total over time, in thousandths.
#[derive(Default)]
pub struct Demand<'a>(Vec<(&'a str, Timestamp, i64)>);

impl<'a> Demand<'a> {
    pub fn of(autoscaler: &'a Object) -> Result<Demand<'a>, String> {
        let created = autoscaler.meta().created_at();
        let point = |entry: &'a str| {
            let (key, total) = entry.rsplit_once('=')?;
            let (metric, offset) = key.split_once('@').unwrap_or((key, "0"));
            let offset = time::parse_duration(offset.trim()).ok().filter(|offset| *offset >= Duration::ZERO)?;
            let total = total.trim().parse::<Quantity>().ok().filter(|total| !total.is_negative())?;
            Some((metric.trim(), time::after(created, offset), total.millis()))
        };
        let checked = |entry| match point(entry) {
            None => Err(format!("{DEMAND_ANNOTATION}: {entry:?} is not like cpu=500m or cpu@10m=4")),
            Some((metric, ..)) if !metric_names(autoscaler.tree()).any(|name| name == metric) => {
                Err(format!("{DEMAND_ANNOTATION}: {metric:?} is not among spec.metrics"))
            }
            Some(point) => Ok(point),
        };
        let annotation = autoscaler.meta().annotations().text(DEMAND_ANNOTATION).unwrap_or_default();
        entries(annotation).map(checked).collect::<Result<_, _>>().map(Demand)
    }

    pub fn total(&self, metric: &str, now: Timestamp) -> Option<i64> {
        let past = self.0.iter().filter(|(name, from, _)| *name == metric && *from <= now);
        past.max_by_key(|(_, from, _)| *from).map(|(.., total)| *total)
    }

    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        self.0.iter().map(|(_, from, _)| *from).filter(|from| *from > now).min()
    }
}

fn entries(annotation: &str) -> impl Iterator<Item = &str> {
    annotation.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty())
}

/// The annotation with one metric set to a constant.
pub fn with_demand(annotation: &str, metric: &str, total: Quantity) -> String {
    let others = entries(annotation).filter(|entry| entry.split(['@', '=']).next().map(str::trim) != Some(metric));
    others.map(str::to_owned).chain([format!("{metric}={total}")]).collect::<Vec<_>>().join(",")
}

/// The names under which a HorizontalPodAutoscaler looks for its demand.
pub fn metric_names(autoscaler: &Value) -> impl Iterator<Item = &str> {
    autoscaler["spec"]["metrics"].items().iter().filter_map(super::metric::Metric::read).map(|metric| metric.name())
}
