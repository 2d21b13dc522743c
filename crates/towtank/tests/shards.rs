//! A scenario played in parts gives the report of one played whole.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// It has something of all that a report can hold, and an expectation that fails.
const SCENARIO: &str = "duration: 40m
seeds: 2
load: shop.yaml
nodeGroups:
  - {name: a, min: 0, max: 3, size: 2, zones: [a, b], bootTime: 70s, pricePerHour: 0.19}
demand: {web: {scale: deployment/web, replicas: replicas.csv}}
steps:
  - {at: 0s, outOfStock: a, for: 4m}
  - {at: 9m, fit: deployment/web}
  - {at: 30m, apply: analytics.yaml}
variants:
  z: {}
  b: {steps: [{at: 5m, fail: zone/b}]}
sweep: {duration: [40m], autoscaler: {scale-down-unneeded-time: [2m]}}
expect:
  - {figure: cost/a, atMost: 0.01}
  - {figure: p99Wait, variants: b, atLeast: {variant: z}}
";

struct Folder(TempDir);

impl Folder {
    fn with(scenario: &str) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("s.yaml", scenario);
        folder.write("shop.yaml", include_str!("../bundled/shop/shop.yaml"));
        folder.write("analytics.yaml", include_str!("../bundled/shop/analytics.yaml"));
        folder.write("replicas.csv", "time,replicas\n1m,16\n12m,2\n");
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn towtank(&self, line: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_towtank")).current_dir(&self.0).args(line.split_whitespace()).output().unwrap()
    }

