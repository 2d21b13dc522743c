//! Applying Pods server-side, listing them and deleting them all, in one cluster for each encoding.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request, StatusCode};
use http_body_util::BodyExt;
use towtank_model::codec::json;
use towtank_model::schema::facts;
use towtank_suites::{APPLY_PATCH, Access, Connection};

use super::{POD_REQUESTS, Sizes};
use crate::contenders::{Contender, Parts};
use crate::encoding::Encoding;
use crate::report::Figure;
use crate::usage::Processes;

const APPLIES_AT_ONCE: usize = 16;
const LISTS: u32 = 10;

struct Collection<'a> {
    client: Connection,
    processes: &'a Processes,
    path: String,
    pods: u32,
    encoding: Encoding,
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    let (mut figures, pods) = (Vec::new(), sizes.pods.get());
    for encoding in [Encoding::Json, Encoding::Protobuf] {
        let (cluster, processes) = contender.settled(Parts::ApiServer)?;
        let measure = |path| measure_in(&cluster.access, &processes, path, pods, encoding);
        let ([created, changed, listed, deleted], list_bytes) = contender.in_namespace(&cluster, measure)?;
        let floor =
            contender.floor(async |floor| floor.exchange(1, LISTS as usize, &Bytes::new(), list_bytes).await)?;
        figures.extend([created, changed, listed.above(floor.map(|cpu| cpu / pods)), deleted]);
    }
    Ok(figures)
}

/// Also returns the size of a list.
#[tokio::main(flavor = "current_thread")]
async fn measure_in(
    access: &Access,
    processes: &Processes,
    path: String,
    pods: u32,
    encoding: Encoding,
) -> Result<([Figure; 4], usize)> {
    let mut collection = Collection { client: Connection::open(access).await?, processes, path, pods, encoding };
    let created = collection.apply("apply new Pods", "first", StatusCode::CREATED).await?;
    let changed = collection.apply("apply a changed label", "second", StatusCode::OK).await?;
    // The reference answers this version from its watch cache.
    let (listed, list_bytes) = collection.ask("list Pods", Method::GET, "?resourceVersion=0", LISTS).await?;
    let (deleted, _) =
        collection.ask("delete a collection of Pods", Method::DELETE, "?gracePeriodSeconds=0", 1).await?;
    let left = json::decode(&collection.client.call(Method::GET, &collection.path).await?)?.value;
    ensure!(left["items"].is_zero(), "{} Pods were not deleted", left["items"].items().len());
    Ok(([created, changed, listed, deleted], list_bytes))
}

impl Collection<'_> {
    fn figure(&self, name: &str, cpu: Duration) -> Figure {
        let name = format!("{name}, {}: server CPU each", self.encoding.name());
        Figure::milliseconds(name, cpu / self.pods).among(POD_REQUESTS)
    }

    /// What is applied is always JSON or YAML, so the encoding is that of the replies.
    async fn apply(&self, name: &str, round: &str, status: StatusCode) -> Result<Figure> {
        let mut pod = super::typical_pod()?;
        pod["metadata"]["labels"].set("round", round);
        let request = |number| {
            let name = format!("booking-{number:06}");
            pod["metadata"].set("name", name.as_str());
            let (mut client, body) = (self.client.clone(), Bytes::from(pod.to_string()));
            let path = format!("{}/{name}?fieldManager=bench", self.path);
            let head = Request::builder().method(Method::PATCH).header(CONTENT_TYPE, APPLY_PATCH);
            let head = head.header(ACCEPT, self.encoding.media_type());
            async move {
                let reply = client.request_with(head, &path, body).await?;
                ensure!(reply.status() == status, "the reply to an apply was {}", reply.status());
                Ok(reply.into_body().collect().await?.to_bytes())
            }
        };
        let requests: Vec<_> = (0..self.pods).map(request).collect();
        let replies = stream::iter(requests).buffer_unordered(APPLIES_AT_ONCE).try_collect::<Vec<_>>();
        let (cpu, replies) = self.processes.cpu_for(replies).await?;
        for reply in replies {
            let metadata = &self.encoding.decode(&reply, &facts().named("api.core.v1.Pod"))?["metadata"];
            let is_applied =
                metadata["labels"]["round"] == round && metadata["managedFields"][0]["operation"] == "Apply";
            ensure!(is_applied, "the reply is not the Pod that was applied: {metadata}");
        }
        Ok(self.figure(name, cpu))
    }

    /// Each reply must list every Pod. Also returns the size of one.
    async fn ask(&self, name: &str, method: Method, query: &str, times: u32) -> Result<(Figure, usize)> {
        let (path, media_type) = (format!("{}{query}", self.path), self.encoding.media_type());
        let send = async |_| {
            self.client.clone().send(method.clone(), &path, media_type, Bytes::new()).await?.expect(StatusCode::OK)
        };
        let (cpu, replies) = self.processes.cpu_for(stream::iter(0..times).then(send).try_collect::<Vec<_>>()).await?;
        for reply in &replies {
            let count = self.encoding.count_pods(reply)?;
            ensure!(count == self.pods as usize, "{name}: the reply has {count} Pods");
        }
        Ok((self.figure(name, cpu / times), replies[0].len()))
    }
}
