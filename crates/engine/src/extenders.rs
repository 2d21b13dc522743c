//! Carries the scheduler's calls to its extenders, while every other component goes on.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use towtank_api::{Api, Pending};
use towtank_controllers::recorder::Occurrence;
use towtank_model::outbound::Response;
use towtank_scheduler::{Call, Scheduler};

use crate::scheduling_events;

#[derive(Default)]
pub(crate) struct ExtenderCalls(FuturesUnordered<Pending<'static, (Call, Result<Response, String>)>>);

impl ExtenderCalls {
    /// Starts the new calls and ends those that were answered. Returns the Events of the latter, if there were any.
    pub fn poll(&mut self, scheduler: &mut Scheduler, api: &Arc<Api>, waker: &Waker) -> Option<Vec<Occurrence>> {
        for call in scheduler.take_calls() {
            let api = api.clone();
            self.0.push(Box::pin(async move {
                let response = api.post(&call.endpoint, call.body.to_string().into_bytes()).await;
                (call, response)
            }));
        }
        let mut events = None;
        while !self.0.is_empty()
            && let Poll::Ready(Some((call, response))) = self.0.poll_next_unpin(&mut Context::from_waker(waker))
        {
            let bound = scheduler.answered(call, response, api.now());
            events.get_or_insert_with(Vec::new).extend(bound.map(|(pod, node)| scheduling_events::bound(&pod, &node)));
        }
        events
    }
}