    fn part(&self, flags: &str) -> String {
        let output = self.towtank(&format!("run s.yaml --shard {flags}"));
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn refusal(&self, line: &str) -> String {
        let output = self.towtank(line);
        assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{line}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

/// Merges in a folder that holds only the parts, the last first. Returns the report in the last of the `forms`.
fn check_merged(scenario: &str, flags: &str, shards: usize, forms: &[&str]) -> Output {
    let (players, merger) = (Folder::with(scenario), Folder(TempDir::new().unwrap()));
    let names: Vec<String> = (1..=shards).rev().map(|number| number.to_string()).collect();
    names.iter().for_each(|name| merger.write(name, players.part(&format!("{name}/{shards} {flags}"))));
    let check = |form: &&str| {
        let whole = players.towtank(&format!("run s.yaml --html page {flags} {form}"));
        assert_eq!(merger.towtank(&format!("merge {} --html page {form}", names.join(" "))), whole, "{form}");
        assert_eq!(merger.read("page"), players.read("page"));
        whole
    };
    forms.iter().map(check).collect::<Vec<_>>().pop().unwrap()
}

#[test]
fn every_form_of_the_report_is_the_same_to_the_byte() {
    let json = check_merged(SCENARIO, "", 3, &["", "--detail", "-o csv", "-o json"]);
    assert_eq!(json.status.code(), Some(1));
    let json = String::from_utf8(json.stdout).unwrap();
    for sign in
        ["scaleUpFailed", "coolingDown", "nodesUnready", "\"copies\"", "\"remedy\"", "DelayAfterAdd", "\"hints\""]
    {
        assert!(json.contains(sign), "the scenario no longer covers {sign}");
    }
}

#[test]
fn shards_beyond_the_last_run_play_nothing() {
    assert!(check_merged(SCENARIO, "--variant b --seed 7", 2, &[""]).stdout.starts_with(b"Variant b,"));
    let notice = Folder::with("duration: 1m").towtank("run s.yaml --shard 2/2").stderr;
    assert!(notice.starts_with(b"notice: shard 2/2 has nothing to play"));
}

#[test]
fn a_wide_sweep_and_a_run_of_no_length_merge_too() {
    let sweep = "sweep: {duration: [0s, 1s, 2s, 3s, 4s, 5s, 6s, 7s, 8s, 9s]}\nnodeGroups: [{name: a, size: 1}]";
    let text = check_merged(sweep, "", 4, &["-o json", "--detail"]).stdout;
    assert!(text.ends_with(b"For the detail of the other 2 variants, use --variant.\n"));
}

const SMALL: &str = "duration: 1s
seeds: 2
load: analytics.yaml
demand: {tasks: {perHour: replicas.csv, runFor: 1m}}
variants: {a: {}, b: {}}
";

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let folder = Folder::with(SMALL);
    let second = folder.part("2/2");
    folder.write("one", folder.part("1/2"));
    let with_other = |name: &str, from: &str, to: &str| {
        let other = Folder::with(SMALL);
        other.write(name, other.read(name).replace(from, to));
        other.part("2/2")
    };
    for (part, message) in [
        (folder.read("one"), "two: shard 1/2 is given twice, here and in one"),
        (folder.part("2/3"), "two: this part was played as one of 3 shards, and one as one of 2 shards"),
        (folder.part("2/2 --seed 1"), "two: this part was played with --seed 1, and one without --seed"),
        (folder.part("2/2 --variant a"), "two: this part was played with --variant a, and one without --variant"),
        (with_other("s.yaml", "seeds: 2", "seeds: 3"), "two: this part was played from a scenario with the digest"),
        (with_other("s.yaml", "a: {}, b: {}", "b: {}, a: {}"), "from a scenario with the digest"),
        (with_other("analytics.yaml", "analytics", "other"), "with the scenario's other files at the digest"),
        (with_other("replicas.csv", "16", "17"), "with the scenario's other files at the digest"),
        (second.replace("towtank-part/1", "towtank-part/2"), "(towtank-part/2), and this is"),
        (second.replacen(env!("CARGO_PKG_VERSION"), "0.0.1", 1), "two: this part is from towtank 0.0.1"),
        (second.replace("\"seed\":2", "\"seed\":3"), "two: this part has been changed since it was written"),
        (second[..200].into(), "two:1:200: this is not a whole part: EOF"),
        (String::new(), "two: the file is empty"),
        (r#"{"answer": []}"#.into(), "two: this is not a part"),
    ] {
        folder.write("two", part);
        let refusal = folder.refusal("merge one two");
        assert!(refusal.contains(message), "{refusal}");
    }
    assert_eq!(folder.refusal("merge one"), "error: the part of shard 2/2 is missing\n");
    assert_eq!(folder.refusal("merge one --html ./one"), "error: --html names one of the parts\n");
}

#[test]
fn how_the_files_were_saved_makes_no_difference() {
    let (folder, other) = (Folder::with(SMALL), Folder::with(SMALL));
    for name in ["s.yaml", "analytics.yaml", "replicas.csv"] {
        other.write(name, format!("\u{feff}{}", other.read(name).replace('\n', "\r\n")));
    }
    folder.write("one", folder.part("1/2"));
    let indented = format!("\u{feff}{:#}", other.part("2/2").parse::<serde_json::Value>().unwrap());
    folder.write("two", indented.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let merged = folder.towtank("merge one two");
    assert!(merged.status.success() && merged == folder.towtank("run s.yaml"), "{merged:?}");
}

#[test]
fn a_shard_that_cannot_be_is_refused() {
    let folder = Folder::with(SMALL);
    for (flags, message) in [
        ("0/4", "add 1 to an index that counts from 0"),
        ("5/4", "the last shard is 4/4"),
        ("1/0", "there can be 1 to 10000 shards"),
        ("1", "expected I/N"),
        ("1/2 -o json", "cannot be used with"),
        ("1/2 --html page", "cannot be used with"),
        ("1/2 --journal journal", "cannot be used with"),
    ] {
        let refusal = folder.refusal(&format!("run s.yaml --shard {flags}"));
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn the_job_in_the_manual_is_accepted_and_its_command_plays_every_shard() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/scenarios/shards.md")).unwrap();
    let job = manual.rsplit("```yaml\n").next().unwrap().split("```").next().unwrap();
    let folder = Folder::with("{duration: 1s, load: job.yaml}");
    folder.write("job.yaml", job);
    assert!(String::from_utf8(folder.towtank("run s.yaml").stdout).unwrap().contains("4 Pods of job/sweep"));

    folder.write("scenario.yaml", SMALL);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_towtank"), folder.0.path().join("towtank")).unwrap();
    let job = towtank_model::codec::yaml::decode_text(job).unwrap().value;
    let script = job["spec"]["template"]["spec"]["containers"][0]["args"][0].text();
    for index in ["0", "1", "2", "3"] {
        let mut shell = Command::new("sh");
        shell.current_dir(&folder.0).env("JOB_COMPLETION_INDEX", index).args(["-c", script]);
        assert!(shell.status().unwrap().success());
    }
    let merged = folder.towtank("merge part-1.json part-2.json part-3.json part-4.json");
    assert_eq!(merged, folder.towtank("run scenario.yaml"));
}
