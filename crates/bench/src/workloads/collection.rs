//! Applying Pods server-side, listing them and deleting them all, in one cluster for each encoding.

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::{Method, StatusCode};
use towtank_model::codec::{json, yaml};
use towtank_model::schema::facts;
use towtank_suites::{APPLY_PATCH, Access, Connection};

use super::Sizes;
use crate::contenders::{Contender, Parts};
use crate::encoding::Encoding;
use crate::namespace::Namespace;
use crate::report::Figure;
use crate::usage::Processes;

const APPLIES_AT_ONCE: usize = 16;
const LISTS: u32 = 10;

struct Collection<'a> {
    client: Connection,
    processes: &'a Processes,
    path: String,
    pods: u32,
    figures: Vec<Figure>,
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for encoding in [Encoding::Json, Encoding::Protobuf] {
        let (cluster, processes) = contender.settled(Parts::ApiServer)?;
        let namespace = Namespace::create(&cluster.access)?;
        let measured = measure_in(&cluster.access, &processes, namespace.path_of("pods"), sizes.pods.get(), encoding);
        let removed = if contender.is_borrowed() { namespace.remove(&cluster.access) } else { Ok(()) };
        figures.extend(measured?);
        removed?;
    }
    Ok(figures)
}

#[tokio::main(flavor = "current_thread")]
async fn measure_in(
    access: &Access,
    processes: &Processes,
    path: String,
    pods: u32,
    encoding: Encoding,
) -> Result<Vec<Figure>> {
    let mut collection =
        Collection { client: Connection::open(access).await?, processes, path, pods, figures: Vec::new() };
    collection.apply("apply new Pods", "first", StatusCode::CREATED).await?;
    collection.apply("apply a changed label", "second", StatusCode::OK).await?;
    // An apply is always JSON or YAML, so the second round only makes the Pods.
    if matches!(encoding, Encoding::Protobuf) {
        collection.figures.clear();
    }
    // The reference answers this version from its watch cache.
    collection.ask("list Pods", Method::GET, "?resourceVersion=0", LISTS, encoding).await?;
    collection.ask("delete a collection of Pods", Method::DELETE, "?gracePeriodSeconds=0", 1, encoding).await?;
    let left = json::decode(&collection.client.call(Method::GET, &collection.path).await?)?.value;
    ensure!(left["items"].is_zero(), "{} Pods were not deleted", left["items"].items().len());
    Ok(collection.figures)
}

impl Collection<'_> {
    /// Counts the server's CPU for each of so many Pods, until it has gone quiet again.
    async fn counted<T>(&mut self, name: &str, pods: u32, work: impl Future<Output = Result<T>>) -> Result<T> {
        let before = self.processes.settle()?;
        let outcome = work.await?;
        let cpu = self.processes.settle()?.saturating_sub(before);
        self.figures.push(Figure::milliseconds(format!("{name}: server CPU each"), cpu / pods));
        Ok(outcome)
    }

    async fn apply(&mut self, name: &str, round: &str, status: StatusCode) -> Result<()> {
        let mut pod = yaml::decode_text(include_str!("pod.yaml"))?.value;
        pod["metadata"]["labels"].set("round", round);
        let request = |number| {
            let name = format!("booking-{number:06}");
            pod["metadata"].set("name", name.as_str());
            let (mut client, body) = (self.client.clone(), Bytes::from(pod.to_string()));
            let path = format!("{}/{name}?fieldManager=bench", self.path);
            async move { client.send(Method::PATCH, &path, APPLY_PATCH, body).await?.expect(status) }
        };
        let requests: Vec<_> = (0..self.pods).map(request).collect();
        let replies = stream::iter(requests).buffer_unordered(APPLIES_AT_ONCE).try_collect::<Vec<_>>();
        for reply in self.counted(name, self.pods, replies).await? {
            let metadata = &json::decode(&reply)?.value["metadata"];
            let is_applied =
                metadata["labels"]["round"] == round && metadata["managedFields"][0]["operation"] == "Apply";
            ensure!(is_applied, "the reply is not the Pod that was applied: {metadata}");
        }
        Ok(())
    }

    /// Each reply must list every Pod.
    async fn ask(&mut self, name: &str, method: Method, query: &str, times: u32, encoding: Encoding) -> Result<()> {
        let (client, path) = (self.client.clone(), format!("{}{query}", self.path));
        let send = async |_| {
            client
                .clone()
                .send(method.clone(), &path, encoding.media_type(), Bytes::new())
                .await?
                .expect(StatusCode::OK)
        };
        let replies = stream::iter(0..times).then(send).try_collect::<Vec<_>>();
        for reply in self.counted(&format!("{name}, {}", encoding.name()), self.pods * times, replies).await? {
            let list = encoding.decode(&reply, &facts().named("api.core.v1.PodList"))?;
            ensure!(
                list["items"].items().len() == self.pods as usize,
                "{name}: the reply has {} Pods",
                list["items"].items().len()
            );
        }
        Ok(())
    }
}
