//! Writes the kubeconfig of `towtank up`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tempfile::NamedTempFile;
use towtank_model::Value;
use towtank_model::codec::yaml;

/// A file that only its owner can read, and that appears whole or not at all.
pub struct KubeconfigFile {
    draft: NamedTempFile,
    /// Without one, the draft is the file, and goes when this is dropped.
    destination: Option<PathBuf>,
}

impl KubeconfigFile {
    /// Fails early, before a long load, if the file cannot or should not be written.
    pub fn prepare(destination: Option<PathBuf>) -> anyhow::Result<KubeconfigFile> {
        let mut builder = tempfile::Builder::new();
        let Some(path) = destination else {
            let draft =
                builder.prefix("towtank-").suffix(".kubeconfig").tempfile().context("cannot create a kubeconfig")?;
            return Ok(KubeconfigFile { draft, destination: None });
        };
        let path = std::path::absolute(path)?;
        refuse_to_replace_another(&path)?;
        let folder = path.parent().unwrap_or(&path);
        let draft = std::fs::create_dir_all(folder).and_then(|()| builder.prefix(".towtank-").tempfile_in(folder));
        Ok(KubeconfigFile {
            draft: draft.with_context(|| format!("cannot write {}", path.display()))?,
            destination: Some(path),
        })
    }

    /// Returns the file's path, and a guard that removes a file of towtank's own.
    pub fn write(mut self, kubeconfig: &Value) -> anyhow::Result<(PathBuf, Option<NamedTempFile>)> {
        let mut text = Vec::new();
        yaml::encode(kubeconfig, &mut text);
        self.draft.write_all(&text).context("cannot write the kubeconfig")?;
        let Some(path) = self.destination else { return Ok((self.draft.path().into(), Some(self.draft))) };
        self.draft
            .persist(&path)
            .map_err(|failure| failure.error)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok((path, None))
    }
}

/// The file is replaced whole, which would lose another cluster's credentials.
fn refuse_to_replace_another(path: &Path) -> anyhow::Result<()> {
    let existing = std::fs::read(path)
        .ok()
        .and_then(|bytes| yaml::decode(&bytes).ok())
        .map(|decoded| decoded.value)
        .unwrap_or_default();
    if let Some(other) = existing["clusters"].items().iter().find(|cluster| cluster["name"] != "towtank") {
        bail!(
            "{} is the kubeconfig of the cluster {}, and would be replaced: name another file",
            path.display(),
            other["name"]
        );
    }
    Ok(())
}
