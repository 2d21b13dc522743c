//! What a view is made from, and the work that making it takes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use towtank_engine::{Engine, Explanation};
use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource};
use towtank_scheduler::{NodeInfo, PodInfo};
use towtank_store::Snapshot;

use super::Page;
use super::place::Place;

pub struct Look<'a> {
    pub page: &'a Page,
    pub place: &'a Place,
    started: Instant,
    /// The time spent in the engine's queue, which is no work.
    queued: Mutex<Duration>,
}

impl<'a> Look<'a> {
    pub fn new(page: &'a Page, place: &'a Place) -> Look<'a> {
        Look { page, place, started: Instant::now(), queued: Mutex::default() }
    }

    pub fn work(&self) -> Duration {
        self.started.elapsed().saturating_sub(*self.queued.lock())
    }

    pub fn all(&self, resource: &Resource) -> Snapshot {
        self.page.api.store().snapshot(resource)
    }

    pub fn unplaced_pods(&self) -> Vec<Object> {
        self.page.census.lock().unplaced(self.page.api.store()).cloned().collect()
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Engine) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let asked = Instant::now();
        let timed = |engine: &Engine| {
            let started = Instant::now();
            (question(engine), started.elapsed())
        };
        let (answer, work) = self.page.components.ask(timed).await?;
        *self.queued.lock() += asked.elapsed().saturating_sub(work);
        answer
    }

    /// `None` if no component that runs has anything to say.
    pub async fn why(&self, key: &Key) -> Option<Explanation> {
        let key = key.clone();
        self.ask(move |engine| engine.why(engine.mirror().get(&key)?)).await
    }

    /// Reads every Node with its Pods. The scheduler has them summed up; without it, that takes a pass over all Pods.
    pub async fn with_nodes<T: Send + 'static>(&self, read: impl Fn(&[NodeInfo]) -> T + Send + Sync + 'static) -> T {
        let (read, nodes) = (Arc::new(read), self.all(&Resource::NODES));
        let for_engine = read.clone();
        if let Some(answer) = self.ask(move |engine| Some(for_engine(engine.scheduler()?.nodes()))).await {
            return answer;
        }
        let mut filled: BTreeMap<&str, _> =
            nodes.list("").map(|node| (node.name().as_str(), NodeInfo::new(node.tree()))).collect();
        for pod in self.all(&Resource::PODS).list("").map(Object::view::<Pod>).filter(|pod| !pod.is_terminal()) {
            if let Some(node) = filled.get_mut(pod.node_name()) {
                node.add_pod(Arc::new(PodInfo::new(pod.0)));
            }
        }
        read(&filled.into_values().collect::<Vec<_>>())
    }
}
