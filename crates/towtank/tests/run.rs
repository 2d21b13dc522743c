//! `towtank run` as a CI job and a spreadsheet see it.

use std::process::{Command, Output};

use serde_json::{Value, json};

/// A Node of 4 cores for 4 hours. `early` holds it for the first, while `late` waits; `huge` never fits.
const SCENARIO: &str = "duration: 4h
load: pods.yaml
nodeGroups: [{name: a, size: 1, pricePerHour: 0.25}]
steps: [{at: 1h, delete: pod/early}]
";

fn run(more: &str, flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let pod = |(name, cpu)| {
        let containers = json!([{"name": "a", "image": "a", "resources": {"requests": {"cpu": cpu}}}]);
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": containers}})
    };
    let pods = [("early", 4), ("huge", 9), ("late", 2)].map(pod).map(|pod| pod.to_string());
    std::fs::write(folder.path().join("pods.yaml"), pods.join("\n")).unwrap();
    std::fs::write(folder.path().join("s.yaml"), format!("{SCENARIO}{more}")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_towtank"));
    command.current_dir(&folder).args(["run", "s.yaml"]).args(flags).output().unwrap()
}

fn ending(output: &Output) -> (i32, &str) {
    (output.status.code().unwrap(), str::from_utf8(&output.stderr).unwrap())
}

#[test]
fn figures_and_series_follow_the_cluster() {
    let report: Value = serde_json::from_slice(&run("", &["-o", "json"]).stdout).unwrap();
    let figures = &report["runs"][0]["figures"];
    let names = ["cost", "nodeHours/a", "medianWait", "worstWait", "pendingPods", "unused/cpu"];
    assert_eq!(names.map(|name| &figures[name]), [1.0, 4.0, 3600.0, 14400.0, 1.0, 37.5]);
    let series = &report["variants"][0]["series"];
    let around_the_step = |list: &Value| [list[59].clone(), list[60].clone(), list[239].clone()];
    assert_eq!(series["stepSeconds"], 60.0);
    assert_eq!(around_the_step(&series["pendingPods"]), [2.0, 1.0, 1.0]);
    assert_eq!(around_the_step(&series["requested"]["cpu"]), [4000.0, 2000.0, 2000.0]);
    assert_eq!(around_the_step(&series["costPerHour"]["a"]), [0.25; 3]);
}

#[test]
fn the_exit_code_tells_a_failed_expectation_from_bad_input() {
    assert_eq!(ending(&run("expect: [{figure: cost, atMost: 1}]", &[])), (0, ""));
    let failed = run("expect: [{figure: worstWait, below: 2h}]", &["-o", "csv"]);
    assert_eq!(ending(&failed), (1, "failed: s.yaml:5:30: expected worstWait to be below 2h, found 4h\n"));
    assert!(failed.stdout.starts_with(b"variant,seed,"));
    assert_eq!(ending(&run("expect: [{figure: cots, atMost: 1}]", &[])).0, 2);
    let journal = run("seeds: 2", &["--journal", "journal"]);
    assert_eq!(ending(&journal), (2, "error: --journal takes one seed: choose it with --seed\n"));
}

#[test]
fn an_expectation_of_a_variant_that_is_not_played_is_said_to_be_skipped() {
    let more = "variants: {x: {}, z: {}}\nexpect: [{figure: cost, variants: x, below: {variant: z}}]";
    let output = run(more, &["--variant", "x"]);
    assert_eq!(ending(&output), (0, ""));
    assert!(String::from_utf8(output.stdout).unwrap().contains("Expectations: 1 skipped"));
}

#[test]
fn csv_has_a_row_for_each_variant_and_seed_and_no_formula() {
    let output = run("seeds: [5, 6]\nvariants: {'=1+\"1\"': {}}\nsweep: {duration: [2h, 4h]}", &["-o", "csv"]);
    let starts = [
        "variant,seed,duration,cost,cost/a,nodeHours,",
        r#""'=1+""1"",duration=2h",5,2h,0.5,0.5,2,"#,
        r#""'=1+""1"",duration=2h",6,2h,0.5,0.5,2,"#,
        r#""'=1+""1"",duration=4h",5,4h,1,1,4,"#,
        r#""'=1+""1"",duration=4h",6,4h,1,1,4,"#,
    ];
    let table = String::from_utf8(output.stdout).unwrap();
    assert_eq!(table.lines().count(), starts.len());
    assert!(table.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{table}");
}

#[test]
fn the_longest_waits_come_with_their_reasons() {
    let report: Value = serde_json::from_slice(&run("", &["-o", "json"]).stdout).unwrap();
    let waits = report["variants"][0]["longestWaits"].as_array().unwrap();
    let facts = |wait: &Value| json!([wait["name"], wait["seconds"], wait["ending"], wait["node"]]);
    let expected = [json!(["huge", 14400.0, "pending", null]), json!(["late", 3600.0, "placed", "a-1"])];
    assert_eq!(waits.iter().map(facts).collect::<Vec<_>>(), expected);
    assert_eq!(waits[1]["reason"], "0/1 nodes are available: 1 Insufficient cpu");
}

#[test]
fn the_html_report_holds_no_secret_or_environment_value() {
    let folder = tempfile::tempdir().unwrap();
    let (manifest, page) = (folder.path().join("secret.yaml"), folder.path().join("report.html"));
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: hush-file}}";
    std::fs::write(&manifest, secret).unwrap();
    let more = format!(
        "# hush-comment
variants:
  one: {{steps: [{{at: 1m, apply: {manifest:?}}}, {{at: 2m, patch: secret/key, with: {{stringData: {{a: hush-patch}}}}}}]}}
demand:
  jobs:
    perHour: 1
    runFor: 1m
    template: {{spec: {{containers: [{{name: a, image: a, env: [{{name: A, value: hush-template}}]}}]}}}}
sweep: {{demand: {{jobs: {{template: {{spec: {{containers: {{a: {{env: {{A: {{value: [hush-swept, hush-swept-too]}}}}}}}}}}}}}}}}}}
expect: [{{figure: cost, atMost: 9}}]
"
    );
    assert_eq!(ending(&run(&more, &["--html", page.to_str().unwrap()])), (0, ""));
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("patch secret/key") && page.contains("A.value=#2") && page.contains("pricePerHour: 0.25"));
    assert_eq!(page.find("hush").map(|at| &page[at - 100..at + 20]), None);
}

#[test]
fn the_html_report_overwrites_no_other_file_of_the_run() {
    for (flags, message) in [
        (&["--html", "./s.yaml"][..], "--html names the scenario itself"),
        (&["--html", "a", "--dump", "a"], "--dump and --html name the same file"),
        (&["--html", "absent/a.html"], "cannot write absent/a.html"),
    ] {
        let output = run("", flags);
        assert!(ending(&output).0 == 2 && ending(&output).1.contains(message), "{:?}", ending(&output));
    }
}
