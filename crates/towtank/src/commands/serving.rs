//! How a server's process runs and stops.

use std::process::ExitCode;

use tokio::signal::unix::{SignalKind, signal};

pub fn until_stopped(serve: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<ExitCode> {
    let runtime = towtank_server::runtime()?;
    let outcome = runtime.block_on(serve);
    // Freeing a large cluster object by object would only delay the exit.
    std::mem::forget(runtime);
    outcome.map(|()| ExitCode::SUCCESS)
}

/// Listens from this call on, and ends at SIGINT or SIGTERM.
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
