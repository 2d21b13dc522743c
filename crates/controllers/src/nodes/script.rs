//! What a Pod's annotations tell its simulated containers to do.

use towtank_model::views::Pod;
use towtank_model::{Duration, time};

pub const START_AFTER: &str = "towtank/start-after";
pub const RUN_FOR: &str = "towtank/run-for";
const EXIT_CODE: &str = "towtank/exit-code";
const INIT_FOR: &str = "towtank/init-for";
const INIT_EXIT_CODE: &str = "towtank/init-exit-code";
const STOP_AFTER: &str = "towtank/stop-after";

pub const ANNOTATIONS: [&str; 6] = [START_AFTER, RUN_FOR, EXIT_CODE, INIT_FOR, INIT_EXIT_CODE, STOP_AFTER];

const JOB_RUNS_FOR: Duration = Duration::from_mins(1);

/// 128 and the number of SIGTERM.
const INTERRUPTED: u8 = 143;
/// 128 and the number of SIGKILL.
pub const KILLED: u8 = 137;

#[derive(Clone, Copy, Debug, Default)]
pub struct Script {
    pub start_after: Duration,
    /// `None` runs until the Pod is deleted.
    pub run_for: Option<Duration>,
    pub exit_code: u8,
    pub init_for: Duration,
    pub init_exit_code: u8,
    pub stop_after: Duration,
}

impl Script {
    /// The error names the annotation first.
    pub fn of(pod: Pod) -> Result<Script, String> {
        let annotations = pod.meta().annotations();
        let duration = |key| {
            let parse = |text| match time::parse_duration(text) {
                Ok(duration) if duration.is_negative() => Err(format!("{key}: {text:?} is negative")),
                parsed => parsed.map_err(|error| format!("{key}: {error}")),
            };
            annotations.text(key).map(parse).transpose()
        };
        let code = |key| {
            let parse = |text: &str| text.parse().map_err(|_| format!("{key}: {text:?} is not a number from 0 to 255"));
            annotations.text(key).map_or(Ok(0), parse)
        };
        let is_job = pod.meta().controller().is_some_and(|owner| owner.kind() == "Job");
        Ok(Script {
            start_after: duration(START_AFTER)?.unwrap_or_default(),
            run_for: duration(RUN_FOR)?.or(is_job.then_some(JOB_RUNS_FOR)),
            exit_code: code(EXIT_CODE)?,
            init_for: duration(INIT_FOR)?.unwrap_or_default(),
            init_exit_code: code(INIT_EXIT_CODE)?,
            stop_after: duration(STOP_AFTER)?.unwrap_or_default(),
        })
    }

    /// A server shuts down as scripted, but work that had an end is cut short and has not succeeded.
    pub fn exit_code_when_stopped(self) -> u8 {
        if self.run_for.is_some() { INTERRUPTED } else { self.exit_code }
    }
}
