//! The two control planes, and which scripts may be played at once on each.

use std::path::Path;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use towtank_suites::{Access, PATIENCE, Reference, Towtank, WITHOUT_ADMISSION};

use crate::api::Api;
use crate::cleanup::clean_up;
use crate::player::Player;
use crate::script::Script;
use crate::transcript::Transcript;

const SCRIPTS_AT_ONCE: usize = 4;
const TOWTANK_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub enum Purpose {
    Check,
    Record,
}

/// Plays each script on a new towtank, and returns the names of those that failed.
pub fn on_towtank(scripts: &[Script]) -> Vec<String> {
    play_all("towtank", scripts.iter().collect(), SCRIPTS_AT_ONCE, |script| {
        let towtank = Towtank::start(&["--components=controllers,scheduler", WITHOUT_ADMISSION])?;
        let api = Api::open(&Access::read(&towtank.kubeconfig())?)?;
        Player::new(&api, script, TOWTANK_PATIENCE).check(&Transcript::read(script)?)
    })
}

/// Plays all the scripts on one real control plane, and returns the names of those that failed.
pub fn on_reference(scripts: &[Script], purpose: Purpose) -> Result<Vec<String>> {
    // The real controllers race with each other, so a script that fails gets one more try, on a new control plane.
    let failures = on_new_reference(scripts.iter().collect(), purpose)?;
    let has_failed = |script: &&Script| failures.iter().any(|failure| failure.split(' ').next() == Some(&script.name));
    if failures.is_empty() {
        Ok(failures)
    } else {
        on_new_reference(scripts.iter().filter(has_failed).collect(), purpose)
    }
}

fn on_new_reference(scripts: Vec<&Script>, purpose: Purpose) -> Result<Vec<String>> {
    let mut reference = Reference::start(&["--watch-cache=false", WITHOUT_ADMISSION])?;
    reference.add_scheduler_and_controllers()?;
    let access = Access::read(&reference.kubeconfig())?;
    let warm_up = Script::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential/warm-up.txt"))?;
    play_and_clean_up(&access, &warm_up, Purpose::Check).context("waiting for the real controllers and scheduler")?;

    let api = Api::open(&access)?;
    let (alone, overlapping) = scripts.into_iter().partition(|script| script.reaches_beyond_namespaces(&api));
    let play = |script: &Script| play_and_clean_up(&access, script, purpose);
    Ok([play_all("reference", overlapping, SCRIPTS_AT_ONCE, play), play_all("reference", alone, 1, play)].concat())
}

fn play_and_clean_up(access: &Access, script: &Script, purpose: Purpose) -> Result<()> {
    let api = Api::open(access)?;
    let mut player = Player::new(&api, script, PATIENCE);
    let played = match purpose {
        Purpose::Check => Transcript::read(script).and_then(|transcript| player.check(&transcript)),
        Purpose::Record => player.record().and_then(|transcript| transcript.write(script)),
    };
    played.and(clean_up(&api, &player.into_cluster_objects()).context("cleaning up"))
}

fn play_all(
    side: &str,
    scripts: Vec<&Script>,
    at_once: usize,
    play: impl Fn(&Script) -> Result<()> + Sync,
) -> Vec<String> {
    let waiting = Mutex::new(scripts.into_iter());
    let next = || waiting.lock().expect("nothing panics with the lock").next();
    let failure = |script: &Script| {
        let (start, name) = (Instant::now(), format!("{} on {side}", script.name));
        let played = play(script);
        match &played {
            Ok(()) => println!("ok      {name} ({:.1?})", start.elapsed()),
            Err(error) => println!("FAILED  {name}: {error:#}\n"),
        }
        played.is_err().then_some(name)
    };
    thread::scope(|scope| {
        let work = || std::iter::from_fn(next).filter_map(failure).collect::<Vec<_>>();
        let workers: Vec<_> = (0..at_once).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("no player panics")).collect()
    })
}
