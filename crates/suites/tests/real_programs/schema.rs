//! A JSON Schema validator, given what `towtank schema` prints, judges scenarios as `towtank run` does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use towtank_suites::towtank_binary;

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}";
const NODE: &str = "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {a: b}}}";

fn towtank(command: &str, file: Option<&Path>) -> Output {
    Command::new(towtank_binary().unwrap()).arg(command).args(file).output().unwrap()
}

/// For each file, `valid` or a complaint.
fn verdicts(files: &[PathBuf]) -> Vec<String> {
    let schema = tempfile::NamedTempFile::new().unwrap();
    fs::write(&schema, towtank("schema", None).stdout).unwrap();
    let mut python = Command::new(std::env::var_os("TOWTANK_PYTHON").expect("tools/real-programs sets TOWTANK_PYTHON"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_programs/python/validate.py"));
    let output = python.arg(schema.path()).args(files).output().unwrap();
    let verdicts: Vec<String> = str::from_utf8(&output.stdout).unwrap().lines().map(Into::into).collect();
    assert!(output.status.success() && verdicts.len() == files.len(), "{}", String::from_utf8_lossy(&output.stderr));
    verdicts
}

#[test]
fn every_example_is_valid() {
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap();
    let mut files: Vec<PathBuf> = examples.map(|example| example.unwrap().path().join("scenario.yaml")).collect();
    files.retain(|file| file.exists());
    assert!(files.len() >= 6);
    files.iter().zip(verdicts(&files)).for_each(|(file, verdict)| assert_eq!(verdict, "valid", "{}", file.display()));
}

#[test]
fn the_schema_and_the_reader_agree() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pod.yaml"), POD).unwrap();
    fs::write(folder.path().join("node.yaml"), NODE).unwrap();
    fs::write(folder.path().join("a.csv"), "time,value\n0,1\n").unwrap();
    let cases: Vec<&str> = include_str!("schema.txt").lines().filter(|line| !line.starts_with('#')).collect();
    let write = |(number, case): (usize, &&str)| {
        let file = folder.path().join(format!("{number}.yaml"));
        let duration = if case.contains("duration") { "" } else { "duration: 1s, " };
        fs::write(&file, format!("{{{duration}{}}}", &case[2..])).unwrap();
        file
    };
    let files: Vec<PathBuf> = cases.iter().enumerate().map(write).collect();
    for ((case, file), verdict) in cases.iter().zip(&files).zip(verdicts(&files)) {
        let (played, is_valid) = (towtank("run", Some(file)), case.starts_with('+'));
        assert_eq!(played.status.code(), Some(if is_valid { 0 } else { 2 }), "{case}: {played:?}");
        assert_eq!(verdict == "valid", is_valid, "{case}: {verdict}");
    }
}
