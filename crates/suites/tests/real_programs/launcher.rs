//! The launcher gives a working reference, and leaves nothing running.

use std::path::Path;

use anyhow::{Result, ensure};
use towtank_suites::{Clients, PATIENCE, Part, Process, Reference, wait_for};

#[test]
fn every_part_works_and_ends_on_drop() -> Result<()> {
    let mut reference = Reference::start(&["--watch-cache=false"])?;
    reference.add(Part::Scheduler, &[])?;
    reference.add(
        Part::Controllers,
        &["--controllers=deployment-controller,replicaset-controller,serviceaccount-controller"],
    )?;
    let clients = Clients::new(&reference.kubeconfig())?;
    Process::spawn(clients.command("kubectl")?.args(["create", "deployment", "web", "--image=web"]))?
        .finish(PATIENCE)?
        .success()?;

    // Only the controllers can make this Pod, and only the scheduler can say this of it.
    wait_for("the scheduler's verdict", PATIENCE, || {
        let pods = clients.get("/api/v1/namespaces/default/pods")?;
        ensure!(pods.contains("no nodes available to schedule pods"), "{pods}");
        Ok(())
    })?;

    let ids = reference.process_ids();
    let running = || ids.iter().filter(|id| Path::new(&format!("/proc/{id}")).exists()).count();
    assert_eq!(running(), 4);
    drop(reference);
    assert_eq!(running(), 0);
    Ok(())
}

#[test]
fn a_server_that_fails_to_start_shows_its_log() {
    let error = Reference::start(&["--no-such-flag"]).err().unwrap();
    assert!(format!("{error:#}").contains("unknown flag: --no-such-flag"), "{error:#}");
}
