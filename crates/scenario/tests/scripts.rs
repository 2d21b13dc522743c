//! Plays every case in `scripts/`, and holds what it prints to a snapshot.
//!
//! A case starts with `=== title`, and each of its files with `-- name`. Its scenario is the file `scenario.yaml`, or
//! else one that loads the first file's top folder. `-- show` lists objects, as `Kind/name` and perhaps a field: they
//! are printed from the dump, after the import's summary and in place of the report. `-- brief` leaves out the
//! variants' detail.

use std::fs;
use std::path::Path;

use towtank_model::Value;
use towtank_model::codec::{json, yaml};
use towtank_scenario::{Outputs, Problem, Scenario};

#[test]
fn scripts() {
    insta::glob!("scripts/*.txt", |path| {
        let script = format!("\n{}", fs::read_to_string(path).unwrap());
        let transcripts: Vec<String> = script.split("\n=== ").skip(1).map(transcript).collect();
        insta::assert_snapshot!(transcripts.join("\n"));
    });
}

fn transcript(case: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut sections = case.split("\n-- ");
    let title = sections.next().unwrap();
    let files: Vec<(&str, &str)> = sections.map(|section| section.split_once('\n').unwrap_or((section, ""))).collect();
    let top = files[0].0.split('/').next().unwrap();
    fs::write(folder.path().join("scenario.yaml"), format!("duration: 1m\nload: [{top}]")).unwrap();
    for (name, text) in &files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    }
    let shown = files.iter().find(|(name, _)| *name == "show").map(|(_, objects)| *objects);
    let printed = play(folder.path(), shown, files.iter().any(|(name, _)| *name == "brief"))
        .unwrap_or_else(|problem| format!("error: {problem}\n"));
    format!("=== {title}\n{}", printed.replace(&format!("{}/", folder.path().display()), ""))
}

fn play(folder: &Path, shown: Option<&str>, is_brief: bool) -> Result<String, Problem> {
    let dump = folder.join("dump.json");
    let scenario = Scenario::read(&folder.join("scenario.yaml"), None, None)?;
    let report = scenario.play(Outputs { dump: shown.and(Some(&dump)), ..Outputs::default() }, 2)?;
    let failures: String = report.failures().iter().map(|failure| format!("failed: {failure}\n")).collect();
    let report = if is_brief { report.to_string() } else { format!("{report:#}") };
    let Some(shown) = shown else { return Ok(report + &failures) };
    let objects = json::decode(&fs::read(dump).unwrap()).unwrap().value;
    let summary = report.lines().skip_while(|line| !line.starts_with("Loaded")).take_while(|line| !line.is_empty());
    let summary = summary.map(|line| format!("{line}\n"));
    Ok(summary.chain(shown.lines().map(|line| show(objects["items"].items(), line))).collect())
}

fn show(objects: &[Value], line: &str) -> String {
    let (wanted, field) = line.split_once(' ').unwrap_or((line, "metadata.name"));
    let name = |object: &Value| format!("{}/{}", object["kind"].text(), object["metadata"]["name"].text());
    let object = objects.iter().find(|object| name(object) == wanted).cloned().unwrap_or_default();
    let mut text = Vec::new();
    yaml::encode(&towtank_model::value!({line: field.split('.').fold(&object, |value, step| &value[step])}), &mut text);
    String::from_utf8(text).unwrap()
}
