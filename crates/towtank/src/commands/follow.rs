//! `up --follow`: keeps a copy in step with its source. Its only requests are lists and watches.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::future::join_all;
use futures_util::{AsyncBufReadExt, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use towtank_api::Api;
use towtank_model::codec::json;
use towtank_model::{Key, Resource, Value};
use towtank_scenario::Echo;

use super::live_copy::{Listed, Source, escaped};

/// The source's own controllers make and delete the Pods, and these would do it a second time.
pub const CONTROLLERS: [&str; 9] = [
    "*",
    "-cronjob-controller",
    "-daemonset-controller",
    "-deployment-controller",
    "-garbage-collector-controller",
    "-job-controller",
    "-replicaset-controller",
    "-replicationcontroller-controller",
    "-statefulset-controller",
];

/// The source is asked to end each watch, so that a connection that stays silent for longer is known to be dead.
const WATCH_SECONDS: u64 = 120;
const LONGEST_SILENCE: Duration = Duration::from_secs(WATCH_SECONDS + 15);

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const MOST_WAITING_NEWS: usize = 1_000;

enum News {
    Changed(Value),
    Deleted(Key),
    Listed(Resource, Vec<Value>),
}

/// Goes on from the lists that have been loaded, and never ends.
pub async fn follow(source: &Source, lists: Vec<Listed>, api: &Api) {
    let mut echo = Echo::new(api, &source.cluster.server.to_string());
    let (news, mut inbox) = mpsc::channel(MOST_WAITING_NEWS);
    let mut watchers = Vec::new();
    for Listed { path, resource, version, objects } in lists {
        echo.adopt(&resource, &objects);
        let (version, news) = (Some(version), news.clone());
        watchers.push(Watcher { source, path, resource, version, news, pause: FIRST_PAUSE }.run());
    }
    let repeat = async {
        while let Some(news) = inbox.recv().await {
            let outcome = match news {
                News::Changed(tree) => echo.put(tree).await,
                News::Deleted(key) => echo.remove(&key).await,
                News::Listed(resource, objects) => echo.replace(&resource, objects).await,
            };
            let summary = echo.take_summary();
            for trouble in outcome.err().map(|problem| problem.to_string()).into_iter().chain(summary.skips()) {
                tracing::warn!(logger = "follow", "a change was not copied: {trouble}");
            }
        }
    };
    tokio::join!(join_all(watchers), repeat);
}

struct Watcher<'a> {
    source: &'a Source,
    path: String,
    resource: Resource,
    /// Where the next watch starts. `None` if the source no longer has the changes since then.
    version: Option<String>,
    news: mpsc::Sender<News>,
    pause: Duration,
}

impl Watcher<'_> {
    async fn run(mut self) {
        loop {
            let outcome = self.watch().await;
            if let Err(error) = &outcome
                && self.pause == FIRST_PAUSE
            {
                let resource = self.resource.as_str();
                tracing::warn!(logger = "follow", "cannot watch {resource}, and will keep trying: {error}");
            }
            sleep(self.pause).await;
            self.pause = if outcome.is_ok() { FIRST_PAUSE } else { LONGEST_PAUSE.min(self.pause * 2) };
        }
    }

    async fn list_again(&mut self) -> anyhow::Result<String> {
        let listed = self.source.list(&self.path, &self.resource).await?;
        self.news.send(News::Listed(listed.resource, listed.objects)).await?;
        Ok(self.version.insert(listed.version).clone())
    }

    async fn watch(&mut self) -> anyhow::Result<()> {
        let version = match self.version.clone() {
            Some(version) => version,
            None => self.list_again().await?,
        };
        let options = format!("watch=true&allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}");
        let request = self.source.get(&self.path, &format!("{options}&resourceVersion={}", escaped(&version)))?;
        let answer = self.source.cluster.client.request_stream(request);
        let answer = timeout(LONGEST_SILENCE, answer).await.context("no answer in time")?;
        // 504 is for a version that lies ahead, as after the source was restored from a backup.
        if matches!(&answer, Err(kube::Error::Api(status)) if matches!(status.code, 410 | 504)) {
            self.version = None;
        }
        let mut lines = pin!(answer?.lines());
        while let Some(line) = timeout(LONGEST_SILENCE, lines.next()).await.context("the watch went silent")? {
            self.pass_on(&json::decode(line?.as_bytes())?.value).await?;
            self.pause = FIRST_PAUSE;
        }
        Ok(())
    }

    async fn pass_on(&mut self, event: &Value) -> anyhow::Result<()> {
        let object = &event["object"];
        match event["type"].text() {
            "ADDED" | "MODIFIED" => self.news.send(News::Changed(object.clone())).await?,
            "DELETED" => self.news.send(News::Deleted(self.resource.key_of(object))).await?,
            "BOOKMARK" => {}
            _ => {
                self.version = None;
                bail!("{}", object["message"].text());
            }
        }
        self.version = Some(object["metadata"]["resourceVersion"].text().into());
        Ok(())
    }
}
