//! The promises of `towtank run`, held against the example of a shop.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use towtank_model::Seed;
use towtank_scenario::{Outputs, Report, read_scenario};

const FILES: [&str; 3] = ["scenario.yaml", "shop.yaml", "analytics.yaml"];

struct Run {
    text: String,
    json: Value,
    journal: String,
    dump: String,
}

fn example() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop")
}

fn rewritten(rewrite: impl Fn(String) -> Vec<u8>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in FILES {
        fs::write(folder.path().join(name), rewrite(fs::read_to_string(example().join(name)).unwrap())).unwrap();
    }
    folder
}

fn play(folder: &Path, seed: u64) -> Run {
    let scratch = tempfile::tempdir().unwrap();
    let (journal, dump) = (scratch.path().join("journal"), scratch.path().join("dump"));
    let mut variant = read_scenario(&folder.join(FILES[0]), None).unwrap().remove(0);
    variant.seed = Seed(seed);
    let outputs = Outputs { journal: Some(&journal), dump: Some(&dump), ..Outputs::default() };
    let report = Report::from(variant.play(outputs).unwrap());
    Run {
        text: report.to_string(),
        json: serde_json::to_value(&report).unwrap()["variants"][0].take(),
        journal: fs::read_to_string(journal).unwrap(),
        dump: fs::read_to_string(dump).unwrap(),
    }
}

#[test]
fn the_report_as_text() {
    insta::assert_snapshot!(play(&example(), 1).text);
}

#[test]
fn the_report_as_json() {
    let mut json = play(&example(), 1).json;
    for long_list in ["placements", "nodes"] {
        json[long_list].as_array_mut().unwrap().truncate(1);
    }
    json.as_object_mut().unwrap().retain(|field, _| !["work", "series"].contains(&field.as_str()));
    insta::assert_snapshot!(serde_json::to_string_pretty(&json).unwrap());
}

#[test]
fn the_seed_alone_decides_the_journal() {
    let run = play(&example(), 7);
    assert!(run.journal == play(&example(), 7).journal);
    assert!(run.journal != play(&example(), 8).journal);
    assert_eq!(run.json["work"]["changes"], run.journal.lines().count());
    let last: Value = serde_json::from_str(run.journal.lines().last().unwrap()).unwrap();
    assert_eq!(
        [&last["time"], &last["type"], &last["object"]["reason"]],
        ["2026-01-05T00:20:00Z", "ADDED", "FailedScheduling"]
    );
}

#[test]
fn an_idle_month_takes_no_more_steps_than_the_hour_in_which_events_expire() {
    let work = |duration: &str| {
        let folder = rewritten(|text| text.replace("duration: 30m", &format!("duration: {duration}")).into());
        let work = play(folder.path(), 1).json["work"].take();
        ["changes", "effort", "autoscalerLoops"].map(|count| work[count].as_u64().unwrap())
    };
    assert_eq!(work("30d30m"), work("2h"));
}

#[test]
fn a_dump_loads_again_to_the_same_objects() {
    let objects = |dump: &str| {
        let mut items = serde_json::from_str::<Value>(dump).unwrap()["items"].take();
        items.as_array_mut().unwrap().iter_mut().for_each(|object| object["metadata"]["resourceVersion"] = Value::Null);
        items
    };
    let (first, folder) = (play(&example(), 1), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("dump.json"), &first.dump).unwrap();
    fs::write(
        folder.path().join(FILES[0]),
        "{duration: 59m, load: [dump.json], nodeGroups: [{name: general, size: 3}]}",
    )
    .unwrap();
    let second = play(folder.path(), 2);
    assert_eq!(second.json["start"], "2026-01-05T00:20:00Z");
    assert!(objects(&second.dump) == objects(&first.dump));
}

#[test]
fn other_encodings_and_line_breaks_give_the_same_journal() {
    let windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf8 = rewritten(|text| windows(text).into());
    let utf16 = rewritten(|text| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect());
    let returns_only = rewritten(|text| text.replace('\n', "\r").into());
    let clean = play(&example(), 1).journal;
    for folder in [utf8, utf16, returns_only] {
        assert!(play(folder.path(), 1).journal == clean);
    }
}

#[test]
fn a_legacy_encoding_is_refused_at_its_first_strange_byte() {
    let folder = rewritten(|text| [b"# one\n# caf\xe9\n", text.as_bytes()].concat());
    let problem = read_scenario(&folder.path().join(FILES[0]), None).err().unwrap().to_string();
    assert!(problem.contains("scenario.yaml:2:6: this is not UTF-8 text"), "{problem}");
}

#[test]
fn a_snapshot_loads_to_the_same_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let (scenario, snapshot) = (folder.path().join("scenario.yaml"), folder.path().join("snapshot.json"));
    let after_loading = |file: &std::path::Path| {
        std::fs::write(&scenario, format!("{{duration: 1m, load: [{file:?}]}}")).unwrap();
        let variant = read_scenario(&scenario, None).unwrap().remove(0);
        variant.play(Outputs { snapshot: Some(&snapshot), ..Outputs::default() }).unwrap();
        let mut saved = towtank_model::codec::json::decode(&std::fs::read(&snapshot).unwrap()).unwrap().value;
        for list in ["nodes", "pods"] {
            saved[list].edit_items(|object| drop(object["metadata"].remove("resourceVersion")));
        }
        saved
    };
    let first = after_loading(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/simulator-export.yml").as_ref());
    assert_eq!(first["pods"][0]["spec"]["nodeName"].text(), "small");
    assert_eq!(first["schedulerConfig"]["profiles"][0]["pluginConfig"][0]["name"].text(), "NodeResourcesFit");
    assert_eq!(after_loading(&snapshot), first);
}
