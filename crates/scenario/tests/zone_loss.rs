//! The example that loses a zone.

use std::path::Path;

use towtank_scenario::{Outputs, Report, read_scenario};

#[test]
fn the_report_as_text() {
    let scenario = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/zone-loss/scenario.yaml");
    let variant = read_scenario(&scenario, None).unwrap().remove(0);
    insta::assert_snapshot!(Report::from(variant.play(Outputs::default()).unwrap()));
}
