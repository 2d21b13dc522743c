//! Turns the outcome of an attempt into writes, and into what the scheduler assumes until they end.

use std::sync::Arc;

use towtank_model::volumes::claims_of;
use towtank_model::{Object, Str, Timestamp, Write};
use towtank_store::Mirror;

use crate::plugins::VolumeBinding;
use crate::records::Nomination;
use crate::{Decision, NodeInfo, PodInfo, Scheduler, failure};

impl Scheduler {
    pub(crate) fn assume(
        &mut self,
        object: &Object,
        pod: Arc<PodInfo>,
        profile: usize,
        node: &Str,
        cluster: &Mirror,
        now: Timestamp,
    ) -> Decision {
        let binds_volumes = |_: &&NodeInfo| self.profiles[profile].has_filter(VolumeBinding::NAME);
        let holder = claims_of(pod.view()).next().and_then(|_| self.cache.node(node)).filter(binds_volumes);
        let choices = holder.and_then(|node| self.reservations.open(object, node, cluster));
        self.cache.place(object.key(), pod, node.clone());
        if let Some(promised) = self.nominations.remove(object.key()).filter(|promised| promised != node) {
            self.offer_room(&promised, now);
        }
        let writes = choices.unwrap_or_else(|| vec![Write::Bind { pod: object.clone(), node: node.clone() }]);
        Decision { pod: object.key().clone(), writes, failure: None }
    }

    pub(crate) fn turn_down(
        &mut self,
        object: &Object,
        pod: Arc<PodInfo>,
        message: &str,
        nomination: &Nomination,
        cluster: &Mirror,
        now: Timestamp,
    ) -> Decision {
        let (key, mut evictions) = (object.key(), Vec::new());
        match nomination {
            Nomination::Made(eviction) => {
                evictions = self.evict(&pod, eviction, cluster, now);
                self.nominate(key, Some((eviction.node.clone(), pod)), now);
            }
            Nomination::Withdrawn => self.nominate(key, None, now),
            Nomination::Unchanged | Nomination::Honoured => {}
        }
        let report = failure::report(object, "Unschedulable", message, self.nominations.node_of(key), now);
        Decision {
            pod: key.clone(),
            writes: report.into_iter().chain(evictions).collect(),
            failure: Some(message.into()),
        }
    }
}
