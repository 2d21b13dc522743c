//! One write at a time, each seen by every watcher before the next is made.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::{Bytes, BytesMut};
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::timeout;
use towtank_model::codec::json;
use towtank_model::value;
use towtank_suites::{Access, Connection, JSON, MERGE_PATCH, PATIENCE};

use super::Sizes;
use crate::contenders::{Contender, Parts};
use crate::encoding::Encoding;
use crate::report::Figure;
use crate::usage::Processes;

const WRITES: u32 = 200;

/// Each has a connection of its own, as the informers of different programs do.
struct Watcher {
    body: Incoming,
    unread: BytesMut,
    encoding: Encoding,
}

pub struct Cost {
    pub cpu_each_write: Duration,
    pub peak_bytes: u64,
    event_bytes: usize,
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    let count = sizes.watchers.get();
    let measure_in = |encoding: Encoding| {
        let cost = cost_of(contender, count, encoding)?;
        let floor = contender.floor(async |floor| floor.broadcast(count, WRITES, cost.event_bytes).await)?;
        let name = format!("one write seen by {count} watchers, {}: server CPU", encoding.name());
        Ok(Figure::milliseconds(name, cost.cpu_each_write).above(floor))
    };
    [Encoding::Json, Encoding::Protobuf].into_iter().map(measure_in).collect()
}

pub fn cost_of(contender: &Contender, watchers: usize, encoding: Encoding) -> Result<Cost> {
    let (cluster, processes) = contender.settled(Parts::ApiServer)?;
    contender.in_namespace(&cluster, |path| write_and_watch(&cluster.access, &processes, &path, watchers, encoding))
}

#[tokio::main(flavor = "current_thread")]
async fn write_and_watch(
    access: &Access,
    processes: &Processes,
    path: &str,
    count: usize,
    encoding: Encoding,
) -> Result<Cost> {
    let mut writer = Connection::open(access).await?;
    let mut pod = super::typical_pod()?;
    pod["metadata"].set("name", "booking");
    writer.send(Method::POST, path, JSON, pod.to_string().into()).await?.expect(StatusCode::CREATED)?;
    // A cluster with kubelets goes on to write the Pod's status.
    processes.settle()?;
    let listed = json::decode(&writer.call(Method::GET, path).await?)?.value;
    let watch = format!("{path}?watch=true&resourceVersion={}", listed["metadata"]["resourceVersion"].text());
    let mut watchers = Vec::new();
    for _ in 0..count {
        watchers.push(Watcher::open(access, &watch, encoding).await?);
    }
    let mut write = async |round: u32| {
        let mark = format!("round-{round:06}");
        let patch = value!({"metadata": {"labels": {"round": mark.as_str()}}}).to_string();
        writer
            .send(Method::PATCH, &format!("{path}/booking"), MERGE_PATCH, patch.into())
            .await?
            .expect(StatusCode::OK)?;
        let mut first = None;
        for watcher in &mut watchers {
            let event = timeout(PATIENCE, watcher.next()).await.context("waiting for a watch event")??;
            ensure!(*first.get_or_insert_with(|| event.clone()) == event, "two watchers saw different events");
        }
        let event = first.unwrap_or_default();
        ensure!(String::from_utf8_lossy(&event).contains(&mark), "the event is not that of {mark}");
        Ok(event.len())
    };
    let event_bytes = write(0).await?;
    let write_all = async {
        for round in 1..=WRITES {
            write(round).await?;
        }
        Ok(())
    };
    let (cpu, ()) = processes.cpu_for(write_all).await?;
    Ok(Cost { cpu_each_write: cpu / WRITES, peak_bytes: processes.peak_bytes()?, event_bytes })
}

impl Watcher {
    async fn open(access: &Access, path: &str, encoding: Encoding) -> Result<Watcher> {
        let mut connection = Connection::open(access).await?;
        let response = connection.request(Method::GET, path, encoding.media_type(), Bytes::new()).await?;
        ensure!(response.status().is_success(), "the reply to a watch was {}", response.status());
        Ok(Watcher { body: response.into_body(), unread: BytesMut::new(), encoding })
    }

    async fn next(&mut self) -> Result<Bytes> {
        loop {
            if is_whole_event(&self.unread, self.encoding) {
                return Ok(self.unread.split().freeze());
            }
            let frame = self.body.frame().await.context("a watch has ended")??;
            self.unread.extend_from_slice(&frame.into_data().unwrap_or_default());
        }
    }
}

/// No second event is under way, so the first one ends where the bytes do.
fn is_whole_event(bytes: &[u8], encoding: Encoding) -> bool {
    match encoding {
        Encoding::Json => bytes.ends_with(b"\n"),
        Encoding::Protobuf => {
            bytes.split_first_chunk().is_some_and(|(length, rest)| u32::from_be_bytes(*length) as usize <= rest.len())
        }
    }
}
