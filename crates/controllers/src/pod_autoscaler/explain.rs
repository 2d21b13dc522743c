//! What `towtank why` says of a HorizontalPodAutoscaler.

use std::fmt;

use serde::Serialize;
use towtank_model::{Object, Timestamp};

use super::demand::{DEMAND_ANNOTATION, Demand, metric_names};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing<'a> {
    /// The messages of its conditions.
    findings: Vec<&'a str>,
    metrics_without_demand: Vec<&'a str>,
}

impl<'a> Standing<'a> {
    pub fn of(autoscaler: &'a Object, now: Timestamp) -> Standing<'a> {
        let (tree, demand) = (autoscaler.tree(), Demand::of(autoscaler).unwrap_or_default());
        Standing {
            findings: tree["status"]["conditions"]
                .items()
                .iter()
                .map(|condition| condition["message"].text())
                .collect(),
            metrics_without_demand: metric_names(tree).filter(|name| demand.total(name, now).is_none()).collect(),
        }
    }
}

impl fmt::Display for Standing<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let heading = if self.findings.is_empty() { "Its first look comes within 15 s." } else { "At its last look:" };
        writeln!(formatter, "{heading}")?;
        self.findings.iter().try_for_each(|finding| writeln!(formatter, "  {finding}"))?;
        self.metrics_without_demand.iter().try_for_each(|metric| {
            writeln!(
                formatter,
                "{metric} has no demand: give its total in the annotation {DEMAND_ANNOTATION}, as {metric}=2."
            )
        })
    }
}
