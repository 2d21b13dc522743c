//! Plays the examples that compare variants.

use std::path::PathBuf;

use towtank_scenario::{Outputs, Report, Scenario};

fn in_repository(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../..", path].iter().collect()
}

fn read(example: &str, only: Option<&str>) -> Scenario {
    Scenario::read(&in_repository(&format!("examples/{example}/scenario.yaml")), only, None).unwrap()
}

fn play(example: &str, threads: usize) -> Report {
    let report = read(example, None).play(Outputs::default(), threads).unwrap();
    assert_eq!(report.failures(), [""; 0]);
    report
}

#[test]
fn cool_downs_in_detail() {
    insta::assert_snapshot!(format!("{:#}", play("cool-downs", 2)));
}

#[test]
fn packing_against_spreading() {
    insta::assert_snapshot!(format!("{:#}", play("packing", 2)));
}

#[test]
fn expanders_under_a_stock_out_on_any_number_of_threads() {
    let (together, alone) = (play("stock-out", 5), read("stock-out", Some("random")).play(Outputs::default(), 1));
    let runs = |report: &Report| serde_json::to_value(report).unwrap()["runs"].as_array().unwrap().clone();
    assert!(runs(&together)[16..] == runs(&alone.unwrap()));
    insta::assert_snapshot!(together);
}
