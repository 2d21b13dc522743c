//! The committed table of facts is what its generator prints.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use towtank_suites::{Process, Reference, programs_folder};

/// From cold, Go first fetches and compiles Kubernetes' types.
const GO_PATIENCE: Duration = Duration::from_secs(15 * 60);

#[test]
fn the_table_is_fresh() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let reference = Reference::start(&[])?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([programs_folder()?].into_iter().chain(env::split_paths(&inherited)))?;
    let mut generator = Command::new("go");
    generator.current_dir(root.join("tools/facts")).env("PATH", path);
    generator.args(["run", ".", "-kubeconfig"]).arg(reference.kubeconfig());
    let generated = Process::spawn(&mut generator)?.finish(GO_PATIENCE)?.success()?;

    let committed = fs::read_to_string(root.join("crates/model/facts/kubernetes.txt"))?;
    for (index, (committed, generated)) in committed.lines().zip(generated.lines()).enumerate() {
        assert_eq!(committed, generated, "line {} of the table is stale", index + 1);
    }
    assert_eq!(committed.len(), generated.len(), "the table ends in the wrong place");
    Ok(())
}
