//! When an open page is brought up to date.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use towtank_api::Api;
use towtank_model::{Resource, Revision};
use towtank_store::Cursor;

use super::place::Place;

/// A page rests this many times as long as its view took to make, so it takes at most a fiftieth of a core.
const REST: u32 = 50;
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Ages, timers and the scheduler's configuration change without a write.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub fn pause_after(work: Duration) -> Duration {
    (work * REST).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
}

pub async fn until_changed(api: &Api, place: &Place, since: Revision) {
    let own = place.segments.first().and_then(|name| Some(api.catalog().by_name(name)?.stored_as().clone()));
    let resources = [Resource::PODS, Resource::NODES, Resource::EVENTS].into_iter().chain(own);
    let _ = tokio::time::timeout(LONGEST_WAIT, any_change(api, resources, since)).await;
}

pub async fn any_change(api: &Api, resources: impl IntoIterator<Item = Resource>, since: Revision) {
    let mut cursors: Vec<_> =
        resources.into_iter().map(|resource| Cursor::new(api.store().clone(), resource, since)).collect();
    poll_fn(|context| {
        let is_still = |cursor: &mut Cursor| cursor.read(1, context.waker()).is_ok_and(|changes| changes.is_empty());
        if cursors.iter_mut().all(is_still) { Poll::Pending } else { Poll::Ready(()) }
    })
    .await;
}
