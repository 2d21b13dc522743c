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

#[test]
fn the_version_names_that_of_kubernetes() {
    let version = ask(&TempDir::new().unwrap(), "--version").unwrap();
    assert!(version.starts_with(concat!("towtank ", env!("CARGO_PKG_VERSION"), " (Kubernetes v1.34.")), "{version}");
}

#[test]
fn there_is_no_colour_in_a_pipe_or_under_no_color() {
    let folder = TempDir::new().unwrap();
    ask(&folder, "example shop").unwrap();
    let is_coloured = |line: &str, variables: &[&str]| {
        let output =
            towtank(&folder, line).env_clear().envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        [output.stdout, output.stderr].concat().contains(&0x1b)
    };
    assert!(is_coloured("run --help", &["CLICOLOR_FORCE"]));
    for line in ["run --help", "run --no-such-flag", "run -v 1 examples/shop/scenario.yaml"] {
        assert!(!is_coloured(line, &[]) && !is_coloured(line, &["CLICOLOR_FORCE", "NO_COLOR"]), "{line}");
    }
}

#[test]
fn a_reader_that_has_left_changes_no_exit_code() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("failing.yaml"), "{duration: 1s, expect: [{figure: nodes, above: 0}]}").unwrap();
    for (line, code) in [
        ("--version", 0),
        ("--help", 0),
        ("schema", 0),
        ("completion zsh", 0),
        ("example shop", 0),
        ("envtest assets", 0),
        ("init examples/shop/shop.yaml", 0),
        ("init examples/shop/shop.yaml -o -", 0),
        ("run failing.yaml", 1),
        ("run absent.yaml", 2),
    ] {
        let (_, pipe) = std::io::pipe().unwrap();
        let status = towtank(&folder, line).stdout(pipe.try_clone().unwrap()).stderr(pipe).status().unwrap();
        assert_eq!(status.code(), Some(code), "{line}");
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = TempDir::new().unwrap();
    let script = ask(&folder, "completion bash").unwrap();
    let trial = r#"
        try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _towtank towtank "${!#}" ""; echo "${COMPREPLY[*]}"; }
        try towtank mer
        try towtank run --sha"#;
    fs::write(folder.path().join("trial"), script + trial).unwrap();
    let output = Command::new("bash").arg(folder.path().join("trial")).output().unwrap();
    assert_eq!(str::from_utf8(&output.stdout).unwrap(), "merge\n--shard\n", "{output:?}");
}
