//! What `up` takes from another cluster: a copy, its changes as they come, or a recording of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use towtank_api::Api;
use towtank_scenario::{Import, Recording};

use super::follow::follow;
use super::live_copy::{Listed, Source};
use crate::output;

#[derive(clap::Args)]
#[group(id = "feed")]
pub struct Arguments {
    /// Start with a copy of the workloads, Nodes and storage of a live cluster, which is only read
    #[arg(long, value_name = "FILE")]
    pub from_kubeconfig: Option<PathBuf>,
    /// Keep the copy in step with that cluster, but schedule its new Pods here
    #[arg(long, requires = "from_kubeconfig")]
    pub follow: bool,
    /// Copy only the objects with these labels, such as env=prod
    #[arg(short = 'l', long, value_name = "SELECTOR", requires = "from_kubeconfig")]
    selector: Option<String>,
    /// Play a recording of kube-scheduler-simulator's sched-recorder, at its own pace
    #[arg(long, value_name = "FILE", conflicts_with = "follow")]
    replay: Option<PathBuf>,
}

/// The changes that arrive while the cluster runs.
pub enum Feed {
    Nothing,
    Live(Box<Source>, Vec<Listed>),
    Recorded(Recording),
}

impl Arguments {
    /// Adds the copy to `import`, and returns the notices about it. `written` is the kubeconfig that `up` will write.
    pub async fn open(&self, import: &mut Import, written: Option<&Path>) -> anyhow::Result<(Feed, Vec<String>)> {
        let recorded = self.replay.as_deref().map(Recording::read).transpose()?.map_or(Feed::Nothing, Feed::Recorded);
        let Some(path) = &self.from_kubeconfig else { return Ok((recorded, Vec::new())) };
        let real_path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let written = written.and_then(|path| path.canonicalize().ok());
        ensure!(written != Some(real_path), "--kubeconfig would overwrite the file of --from-kubeconfig");
        let source = Source::connect(path, self.selector.as_deref().unwrap_or_default()).await?;
        let (lists, notices) = source.list_all().await?;
        lists.iter().for_each(|listed| import.add_objects(&listed.path, &listed.objects));
        Ok((if self.follow { Feed::Live(Box::new(source), lists) } else { recorded }, notices))
    }
}

impl Feed {
    /// Ends only if a change of a recording is refused.
    pub async fn run(self, api: Arc<Api>) -> anyhow::Result<()> {
        match self {
            Feed::Nothing => {}
            Feed::Live(source, lists) => follow(&source, lists, &api).await,
            Feed::Recorded(recording) => replay(recording, &api).await?,
        }
        std::future::pending().await
    }
}

async fn replay(recording: Recording, api: &Api) -> anyhow::Result<()> {
    let mut replay = recording.start(api);
    while let Some(due) = replay.due() {
        tokio::time::sleep(due.duration_since(api.now()).try_into().unwrap_or_default()).await;
        replay.play_due().await?;
    }
    let (played, summary) = replay.finish();
    output::remark(format_args!("Replayed {played}. {summary}"));
    Ok(())
}
