//! Loading what `kubectl get nodes,pods -A -o json` gives for a cluster in which no two Pods have one template.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use towtank_model::codec::json;
use towtank_model::{Seed, Value, value};
use towtank_suites::kubelet::NewNode;
use towtank_suites::{Access, Towtank, probe};

use super::Estate;
use super::estate::{name_of, namespace_of, specialise};
use crate::report::Figure;
use crate::usage::Processes;

pub fn measure(estate: Estate) -> Result<Vec<Figure>> {
    let folder = TempDir::new()?;
    let path = folder.path().join("export.json");
    write_export(estate, &path)?;

    let start = Instant::now();
    let towtank = Towtank::start(&["-f", &path.to_string_lossy()])?;
    let (ready, processes) = (start.elapsed(), Processes::new(vec![towtank.process_id()]));
    let cpu = processes.settle()?;
    let (peak, resident) = (processes.peak_bytes()?, processes.resident_bytes()?);
    let first = json::decode(&probe(&Access::read(&towtank.kubeconfig())?, "/api/v1/pods?limit=1")?)?.value;
    let others = first["metadata"]["remainingItemCount"].as_int();
    ensure!(others == Some(i64::from(estate.pods()) - 1), "the first Pod is followed by {others:?}");

    let name = |quantity: &str| format!("an export of {}: {quantity}", estate.name());
    Ok(vec![
        Figure::mebibytes(name("the file"), path.metadata()?.len()),
        Figure::seconds(name("time to ready"), ready),
        Figure::seconds(name("server CPU until it rests"), cpu),
        Figure::mebibytes(name("peak memory"), peak),
        Figure::mebibytes(name("memory at rest"), resident),
    ])
}

fn write_export(estate: Estate, path: &Path) -> Result<()> {
    let typical = crate::workloads::typical_pod()?;
    let nodes = (0..estate.nodes).map(|number| NewNode::named(format!("node-{number}")).object());
    let pods = (0..estate.pods()).map(|number| Ok(running_pod(typical.clone(), number, number % estate.nodes)));
    let mut file = BufWriter::new(File::create(path)?);
    write!(file, r#"{{"apiVersion":"v1","items":["#)?;
    for (object, number) in nodes.chain(pods).zip(0..) {
        let mut object = object?;
        object["metadata"].set("uid", Seed(number).uid());
        object["metadata"].set("resourceVersion", (number + 1).to_string());
        object["metadata"].set("creationTimestamp", time_of(number as u32));
        writeln!(file, "{}{object}", if number == 0 { "" } else { "," })?;
    }
    writeln!(file, r#"],"kind":"List"}}"#)?;
    Ok(file.flush()?)
}

fn time_of(number: u32) -> String {
    format!(
        "2026-01-{:02}T{:02}:{:02}:{:02}Z",
        1 + number / 86_400 % 28,
        number / 3_600 % 24,
        number / 60 % 60,
        number % 60
    )
}

fn running_pod(mut pod: Value, number: u32, node: u32) -> Value {
    specialise(&mut pod, number);
    let digest = |purpose: &str| Seed(number.into()).with(purpose).uid().replace('-', "").repeat(2);
    pod["metadata"].set("name", name_of(number));
    pod["metadata"].set("namespace", namespace_of(number));
    pod["metadata"]["annotations"].set("checksum/config", digest("config"));
    pod["spec"].set("nodeName", format!("node-{node}"));
    let (since, image) = (time_of(number), pod["spec"]["containers"][0]["image"].clone());
    let condition = |name: &str| value!({"type": name, "status": "True", "lastProbeTime": null, "lastTransitionTime": since.as_str()});
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
    let address = format!("10.{}.{}.{}", 64 + number / 65_536, number / 256 % 256, number % 256);
    let status = value!({
        "phase": "Running",
        "qosClass": "Burstable",
        "startTime": since.as_str(),
        "podIP": address.as_str(),
        "podIPs": [{"ip": address}],
        "hostIP": format!("10.0.{}.{}", node / 256, node % 256),
        "conditions": conditions.map(condition).into_iter().collect::<Value>(),
        "containerStatuses": [{
            "name": "server",
            "ready": true,
            "started": true,
            "restartCount": 0,
            "state": {"running": {"startedAt": since.as_str()}},
            "imageID": format!("{}@sha256:{}", image.text(), digest("image")),
            "image": image,
            "containerID": format!("containerd://{}", digest("container"))
        }]
    });
    pod.set("status", status);
    pod
}
