//! The two servers. The reference's answers are kept on disk, and it starts only when one is missing.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use ring::digest::{SHA256, digest};
use tempfile::NamedTempFile;
use towtank_model::schema::facts;
use towtank_suites::{Access, Connection, Reference, Towtank};

use crate::case::Case;
use crate::compare::{Difference, compare, complaint};
use crate::play::{Answer, Player};

/// Raise it when the same text would be sent, or its answer recorded, in another way.
const RECORDING: u32 = 1;
const AT_ONCE: usize = 16;

/// Cases that share a pair of servers.
#[derive(Default)]
pub struct Batch {
    /// Played first, and not compared.
    pub setup: Case,
    pub cases: Vec<Case>,
    /// Whether each case builds on those before it.
    pub is_ordered: bool,
}

pub struct Outcome {
    /// For each request that the reference got, the gist of its refusal, if any.
    pub refusals: Vec<Option<String>>,
    pub differences: Vec<Difference>,
}

impl Outcome {
    pub fn agrees(&self) -> bool {
        self.differences.iter().all(|difference| difference.is_wording)
    }
}

pub struct Sides<'a> {
    batch: &'a Batch,
    cache: PathBuf,
    /// All that an answer depends on, besides its own case.
    context: String,
    reference: Option<(Reference, Player)>,
}

impl<'a> Sides<'a> {
    pub fn new(batch: &'a Batch) -> Result<Self> {
        let home = || Some(Path::new(&env::var_os("HOME")?).join(".cache"));
        let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home).context("HOME is not set")?;
        let cache = caches.join(format!("towtank/answers-{}-{RECORDING}", facts().kubernetes_version));
        fs::create_dir_all(&cache).with_context(|| format!("creating {}", cache.display()))?;
        let others = batch.cases.iter().filter(|_| batch.is_ordered);
        let context = hash(&others.chain([&batch.setup]).map(Case::text).collect::<String>());
        Ok(Self { batch, cache, context, reference: None })
    }

    /// Plays `cases` on a new towtank.
    pub async fn outcomes(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        self.record_missing(cases).await?;
        let towtank = Towtank::start(&["--components", "none"])?;
        let player = self.prepare(&towtank.kubeconfig(), Duration::ZERO, Duration::from_millis(100)).await?;
        let mut outcomes = play_all(&player, cases.iter().enumerate().collect(), |place, case, ours| {
            let expected: Vec<Answer> = serde_json::from_slice(&fs::read(self.file(place, case))?)?;
            let refusals = expected.iter().map(|answer| (!answer.is_success()).then(|| complaint(answer))).collect();
            let outcome = Outcome { refusals, differences: compare(case, expected, ours) };
            match outcome.agrees() {
                true => drop(fs::remove_file(self.mark(place, case))),
                false => fs::write(self.mark(place, case), "")?,
            }
            Ok((place, outcome))
        })
        .await?;
        outcomes.sort_by_key(|(place, _)| *place);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }

    pub fn differed_last_time(&self, place: usize, case: &Case) -> bool {
        self.mark(place, case).exists()
    }

    fn mark(&self, place: usize, case: &Case) -> PathBuf {
        self.file(place, case).with_extension("differed")
    }

    /// Makes the next run ask a new reference for this case again.
    pub fn forget(&mut self, place: usize, case: &Case) {
        // Another run may have removed it first.
        fs::remove_file(self.file(place, case)).ok();
        self.reference = None;
    }

    async fn record_missing(&mut self, cases: &[Case]) -> Result<()> {
        let is_missing = |&(place, case): &(usize, &Case)| !self.file(place, case).exists();
        let mut missing: Vec<_> = cases.iter().enumerate().filter(is_missing).collect();
        if missing.is_empty() {
            return Ok(());
        }
        if self.batch.is_ordered {
            missing = cases.iter().enumerate().collect();
        }
        let player = match &self.reference {
            Some((_, player)) => player.clone(),
            None => {
                eprintln!("Starting the reference for {} cases that it has not answered yet.", missing.len());
                let reference = Reference::start(&["--watch-cache=false"])?;
                let (pause, patience) = (Duration::from_millis(500), Duration::from_secs(30));
                let player = self.prepare(&reference.kubeconfig(), pause, patience).await?;
                self.reference.insert((reference, player)).1.clone()
            }
        };
        play_all(&player, missing, |place, case, answers| self.keep(place, case, &answers)).await?;
        Ok(())
    }

    fn keep(&self, place: usize, case: &Case, mut answers: &[Answer]) -> Result<()> {
        if let Some(lost) = answers.iter().position(|answer| answer.code == 0) {
            let complaint = format!("{}: no answer from the reference: {}", case.title, answers[lost].body);
            // A handler that panics resets its stream. Any other loss may mean that the server is gone.
            anyhow::ensure!(complaint.contains("stream error received"), complaint);
            eprintln!("{complaint}. Only the requests before it are compared.");
            answers = &answers[..lost];
        }
        // Renamed into place, since other runs read the same folder.
        let file = NamedTempFile::new_in(&self.cache)?;
        fs::write(&file, serde_json::to_vec(answers)?)?;
        file.persist(self.file(place, case))?;
        Ok(())
    }

    async fn prepare(&self, kubeconfig: &Path, pause: Duration, patience: Duration) -> Result<Player> {
        let player = Player { connection: Connection::open(&Access::read(kubeconfig)?).await?, pause, patience };
        player.clone().play(&self.batch.setup).await?;
        Ok(player)
    }

    fn file(&self, place: usize, case: &Case) -> PathBuf {
        let place = if self.batch.is_ordered { place } else { 0 };
        self.cache.join(hash(&format!("{} {place} {}", self.context, case.text())))
    }
}

fn hash(text: &str) -> String {
    digest(&SHA256, text.as_bytes()).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Those that must be alone go first, in order.
async fn play_all<T>(
    player: &Player,
    cases: Vec<(usize, &Case)>,
    finish: impl Fn(usize, &Case, Vec<Answer>) -> Result<T>,
) -> Result<Vec<T>> {
    let (alone, together): (Vec<_>, Vec<_>) = cases.into_iter().partition(|(_, case)| case.is_alone);
    let mut results = Vec::new();
    for (cases, at_once) in [(alone, 1), (together, AT_ONCE)] {
        let finish = &finish;
        let play = |(place, case)| async move { finish(place, case, player.clone().play(case).await?) };
        results.extend(stream::iter(cases).map(play).buffer_unordered(at_once).try_collect::<Vec<T>>().await?);
    }
    Ok(results)
}
