//! Turns the outcome of an attempt into writes, and into what the scheduler assumes until they end.

use std::sync::Arc;

use towtank_model::{Object, Str, Timestamp, Write};
use towtank_store::Mirror;

use crate::records::Nomination;
use crate::{Decision, PodInfo, Scheduler, failure};

impl Scheduler {
    pub(crate) fn assume(&mut self, object: &Object, pod: Arc<PodInfo>, node: &Str, now: Timestamp) -> Decision {
        self.cache.place(object.key(), pod, node.clone());
        if let Some(promised) = self.nominations.remove(object.key()).filter(|promised| promised != node) {
            self.offer_room(&promised, now);
        }
        let writes = vec![Write::Bind { pod: object.clone(), node: node.clone() }];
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
