//! The estate in `towtank run`. The autoscaler starts with too few Nodes, and Deployments are rolled in turn.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use towtank_model::{Value, value};

use super::Estate;
use super::estate::{image_of, name_of, namespace_of};
use crate::report::{Figure, Report};
use crate::scenario::{self, Played};

pub const DAY: Duration = Duration::from_hours(24);

/// Every Deployment is rolled once in this time, which replaces a tenth of the Pods each hour.
const ROUND: Duration = Duration::from_hours(10);

pub fn measure(estate: Estate) -> Result<Report> {
    let played = play(estate, DAY)?;
    let name = |quantity: &str| format!("a day of {}: {quantity}", estate.name());
    let replaced = rollouts(estate, DAY).count() as u32 * (estate.pods() / estate.deployments);
    let mut report = played.beside_real_time(&name("time"))?;
    let nodes = played.report["variants"][0]["nodes"].as_array().map_or(0, Vec::len);
    let figures = vec![
        Figure::milliseconds(name("time for each Pod replaced, the start included"), played.elapsed / replaced),
        Figure::mebibytes(name("peak memory"), played.peak_bytes),
        Figure::plain(name("Nodes at the end"), "count", nodes as f64),
    ];
    report.add(1, figures);
    Ok(report)
}

pub fn play(estate: Estate, duration: Duration) -> Result<Played> {
    let folder = TempDir::new()?;
    let played = scenario::play(&write_scenario(estate, duration, &folder)?, &[])?;
    let pods = &played.report["variants"][0]["pods"];
    ensure!(
        pods["running"] == estate.pods() && pods["total"] == estate.pods(),
        "the run ended with these Pods: {pods}"
    );
    Ok(played)
}

fn write_scenario(estate: Estate, duration: Duration, folder: &TempDir) -> Result<PathBuf> {
    let items: Value = estate.namespaces().chain(estate.manifests()?).collect();
    std::fs::write(
        folder.path().join("estate.json"),
        value!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
    )?;
    let group = |zone: &str| {
        let (size, most) = (i64::from(estate.nodes) * 85 / 300, i64::from(estate.nodes) / 2);
        value!({"name": format!("zone-{zone}"), "zones": [zone], "size": size, "max": most, "bootTime": "90s"})
    };
    let scenario = value!({
        "duration": format!("{}s", duration.as_secs()),
        "load": ["estate.json"],
        "nodeGroups": ["a", "b", "c"].map(group).into_iter().collect::<Value>(),
        "autoscaler": {"balance-similar-node-groups": true},
        "steps": rollouts(estate, duration).collect::<Value>()
    });
    let path = folder.path().join("scenario.yaml");
    std::fs::write(&path, scenario.to_string())?;
    Ok(path)
}

fn rollouts(estate: Estate, duration: Duration) -> impl Iterator<Item = Value> {
    let turns = (0..).map(move |turn| (turn, ROUND * (2 * turn + 1) / (2 * estate.deployments)));
    turns.take_while(move |(_, at)| *at < duration).map(move |(turn, at)| {
        let (number, release) = (turn % estate.deployments, 1 + turn / estate.deployments);
        let containers = value!([{"name": "server", "image": image_of(number, release)}]);
        value!({
            "at": format!("{}s", at.as_secs()),
            "patch": format!("deployment/{}", name_of(number)),
            "namespace": namespace_of(number),
            "with": {"spec": {"template": {"spec": {"containers": containers}}}}
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenth_of_the_deployments_are_rolled_each_hour() {
        assert_eq!(rollouts(Estate::filling(5_000), Duration::from_hours(1)).count(), 150);
        assert_eq!(rollouts(Estate::filling(5_000), DAY).count(), 3_600);
    }
}
