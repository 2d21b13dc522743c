//! Keeps the scheduler's picture up to date, and wakes the pending Pods that a change could help.

use std::sync::Arc;

use towtank_model::views::Pod;
use towtank_model::{Object, Resource, Timestamp, Value};
use towtank_store::Change;

use crate::extenders::News;
use crate::plugin::{Event, Filter};
use crate::queue::{Queue, Refused};
use crate::{PodInfo, Preemption, Profile, Scheduler};

impl Scheduler {
    /// Takes every change of every resource, in order.
    pub fn notice(&mut self, change: &Change, now: Timestamp) {
        if self.exchange.puts_off(|| News::Changed(change.clone())) {
            return;
        }
        self.reservations.notice(change, now);
        if change.key().resource == Resource::PODS {
            self.notice_pod(change, now);
        } else if change.key().resource == Resource::NODES {
            self.notice_node(change, now);
        } else if change.key().resource != Resource::EVENTS {
            if change.key().resource == Resource::SERVICES {
                self.cache.put_service(change.key(), change.after());
            }
            wake(&mut self.queue, &self.profiles, Event::Other(change), now);
        }
    }

    fn notice_pod(&mut self, change: &Change, now: Timestamp) {
        let key = change.key();
        if change.after().is_none() {
            self.records.forget(change.object().uid());
        }
        let live = change.after().map(Object::view::<Pod>).filter(|pod| !pod.is_terminal());
        if let Some(pod) = live.filter(|pod| pod.node_name().is_empty() && self.profile_for(*pod).is_ok()) {
            let pod = Arc::new(PodInfo::new(pod.0));
            self.notice_nomination(change, &pod, now);
            return self.queue.put(key, pod, now);
        }
        self.queue.remove(key);
        self.reservations.close(key);
        self.nominate(key, None, now);
        let held = self.cache.unplace(key);
        let bound = live.filter(|pod| !pod.node_name().is_empty());
        let holds = bound.map(|pod| (pod.spec().0["nodeName"].to_str(), Arc::new(PodInfo::new(pod.0))));
        if let Some((node, pod)) = holds.clone() {
            self.cache.place(key, pod, node);
        }
        match (held, holds) {
            (Some((node, old)), Some((new_node, new))) if node == new_node => {
                self.notice_revision(&node, &old, &new, now)
            }
            (held, holds) => {
                if let Some((node, old)) = held {
                    self.announce_pod(&node, Some(&old), None, now);
                    self.offer_room(&node, now);
                }
                if let Some((node, new)) = holds {
                    self.announce_pod(&node, None, Some(&new), now);
                }
            }
        }
    }

    fn notice_revision(&mut self, node: &str, old: &PodInfo, new: &PodInfo, now: Timestamp) {
        if old.labels() != new.labels() || old.view().meta().is_deleting() != new.view().meta().is_deleting() {
            self.announce_pod(node, Some(old), Some(new), now);
        }
        if old.requests != new.requests {
            self.offer_room(node, now);
        }
    }

    fn notice_node(&mut self, change: &Change, now: Timestamp) {
        let name = &change.key().name;
        let Some(node) = change.after() else {
            if let Some(node) = self.cache.node(name) {
                wake(&mut self.queue, &self.profiles, Event::NodeRemoved(node), now);
            }
            return self.cache.remove_node(name);
        };
        if change.before().is_some_and(|before| what_filters_see(before) == what_filters_see(node)) {
            // Any news of a Node brings its images' counts up to date.
            if change.before().into_iter().chain([node]).any(|node| !node.tree()["status"]["images"].is_null()) {
                self.cache.put_node(node.tree());
            }
            return;
        }
        let before = self.cache.node(name).cloned();
        let after = self.cache.put_node(node.tree());
        wake(&mut self.queue, &self.profiles, Event::Node { before: before.as_ref(), after }, now);
    }

    pub(crate) fn announce_pod(
        &mut self,
        node: &str,
        before: Option<&PodInfo>,
        after: Option<&PodInfo>,
        now: Timestamp,
    ) {
        if let Some(node) = self.cache.node(node) {
            wake(&mut self.queue, &self.profiles, Event::Pod { node, before, after }, now);
        }
    }

    pub(crate) fn offer_room(&mut self, node: &str, now: Timestamp) {
        if let Some(node) = self.cache.node(node) {
            wake(&mut self.queue, &self.profiles, Event::RoomFreed(node), now);
        }
    }
}

fn what_filters_see(node: &Object) -> [&Value; 3] {
    let tree = node.tree();
    [&tree["metadata"]["labels"], &tree["spec"], &tree["status"]["allocatable"]]
}

fn wake(queue: &mut Queue, profiles: &[Profile], event: Event, now: Timestamp) {
    let refusers = |refused: &Refused, test: &dyn Fn(&dyn Filter) -> bool| {
        // Past the filters come the extenders, whose minds any event may change.
        refused
            .filters
            .iter()
            .any(|place| profiles[refused.profile].filters.get(*place).is_none_or(|filter| test(&**filter)))
    };
    let heeds = |refused: &Refused| event.is_local() || refusers(refused, &|filter| filter.heeds(event));
    queue.wake(now, heeds, |refused, pod| {
        // With no refuser, there were no nodes to refuse.
        let is_first_node = refused.filters.is_empty() && matches!(event, Event::Node { .. });
        let may_preempt = profiles[refused.profile].preemption.is_some() && Preemption::could_help(pod, event);
        is_first_node || may_preempt || refusers(refused, &|filter| filter.could_help(pod, event))
    });
}
