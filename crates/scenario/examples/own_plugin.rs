//! A scheduler plugin of your own, which a configuration enables by name and gives arguments.
//!
//! Run it with `cargo run -p towtank-scenario --example own_plugin`.

use std::error::Error;
use std::path::Path;

use towtank_model::codec::yaml;
use towtank_scenario::{Outputs, Report, read_scenario};
use towtank_scheduler::config::{Plugin, Registry};
use towtank_scheduler::plugin::{Context, Scorer, Scores};
use towtank_scheduler::{NodeInfo, PodInfo};

/// Prefers the Nodes of one zone.
struct HomeZone {
    zone: String,
}

impl Scorer for HomeZone {
    fn name(&self) -> &'static str {
        "HomeZone"
    }

    fn score(&self, _: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        let is_home = |node: &NodeInfo| node.labels.text("topology.kubernetes.io/zone") == Some(&self.zone);
        Some(Scores::more_is_better(feasible.iter().map(|node| i64::from(is_home(node))).collect()))
    }
}

const CONFIG: &str = "
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - plugins: {multiPoint: {enabled: [{name: HomeZone, weight: 10}]}}
    pluginConfig: [{name: HomeZone, args: {zone: b}}]
";

fn play() -> Result<Report, Box<dyn Error>> {
    let registry = Registry::default().with("HomeZone", |arguments| {
        arguments.allow_only("zone")?;
        Ok(Plugin::scorer(HomeZone { zone: arguments.get("zone").text()?.into() }))
    });
    let scenario = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/packing/scenario.yaml");
    let mut variant = read_scenario(&scenario, Some("spreading"))?.remove(0);
    variant.scheduler = registry.read(&yaml::decode_text(CONFIG)?.value)?;
    Ok(variant.play(Outputs::default())?.into())
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", play()?);
    Ok(())
}

#[test]
fn the_home_zone_fills_first() {
    let report = serde_json::to_value(play().unwrap()).unwrap();
    assert_eq!(report["variants"][0]["packing"]["podsByZone"]["b"], 8);
}
