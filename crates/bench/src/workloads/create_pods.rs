//! Creating Pods. Bodies are encoded before the clock starts, and replies are checked after it stops.

use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::try_join_all;
use http::{Method, StatusCode};
use towtank_model::Value;
use towtank_model::schema::{Type, conform, facts};
use towtank_suites::{Access, Connection};

use super::{POD_REQUESTS, Sizes};
use crate::contenders::{Contender, Parts};
use crate::encoding::Encoding;
use crate::floor::Floor;
use crate::report::Figure;
use crate::statistics::percentile;
use crate::usage::{Processes, timed};

const CLIENT_COUNTS: [usize; 2] = [1, 16];

/// Created first and not counted, so that neither side is charged for what it sets up on first use.
const WARM_UP_PODS: u32 = 100;

struct Case {
    encoding: Encoding,
    clients: usize,
    pods: u32,
    is_durable: bool,
}

struct Exchange {
    /// Which of the batch's bodies was sent.
    index: usize,
    latency: Duration,
    reply: Bytes,
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    measure_cases(contender, sizes, Parts::ApiServer, &CLIENT_COUNTS)
}

pub fn measure_durably(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    measure_cases(contender, sizes, Parts::DurableApiServer, &CLIENT_COUNTS[1..])
}

fn measure_cases(contender: &Contender, sizes: &Sizes, parts: Parts, client_counts: &[usize]) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for encoding in [Encoding::Json, Encoding::Protobuf] {
        for &clients in client_counts {
            let (cluster, processes) = contender.settled(parts)?;
            let is_durable = matches!(parts, Parts::DurableApiServer);
            let case = Case { encoding, clients, pods: sizes.pods.get(), is_durable };
            let exchange =
                async |floor: &Floor| floor.exchange(clients, case.pods as usize, &case.bodies(0..1)?[0], 0).await;
            let floor = if is_durable { None } else { contender.floor(exchange)? };
            let measure = |path: String| case.measure(&cluster.access, &processes, &path, floor);
            figures.extend(contender.in_namespace(&cluster, measure)?);
        }
    }
    Ok(figures)
}

impl Case {
    #[tokio::main(flavor = "current_thread")]
    async fn measure(
        &self,
        access: &Access,
        processes: &Processes,
        path: &str,
        floor: Option<Duration>,
    ) -> Result<Vec<Figure>> {
        let mut clients = try_join_all((0..self.clients).map(|_| Connection::open(access))).await?;
        let bodies = self.bodies(0..self.pods)?;
        self.post_all(&mut clients, path, &self.bodies(self.pods..self.pods.saturating_add(WARM_UP_PODS))?).await?;

        let (cpu, (wall_time, exchanges)) =
            processes.cpu_for(timed(self.post_all(&mut clients, path, &bodies))).await?;

        for exchange in &exchanges {
            self.check(&bodies[exchange.index], &exchange.reply)?;
        }
        let mut latencies: Vec<_> = exchanges.iter().map(|exchange| exchange.latency).collect();
        let cpu = self.figure("server CPU each", cpu / self.pods);
        Ok(vec![
            if self.is_durable { cpu } else { cpu.above(floor).among(POD_REQUESTS) },
            self.figure("wall time each", wall_time / self.pods),
            self.figure("p50 latency", percentile(&mut latencies, 50)),
            self.figure("p99 latency", percentile(&mut latencies, 99)),
        ])
    }

    fn bodies(&self, numbers: Range<u32>) -> Result<Vec<Bytes>> {
        let mut pod = super::typical_pod()?;
        conform(&mut pod, &pod_type(), &Value::Null)?;
        let body = |number| {
            pod.edit("metadata", |metadata| metadata.set("name", format!("booking-{number:06}")));
            self.encoding.encode(&pod, &pod_type())
        };
        Ok(numbers.map(body).collect())
    }

    /// Each client sends the next body as soon as it has its last reply.
    async fn post_all(&self, clients: &mut [Connection], path: &str, bodies: &[Bytes]) -> Result<Vec<Exchange>> {
        let next = Cell::new(0);
        let post = async |client: &mut Connection| {
            let mut exchanges = Vec::new();
            while let Some(body) = bodies.get(next.get()) {
                let (index, start) = (next.replace(next.get() + 1), Instant::now());
                let reply = client.send(Method::POST, path, self.encoding.media_type(), body.clone()).await?;
                exchanges.push(Exchange { index, latency: start.elapsed(), reply: reply.expect(StatusCode::CREATED)? });
            }
            anyhow::Ok(exchanges)
        };
        Ok(try_join_all(clients.iter_mut().map(&post)).await?.into_iter().flatten().collect())
    }

    /// The reply must be the Pod that was sent, and show that the server did a server's work on it.
    fn check(&self, body: &[u8], reply: &[u8]) -> Result<()> {
        let (sent, stored) = (self.encoding.decode(body, &pod_type())?, self.encoding.decode(reply, &pod_type())?);
        ensure!(contains(&stored, &sent), "the reply is not the Pod that was sent: {stored}");
        for (part, field) in [
            ("metadata", "uid"),
            ("metadata", "resourceVersion"),
            ("metadata", "managedFields"),
            ("spec", "dnsPolicy"),
            ("status", "qosClass"),
        ] {
            ensure!(!stored[part][field].is_zero(), "the reply has no {part}.{field}: {stored}");
        }
        Ok(())
    }

    fn figure(&self, quantity: &str, time: Duration) -> Figure {
        let clients = if self.clients == 1 { "1 client".into() } else { format!("{} clients", self.clients) };
        let work = if self.is_durable { "create Pods with fsync" } else { "create Pods" };
        Figure::milliseconds(format!("{work}, {}, {clients}: {quantity}", self.encoding.name()), time)
    }
}

fn pod_type() -> Type {
    facts().named("api.core.v1.Pod")
}

/// Whether `whole` is `part` with more fields in its maps and more items at the ends of its lists.
fn contains(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Map(fields) => fields.iter().all(|(name, field)| contains(&whole[name.as_str()], field)),
        Value::List(_) => {
            let (whole, part) = (whole.items(), part.items());
            whole.len() >= part.len() && whole.iter().zip(part).all(|(whole, part)| contains(whole, part))
        }
        _ => whole == part,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_or_another_pod_is_not_a_good_reply() {
        for encoding in [Encoding::Json, Encoding::Protobuf] {
            let case = Case { encoding, clients: 1, pods: 2, is_durable: false };
            let bodies = case.bodies(0..2).unwrap();
            let complaint = |reply: &Bytes| case.check(&bodies[0], reply).unwrap_err().to_string();
            assert!(complaint(&bodies[0]).starts_with("the reply has no metadata.uid"));
            assert!(complaint(&bodies[1]).starts_with("the reply is not the Pod that was sent"));
        }
    }
}
