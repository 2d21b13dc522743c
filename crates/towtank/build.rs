//! Says how the binary is linked, and lists the files that `towtank example` writes.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

/// Not a trace that was downloaded into an example, nor a program that was built there.
const EXTENSIONS: [&str; 8] = ["yaml", "yml", "json", "jsonl", "md", "go", "mod", "sum"];

fn main() -> Result<(), Box<dyn Error>> {
    // Relocating the binary's tables would be a sixth of its start. The price is an address that is not random.
    if env::var("TARGET")?.ends_with("-linux-gnu") && env::var("PROFILE")? == "release" {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    list_examples()
}

/// `bundled` is a link to the repository's examples, as a packaged crate can embed only what lies within it.
fn list_examples() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=bundled");
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("bundled");
    if !folder.is_dir() {
        return Err("`bundled` must lead to the examples: check out with git's core.symlinks=true".into());
    }
    let mut rows = String::new();
    // A crate among the examples builds only within the workspace.
    let entries = WalkDir::new(&folder).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !entry.path().join("Cargo.toml").exists()) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|end| EXTENSIONS.iter().any(|known| end == *known)) {
            writeln!(rows, "({:?}, include_bytes!({path:?})),", path.strip_prefix(&folder)?)?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("examples.rs"), format!("&[{rows}]"))?)
}
