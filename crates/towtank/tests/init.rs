//! From an export to a comparison in two commands.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const PLATFORMS: [&str; 5] = ["eks", "gke", "aks", "karpenter", "unlabelled"];

/// Standard output if it succeeds, and else standard error.
fn towtank(folder: &TempDir, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_towtank")).current_dir(folder).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// A folder that holds `my export`.
fn exported(platform: &str) -> TempDir {
    let (folder, samples) = (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports"));
    let export = folder.path().join("my export");
    fs::create_dir(&export).unwrap();
    for name in [platform, "workloads"].map(|stem| format!("{stem}.yaml")) {
        fs::copy(samples.join(&name), export.join(&name)).unwrap();
    }
    folder
}

#[test]
fn groups_and_their_limits_are_recognised() {
    let written = PLATFORMS.map(|platform| {
        let scenario = towtank(&exported(platform), &["init", "my export", "-o", "-"]).unwrap();
        let part = &scenario[scenario.find("nodeGroups:").unwrap()..scenario.find("\n  - {at: 30m").unwrap()];
        format!("=== {platform}\n{part}\n")
    });
    let expected = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports/recognised.txt");
    assert_eq!(written.concat(), fs::read_to_string(expected).unwrap());
}

#[test]
fn the_scenario_shows_what_patience_costs_and_saves() {
    for platform in PLATFORMS {
        let folder = exported(platform);
        fs::create_dir(folder.path().join("plans")).unwrap();
        towtank(&folder, &["init", "my export", "-o", "plans/first.yaml"]).unwrap();
        let report = towtank(&folder, &["run", "plans/first.yaml", "-o", "json"]).unwrap();
        let answer = &serde_json::from_str::<Value>(&report).unwrap()["answer"];
        let both = |figure: &str| [0, 1].map(|variant| answer[variant]["figures"][figure]["mean"].as_f64().unwrap());
        let ([added, added_patiently], [hours, patient_hours]) = (both("nodesAdded"), both("nodeHours"));
        assert!(added > added_patiently && added_patiently > 0.0, "{platform}: {added} against {added_patiently}");
        assert!(hours < patient_hours, "{platform}: {hours} against {patient_hours}");
        assert!(both("nodesRemoved").iter().all(|removed| *removed > 0.0), "{platform}");
        let costliest = answer[1]["idleCauses"][0].to_string();
        assert!(costliest.contains("scale-down-unneeded-time"), "{platform}: {costliest}");
    }
}

#[test]
fn no_file_is_replaced_unasked() {
    let folder = exported("aks");
    let scenario = folder.path().join("scenario.yaml");
    fs::write(&scenario, "mine").unwrap();
    assert!(towtank(&folder, &["init", "my export"]).unwrap_err().starts_with("error: scenario.yaml exists"));
    assert_eq!(fs::read_to_string(&scenario).unwrap(), "mine");
    towtank(&folder, &["init", "my export", "--force"]).unwrap();
    assert!(fs::read_to_string(&scenario).unwrap().contains("load: [\"./my export\"]"));
    let refusal = towtank(&folder, &["init", "my export/aks.yaml", "-o", "my export/aks.yaml", "--force"]).unwrap_err();
    assert!(refusal.contains("would overwrite its own export"), "{refusal}");
}

#[test]
fn an_export_without_nodes_or_without_workloads_still_plays() {
    for half in ["my export/workloads.yaml", "my export/eks.yaml"] {
        let folder = exported("eks");
        towtank(&folder, &["init", half]).unwrap();
        assert!(towtank(&folder, &["run", "scenario.yaml"]).unwrap().contains("patient"));
    }
}
