//! Bounds on what clients can make the server hold.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use towtank_model::{ApiError, Reason};

/// For each seat, so many further requests may wait.
const WAITING_FOR_A_SEAT: usize = 8;

/// A quarter of a request's time, as in kube-apiserver.
const LONGEST_WAIT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub requests_in_flight: usize,
    /// Watches, and lists that are still being sent.
    pub open_streams: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { requests_in_flight: 600, open_streams: 20_000 }
    }
}

pub(crate) struct Seats {
    working: Semaphore,
    waiting: Semaphore,
    streams: Arc<Semaphore>,
}

impl Seats {
    pub fn new(limits: Limits) -> Seats {
        let room = |count: usize| Semaphore::new(count.min(Semaphore::MAX_PERMITS));
        Seats {
            working: room(limits.requests_in_flight),
            waiting: room(limits.requests_in_flight.saturating_mul(WAITING_FOR_A_SEAT)),
            streams: Arc::new(room(limits.open_streams)),
        }
    }

    /// Seats are given in the order of arrival.
    pub async fn for_request(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        if let Ok(seat) = self.working.try_acquire() {
            return Ok(seat);
        }
        let busy = || too_many("Too many requests, please try again later.");
        let _place = self.waiting.try_acquire().map_err(|_| busy())?;
        tokio::time::timeout(LONGEST_WAIT, self.working.acquire()).await.ok().and_then(Result::ok).ok_or_else(busy)
    }

    pub fn for_stream(&self) -> Result<OwnedSemaphorePermit, ApiError> {
        let busy = |_| too_many("Too many watches and lists are open (--max-open-streams), please try again later.");
        self.streams.clone().try_acquire_owned().map_err(busy)
    }
}

fn too_many(message: &str) -> ApiError {
    let mut refusal = ApiError::new(Reason::TooManyRequests, message);
    refusal.details.set("retryAfterSeconds", 1);
    refusal
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_request_waits_for_a_seat_and_one_too_many_is_refused_at_once() {
        let seats = Seats::new(Limits { requests_in_flight: 1, ..Limits::default() });
        let seat = seats.for_request().await.unwrap();
        let mut queue: Vec<_> = (0..WAITING_FOR_A_SEAT).map(|_| Box::pin(seats.for_request())).collect();
        assert!(queue.iter_mut().all(|waiting| waiting.now_or_never().is_none()));
        assert_eq!(seats.for_request().now_or_never().unwrap().unwrap_err().reason, Reason::TooManyRequests);

        drop(seat);
        let seated: Vec<_> = queue.iter_mut().map(|waiting| waiting.now_or_never()).collect();
        assert!(matches!(seated[0], Some(Ok(_))) && seated[1..].iter().all(Option::is_none));
    }
}
