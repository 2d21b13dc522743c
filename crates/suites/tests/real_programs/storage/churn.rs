//! Steady churn on a data folder, run by hand. Events last an hour, and their deletions then fill the watch history for
//! half an hour more.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::Store;
use super::client::{Client, DEPLOYMENTS, MAPS, SERVICES, deployment, map};
use crate::number_from;

const REPLICAS: u32 = 50;
const ROLLOUTS_A_MINUTE: u64 = 12;
const MAPS_A_ROLLOUT: u64 = 75;

/// The last so many minutes are compared with all before them.
const LEVEL_MINUTES: usize = 15;

#[tokio::test]
#[ignore = "takes two hours"]
async fn memory_and_the_folder_stop_growing() -> Result<()> {
    let store = Store::disk()?;
    let (Store::Disk(folder), towtank) = (&store, store.start(&["--nodes=6"])?) else { unreachable!() };
    let client = Client::of(&towtank).await?;
    client.create(DEPLOYMENTS, &deployment("web", REPLICAS)).await?;
    client
        .create(
            SERVICES,
            &json!({"metadata": {"name": "web"}, "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}}),
        )
        .await?;
    let mut ticks = tokio::time::interval(Duration::from_secs(60 / ROLLOUTS_A_MINUTE));
    let mut samples = Vec::new();
    for minute in 1..=number_from("TOWTANK_CHURN_MINUTES", 120)? {
        for rollout in minute * ROLLOUTS_A_MINUTE..(minute + 1) * ROLLOUTS_A_MINUTE {
            ticks.tick().await;
            let template = json!({"metadata": {"annotations": {"rollout": rollout.to_string()}}});
            client.patch(&format!("{DEPLOYMENTS}/web"), &json!({"spec": {"template": template}})).await?;
            for number in 0..MAPS_A_ROLLOUT {
                client.create(MAPS, &map(&format!("m-{rollout}-{number}"), "text")).await?;
                client.delete(&format!("{MAPS}/m-{rollout}-{number}")).await?;
            }
        }
        let sample = [towtank.memory_mebibytes("VmRSS")?, folder.path().join("cluster.redb").metadata()?.len() >> 20];
        println!("minute {minute}: {} MiB resident, {} MiB on disk", sample[0], sample[1]);
        samples.push(sample);
    }
    let (earlier, last) = samples.split_at(samples.len() - LEVEL_MINUTES);
    for (index, what) in ["memory", "the folder"].into_iter().enumerate() {
        let peak = |samples: &[[u64; 2]]| samples.iter().map(|sample| sample[index]).max().unwrap_or(0);
        assert!(peak(last) * 100 <= peak(earlier) * 103, "{what} is still growing");
    }
    Ok(())
}
