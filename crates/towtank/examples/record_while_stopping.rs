//! An operator's workers go on recording Events while the recorder shuts down, and every one is accounted for.
//!
//! ```sh
//! towtank up --kubeconfig demo.kubeconfig &
//! cargo run --example record_while_stopping -- demo.kubeconfig
//! ```

use std::thread;
use std::time::Duration;

use anyhow::Context;
use k8s_openapi::api::core::v1::Namespace;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource};
use towtank::{Event, Recorder};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1).context("give the path of a kubeconfig")?;
    let config = Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default()).await?;
    let client = Client::try_from(config)?;
    let subject = Api::<Namespace>::all(client.clone()).get("default").await?.object_ref(&());

    let recorder = Recorder::start(client, "example.com/operator", "operator-0");
    let workers = ["Synced", "Scaled", "Checked"].map(|reason| {
        let (recorder, subject) = (recorder.clone(), subject.clone());
        thread::spawn(move || {
            for round in 0..100 {
                let event = Event::normal(&subject, reason, format!("Round {round}"));
                recorder.record(if reason == "Checked" { event.through_events_api("Check", None) } else { event });
                thread::sleep(Duration::from_millis(2));
            }
        })
    });

    // Nobody tells the workers.
    tokio::time::sleep(Duration::from_millis(100)).await;
    println!("at shutdown: {:?}", recorder.shutdown(Duration::from_secs(5)).await);

    for worker in workers {
        worker.join().expect("recording never panics");
    }
    println!("of all 300:  {:?}", recorder.counts());
    Ok(())
}
