//! HTTP extenders. The scheduler hands out [`Call`]s, and its driver brings back the responses.
//!
//! An attempt that needs a response is dropped, and made again when that has come. Until it ends the scheduler puts
//! off all news, so each repeat sees the same nodes, as an attempt of kube-scheduler's sees one snapshot.

mod consultation;
mod exchange;
mod wire;

pub(crate) use consultation::{Consultation, Plan};
pub use exchange::Call;
pub(crate) use exchange::{Exchange, News};
use towtank_model::outbound::Endpoint;
use towtank_model::views::Pod;
use towtank_model::{Str, Value};

use crate::explain::{Diagnosis, Obstacle};
use crate::{Profile, Scheduler};

#[derive(Clone, Debug)]
pub struct Extender {
    /// Its `urlPrefix`.
    pub name: &'static str,
    pub filter: Option<Endpoint>,
    pub prioritize: Option<Endpoint>,
    pub preempt: Option<Endpoint>,
    pub bind: Option<Endpoint>,
    pub weight: u32,
    /// Whether names and UIDs will do in place of whole objects.
    pub has_node_cache: bool,
    pub is_ignorable: bool,
    /// What it manages, each with whether NodeResourcesFit overlooks it. With none it hears of every Pod.
    pub resources: Vec<(Str, bool)>,
}

impl Extender {
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        [&self.filter, &self.prioritize, &self.preempt, &self.bind].into_iter().flatten()
    }

    fn is_interested_in(&self, pod: Pod) -> bool {
        let is_managed = |amounts: &Value| self.resources.iter().any(|(name, _)| amounts.get(name).is_some());
        let mut containers = ["containers", "initContainers"].into_iter().flat_map(|list| pod.spec().0[list].items());
        self.resources.is_empty()
            || containers.any(|container| container["resources"].entries().values().any(is_managed))
    }
}

impl Scheduler {
    /// Extenders are not asked for an explanation: what they said in the Pod's last attempt stands.
    pub(crate) fn add_extenders_obstacles(&self, pod: Pod, profile: &Profile, diagnosis: &mut Diagnosis) {
        let Some(attempt) = self.records.last_attempt(pod.meta().uid()) else { return };
        for (rejection, verdict) in attempt.rejections.iter().zip(1..) {
            let Some(place) = rejection.filter.checked_sub(profile.filters.len()) else { continue };
            let steps = (0..attempt.evaluated).filter(|step| attempt.verdicts.get(*step) == verdict);
            let names = steps.map(|step| &attempt.roster[(attempt.first + step) % attempt.roster.len()]);
            let nodes: Vec<_> = names.filter_map(|name| self.cache.node(name)).collect();
            let name = self.exchange.extenders[place].name;
            let reason = rejection.reasons.first().map_or("it gave no reason", String::as_str);
            let obstacle = Obstacle::new(&nodes, ["is", "are"], &format!("refused by the extender {name}: {reason}"));
            diagnosis.feasible_nodes = diagnosis.feasible_nodes.saturating_sub(nodes.len());
            diagnosis.obstacles.push(Obstacle { plugin: name.into(), ..obstacle });
        }
        diagnosis.obstacles.sort_by_key(|obstacle| std::cmp::Reverse(obstacle.node_count));
    }
}
