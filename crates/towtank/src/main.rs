//! The command line. Each subcommand is a module of `commands`.

mod commands;
mod help;
mod kubeconfig;
mod logging;
mod output;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use commands::envtest::{self, etcd, kube_apiserver};
use towtank_model::STACK_BYTES;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit code for bad input, and for anything else that keeps a command from its job.
const TROUBLE: u8 = 2;

/// A Kubernetes 1.34 control plane in one binary, for tests and what-if questions.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a live cluster until stopped
    Up(Box<commands::up::Arguments>),
    /// Write a scenario to start from, for a cluster's export
    Init(commands::init::Arguments),
    /// Play a scenario in virtual time and print a report
    Run(commands::run::Arguments),
    /// Join the parts that `run --shard` printed into the whole report
    Merge(commands::merge::Arguments),
    /// Explain a decision in a live cluster
    Why(commands::why::Arguments),
    /// Say how many more of a Pod fit in a live cluster, and what runs out
    Fit(commands::fit::Arguments),
    /// Make a Node or a zone of a live cluster go silent
    Fail(commands::outage::Arguments),
    /// Bring back a Node or a zone that has failed
    Restore(commands::outage::Arguments),
    /// Fill a folder so that envtest suites run on towtank
    Envtest(envtest::Arguments),
    /// Write the files of an example into ./examples, or list the examples
    Example(commands::example::Arguments),
    /// Print the JSON Schema of a scenario, for editors
    Schema,
    /// Print a script that completes towtank's commands in a shell
    Completion(commands::completion::Arguments),
}

fn main() -> ExitCode {
    // The main thread's stack is too small for the deepest object that a file may hold.
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run_by_name);
    // This thread has the time to spare.
    towtank_model::schema::facts();
    let outcome = thread
        .map_err(anyhow::Error::from)
        .and_then(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    outcome.unwrap_or_else(|error| {
        output::remark(format_args!("error: {error:#}"));
        ExitCode::from(TROUBLE)
    })
}

/// `towtank envtest` links this binary under the names of the programs that it stands in for.
fn run_by_name() -> anyhow::Result<ExitCode> {
    let called = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    match called.file_name().and_then(|name| name.to_str()) {
        Some(etcd::NAME) => etcd::run(),
        Some(kube_apiserver::NAME) => kube_apiserver::run(),
        _ => run_command(),
    }
}

fn command_line() -> clap::Command {
    help::with_examples(Arguments::command().mut_subcommand("up", commands::autoscaler_flags::add_to))
}

/// Apart from the command line, so that no other command waits for the table of facts.
fn print_version() -> anyhow::Result<ExitCode> {
    let kubernetes = towtank_model::schema::facts().kubernetes_version;
    output::print(|out| writeln!(out, "towtank {} (Kubernetes {kubernetes})", env!("CARGO_PKG_VERSION")))?;
    Ok(ExitCode::SUCCESS)
}

fn run_command() -> anyhow::Result<ExitCode> {
    // Building the whole command line is a tenth of a start, and only help and the autoscaler's flags need it.
    let matches = Arguments::command().try_get_matches().or_else(|_| command_line().try_get_matches());
    let Arguments { command, logging } = match matches {
        Ok(mut matches) => Arguments::from_arg_matches_mut(&mut matches)?,
        Err(error) if error.kind() == ErrorKind::DisplayVersion => return print_version(),
        Err(error) => error.exit(),
    };
    logging.start();
    match command {
        Command::Up(arguments) => commands::up::run(*arguments),
        Command::Init(arguments) => commands::init::run(arguments),
        Command::Run(arguments) => commands::run::run(arguments),
        Command::Merge(arguments) => commands::merge::run(arguments),
        Command::Why(arguments) => commands::why::run(arguments),
        Command::Fit(arguments) => commands::fit::run(arguments),
        Command::Fail(arguments) => commands::outage::run(arguments, true),
        Command::Restore(arguments) => commands::outage::run(arguments, false),
        Command::Envtest(arguments) => envtest::run(arguments),
        Command::Example(arguments) => commands::example::run(arguments),
        Command::Schema => commands::schema::run(),
        Command::Completion(arguments) => commands::completion::run(arguments, command_line()),
    }
}
