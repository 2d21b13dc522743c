//! Writes the kubeconfig of `towtank up`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tempfile::NamedTempFile;
use towtank_model::Value;
use towtank_model::codec::yaml;

/// A file that only its owner can read, and that appears whole or not at all.
pub struct KubeconfigFile {
    /// Without one, the file is a temporary one of towtank's own.
    destination: Option<PathBuf>,
}

impl KubeconfigFile {
    /// Fails if the file should not be written.
    pub fn prepare(destination: Option<PathBuf>) -> anyhow::Result<KubeconfigFile> {
        let file = KubeconfigFile { destination: destination.map(std::path::absolute).transpose()? };
        file.destination.as_deref().map(refuse_to_replace_another).transpose()?;
        Ok(file)
    }

    /// Fails if the file cannot be written, which is best known before a long load.
    pub fn rehearse(&self) -> anyhow::Result<()> {
        self.draft().map(drop)
    }

    fn draft(&self) -> anyhow::Result<NamedTempFile> {
        let folder = self.destination.as_deref().and_then(Path::parent).map_or_else(std::env::temp_dir, Path::to_owned);
        std::fs::create_dir_all(&folder)
            .and_then(|()| tempfile::Builder::new().prefix("towtank-").suffix(".kubeconfig").tempfile_in(&folder))
            .with_context(|| format!("cannot write a kubeconfig in {}", folder.display()))
    }

    /// Returns the file's path, and a guard that removes a temporary one.
    pub fn write(self, kubeconfig: &Value) -> anyhow::Result<(PathBuf, Option<NamedTempFile>)> {
        let (mut text, mut draft) = (Vec::new(), self.draft()?);
        yaml::encode(kubeconfig, &mut text);
        draft.write_all(&text).context("cannot write the kubeconfig")?;
        let Some(path) = self.destination else { return Ok((draft.path().into(), Some(draft))) };
        draft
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
