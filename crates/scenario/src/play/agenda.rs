//! Plays steps, demand and a recording in order of time.

use towtank_engine::{Simulation, finish_now};
use towtank_model::{Duration, Seed, Timestamp, time};

use super::demand::Player;
use super::record::Recorder;
use super::steps;
use crate::demand::Source;
use crate::file::Step;
use crate::report::PlayedStep;
use crate::{Problem, Replay};

pub struct Agenda<'a> {
    pub steps: Vec<Step>,
    pub demand: &'a [Source],
    pub replay: Option<Replay<'a>>,
    pub seed: Seed,
    pub duration: Duration,
}

impl Agenda<'_> {
    /// Within an instant the recording comes first, then the steps, then the demand, and the cluster settles between them.
    pub fn play(self, simulation: &mut Simulation, recorder: &mut Recorder) -> Result<Vec<PlayedStep>, Problem> {
        let Agenda { steps, demand, mut replay, seed, duration } = self;
        let (api, start) = (simulation.api().clone(), simulation.now());
        let players = demand.iter().map(|source| finish_now(Player::start(source, &api, seed)));
        let mut players = players.collect::<Result<Vec<_>, _>>()?;
        let (mut steps, mut played) = (steps.into_iter().peekable(), Vec::<PlayedStep>::new());
        while let Some(at) = players.iter().filter_map(Player::next_at).chain(steps.peek().map(|step| step.at)).min() {
            let time = time::after(start, at);
            advance_replaying(simulation, time, recorder, &mut replay)?;
            if let Some(step) = steps.next_if(|step| step.at == at) {
                let place_in_instant = played.iter().rev().take_while(|earlier| earlier.time == time).count();
                let seed = seed.with("step").with_number(at.as_nanos() as u64).with_number(place_in_instant as u64);
                played.push(finish_now(steps::play(step, simulation, seed))?);
                continue;
            }
            for player in &mut players {
                while player.next_at() == Some(at) {
                    finish_now(player.play_next(&api))?;
                }
            }
        }
        advance_replaying(simulation, time::after(start, duration), recorder, &mut replay)?;
        if let Some((changes, summary)) = replay.map(Replay::finish) {
            let description = format!("replay {changes}");
            played.insert(
                0,
                PlayedStep { time: start, description, import: Some(summary), fit: None, warnings: Vec::new() },
            );
        }
        played.extend(players.into_iter().map(|player| player.summary(start, &recorder.endings)));
        played.sort_by_key(|step| step.time);
        Ok(played)
    }
}

/// Stops on the way for each change of the recording.
fn advance_replaying(
    simulation: &mut Simulation,
    end: Timestamp,
    recorder: &mut Recorder,
    replay: &mut Option<Replay>,
) -> Result<(), Problem> {
    while let Some(replay) = replay.as_mut()
        && let Some(due) = replay.due().filter(|due| *due <= end)
    {
        advance(simulation, due, recorder)?;
        finish_now(replay.play_due())?;
    }
    advance(simulation, end, recorder)
}

fn advance(simulation: &mut Simulation, end: Timestamp, recorder: &mut Recorder) -> Result<(), Problem> {
    let settled = simulation.advance_to(end, &mut |time, change| recorder.notice(time, change));
    recorder.progress.reach(end);
    recorder.flush()?;
    settled.map_err(Problem::new)
}
