//! Reads a `KubeSchedulerConfiguration` file, and says where it is wrong.

use std::path::Path;

use towtank_scheduler::Settings;

use crate::Problem;
use crate::file::Field;

pub fn read_scheduler_config(path: &Path) -> Result<Settings, Problem> {
    let file = Field::read(path)?;
    Settings::from_config(&file.value)
        .map_err(|error| error.help.into_iter().fold(file.problem_at(&error.path, error.cause), Problem::help))
}
