//! `towtank completion`

use std::process::ExitCode;

use clap_complete::Shell;

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to print a script for
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments, mut program: clap::Command) -> anyhow::Result<ExitCode> {
    // In memory, as the generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, env!("CARGO_BIN_NAME"), &mut script);
    output::print(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
