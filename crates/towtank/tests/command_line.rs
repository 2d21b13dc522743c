//! What someone with only the binary and an empty folder meets.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

fn towtank(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_towtank"));
    command.current_dir(folder).args(line.split_whitespace());
    command
}

/// Standard output if it succeeds in silence, and else standard error.
fn ask(folder: &TempDir, line: &str) -> Result<String, String> {
    let Output { status, stdout, stderr } = towtank(folder, line).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if status.success() && stderr.is_empty() { Ok(text(stdout)) } else { Err(text(stderr)) }
}

#[test]
fn an_example_plays_from_an_empty_folder() {
    let folder = TempDir::new().unwrap();
    assert!(ask(&folder, "example").unwrap().lines().any(|line| line.starts_with("cool-downs ")));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let written = ask(&folder, "example cool-downs simulator-export").unwrap();
    let expected = "examples/cool-downs/scenario.yaml examples/cool-downs/workloads.yaml examples/simulator-export.yml";
    assert_eq!(written.lines().collect::<Vec<_>>().join(" "), expected);
    assert!(ask(&folder, "run examples/cool-downs/scenario.yaml").unwrap().contains("Expectations: 3 met."));
}

#[test]
fn the_examples_are_those_of_the_repository() {
    let (folder, repository) = (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let written = ask(&folder, "example --all").unwrap();
    assert!(written.contains("examples/operator/config/crd.yaml\n") && !written.contains("rust-operator"));
    for path in written.lines() {
        assert_eq!(fs::read(folder.path().join(path)).unwrap(), fs::read(repository.join(path)).unwrap(), "{path}");
    }
}

#[test]
fn an_example_replaces_no_file_unasked() {
    let folder = TempDir::new().unwrap();
    assert_eq!(ask(&folder, "example shop").unwrap(), ask(&folder, "example shop").unwrap());
    let scenario = folder.path().join("examples/shop/scenario.yaml");
    fs::write(&scenario, "mine").unwrap();
    let refusal = ask(&folder, "example packing shop").unwrap_err();
    assert!(refusal.starts_with("error: examples/shop/scenario.yaml differs"), "{refusal}");
    assert!(fs::read_to_string(&scenario).unwrap() == "mine" && !folder.path().join("examples/packing").exists());
    ask(&folder, "example shop --force").unwrap();
    assert!(fs::read_to_string(&scenario).unwrap().contains("duration:"));
    assert!(ask(&folder, "example shpo").unwrap_err().contains("did you mean \"shop\"?"));
}
