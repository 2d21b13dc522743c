//! The calls that are on their way, and what waits for them.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;

use towtank_model::outbound::{Endpoint, Response};
use towtank_model::views::Pod;
use towtank_model::{Key, Object, Str, Timestamp, Value, Write};
use towtank_store::{Change, Mirror};

use super::consultation::{Replies, Topic};
use super::{Consultation, Extender, wire};
use crate::{Decision, PodInfo, Scheduler, failure};

/// JSON to be posted. [`Scheduler::answered`] must follow.
pub struct Call {
    pub endpoint: Endpoint,
    pub body: Value,
    extender: &'static str,
    purpose: Purpose,
}

enum Purpose {
    Attempt(Topic),
    Bind { pod: Object, node: Str },
}

pub enum News {
    Changed(Change),
    Written { pod: Key, succeeded: bool },
}

struct Paused {
    key: Key,
    pod: Arc<PodInfo>,
    answered_at: Option<Timestamp>,
}

#[derive(Default)]
pub struct Exchange {
    pub extenders: Vec<Extender>,
    calls: Vec<Call>,
    paused: Option<Paused>,
    replies: Replies,
    put_off: Vec<News>,
    failed_bindings: VecDeque<(Object, String, Timestamp)>,
}

impl Exchange {
    pub fn new(extenders: Vec<Extender>) -> Exchange {
        Exchange { extenders, ..Exchange::default() }
    }

    pub fn consult<'a>(&'a self, pod: &'a Object, cluster: &'a Mirror) -> Option<Consultation<'a>> {
        let (extenders, replies, question, error) = (&self.extenders, &self.replies, OnceCell::new(), OnceCell::new());
        (!extenders.is_empty()).then_some(Consultation { extenders, replies, pod, cluster, question, error })
    }

    /// Says whether the news has to wait for an attempt to end.
    pub fn puts_off(&mut self, news: impl FnOnce() -> News) -> bool {
        if self.paused.is_some() {
            self.put_off.push(news());
        }
        self.paused.is_some()
    }

    pub fn pause(&mut self, key: &Key, pod: Arc<PodInfo>, call: Call) {
        self.calls.push(call);
        self.paused = Some(Paused { key: key.clone(), pod, answered_at: None });
    }

    /// `otherwise` is when the rest of the scheduler has something to do.
    pub fn wake_at(&self, otherwise: Option<Timestamp>) -> Option<Timestamp> {
        match &self.paused {
            Some(paused) => paused.answered_at,
            None => self.failed_bindings.front().map(|(_, _, at)| *at).or(otherwise),
        }
    }

    /// Hands a decision's binding to the extender that binds this Pod, if one does.
    fn divert_binding(&mut self, decision: &mut Decision) {
        let [Write::Bind { pod, node }] = &decision.writes[..] else { return };
        let mut interested = self.extenders.iter().filter(|extender| extender.is_interested_in(pod.view()));
        if let Some((extender, endpoint)) = interested.find_map(|one| Some((one.name, one.bind.clone()?))) {
            let purpose = Purpose::Bind { pod: pod.clone(), node: node.clone() };
            self.calls.push(Call { endpoint, body: wire::binding_question(pod, node), extender, purpose });
            decision.writes.clear();
        }
    }
}

impl Consultation<'_> {
    /// The call without which the attempt is void.
    pub fn into_call(self) -> Option<Call> {
        let (topic, endpoint, body) = self.question.into_inner()?;
        Some(Call { endpoint, body, extender: self.extenders[topic.1].name, purpose: Purpose::Attempt(topic) })
    }
}

impl Scheduler {
    /// What [`Scheduler::next`] has come to ask of extenders.
    pub fn take_calls(&mut self) -> Vec<Call> {
        std::mem::take(&mut self.exchange.calls)
    }

    /// Returns the Pod and its node if the call has bound it.
    pub fn answered(
        &mut self,
        call: Call,
        response: Result<Response, String>,
        now: Timestamp,
    ) -> Option<(Object, Str)> {
        match (call.purpose, wire::decode(call.extender, &call.endpoint, response)) {
            (Purpose::Bind { pod, node }, Ok(_)) => return Some((pod, node)),
            (Purpose::Bind { pod, .. }, Err(error)) => self.exchange.failed_bindings.push_back((pod, error, now)),
            (Purpose::Attempt(topic), reply) => {
                self.exchange.replies.insert(topic, reply);
                self.exchange.paused.as_mut()?.answered_at = Some(now);
            }
        }
        None
    }

    /// Makes one attempt, if one is due. Earlier decisions' writes need not have ended. `None` may also mean that
    /// there is a call to take.
    pub fn next(&mut self, cluster: &Mirror, now: Timestamp) -> Option<Decision> {
        let mut decision = match self.exchange.paused {
            Some(_) => self.resume(cluster, now),
            None => self.next_failed_binding(cluster, now).or_else(|| self.decide(cluster, now)),
        }?;
        self.exchange.divert_binding(&mut decision);
        Some(decision)
    }

    pub(crate) fn try_pod(
        &mut self,
        key: Key,
        pod: Arc<PodInfo>,
        cluster: &Mirror,
        now: Timestamp,
    ) -> Option<Decision> {
        let object = cluster.get(&key).filter(|object| object.uid() == pod.view().meta().uid());
        let decision = object.and_then(|object| self.attempt(object, pod, cluster, now));
        let nothing = Decision { pod: key, writes: Vec::new(), failure: None };
        self.exchange.paused.is_none().then(|| decision.unwrap_or(nothing))
    }

    fn resume(&mut self, cluster: &Mirror, now: Timestamp) -> Option<Decision> {
        let Paused { key, pod, .. } = self.exchange.paused.take_if(|paused| paused.answered_at.is_some())?;
        let decision = self.try_pod(key, pod, cluster, now)?;
        self.exchange.replies.clear();
        for news in std::mem::take(&mut self.exchange.put_off) {
            match news {
                News::Changed(change) => self.notice(&change, now),
                News::Written { pod, succeeded } => self.written(&pod, succeeded, now),
            }
        }
        Some(decision)
    }

    fn next_failed_binding(&mut self, cluster: &Mirror, now: Timestamp) -> Option<Decision> {
        loop {
            let (pod, error, _) = self.exchange.failed_bindings.pop_front()?;
            if let Some(pod) = cluster.with_uid(pod.uid()).filter(|pod| pod.view::<Pod>().node_name().is_empty()) {
                self.queue.resume(pod.key());
                return Some(self.give_up(pod, error, now));
            }
        }
    }

    /// Says what went wrong. The Pod then loses any node that it was assumed on, and sits out its back-off.
    pub(crate) fn give_up(&mut self, pod: &Object, error: String, now: Timestamp) -> Decision {
        let report = failure::report(pod, "SchedulerError", &error, None, now);
        self.reservations.abandoned.insert(pod.key().clone());
        Decision { pod: pod.key().clone(), writes: report.into_iter().collect(), failure: Some(error) }
    }
}
