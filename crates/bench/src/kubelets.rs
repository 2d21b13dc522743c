//! Stands in for the kubelets, in the same way on every control plane.

use std::collections::HashSet;

use anyhow::Result;
use futures_util::stream::{self, StreamExt, TryStreamExt};
use http::{Method, StatusCode};
use towtank_model::Value;
use towtank_suites::kubelet::{NewNode, PodState, final_deletion, is_stopping};
use towtank_suites::{Connection, JSON, STRATEGIC_PATCH};

use crate::watch::Watch;

/// Of a Node's 110 places, which leaves room for a rollout's surge and for the Pods that are stopping.
const PODS_ON_A_NODE: u32 = 50;
const WRITES_AT_ONCE: usize = 16;

pub struct Kubelets {
    connection: Connection,
    pods_path: String,
    pods: Watch,
    /// A Pod may change again before the answer to it is seen.
    taken: HashSet<(Chore, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Chore {
    Start,
    Finish,
}

impl Kubelets {
    /// Makes enough Nodes for `pods`.
    pub async fn register(mut connection: Connection, pods_path: String, pods: u32) -> Result<Self> {
        for number in 0..=pods / PODS_ON_A_NODE {
            let node = NewNode::named(format!("node-{number}")).object()?.to_string();
            connection.send(Method::POST, "/api/v1/nodes", JSON, node.into()).await?.expect(StatusCode::CREATED)?;
        }
        let pods = Watch::open(connection.clone(), pods_path.clone()).await?;
        Ok(Self { connection, pods_path, pods, taken: HashSet::new() })
    }

    /// Marks bound Pods ready and finishes deleted ones, `count` times in all.
    pub async fn do_chores(&mut self, count: usize) -> Result<()> {
        let (connection, pods_path) = (self.connection.clone(), self.pods_path.clone());
        let chores = stream::unfold(self, async |kubelets| Some((kubelets.next_chore().await, kubelets)));
        let write = async |(chore, pod): (Chore, Value)| {
            let path = format!("{pods_path}/{}", pod["metadata"]["name"].text());
            let (method, path, media_type, body) = match chore {
                Chore::Start => (Method::PATCH, path + "/status", STRATEGIC_PATCH, PodState::Ready.patch(&pod, None)),
                Chore::Finish => (Method::DELETE, path, JSON, final_deletion(&pod)),
            };
            connection
                .clone()
                .send(method, &path, media_type, body.to_string().into())
                .await?
                .expect(StatusCode::OK)?;
            Ok(())
        };
        chores.take(count).try_for_each_concurrent(WRITES_AT_ONCE, &write).await
    }

    async fn next_chore(&mut self) -> Result<(Chore, Value)> {
        loop {
            let pod = self.pods.next().await?;
            let chore = if is_stopping(&pod) {
                Chore::Finish
            } else if !pod["spec"]["nodeName"].is_zero() && PodState::Ready.can_follow(&pod) {
                Chore::Start
            } else {
                continue;
            };
            if self.taken.insert((chore, pod["metadata"]["uid"].text().into())) {
                return Ok((chore, pod));
            }
        }
    }
}
