//! Turns the API's reply bodies into hyper's, and keeps a watch's time.

use std::future::poll_fn;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::Frame;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use towtank_api::rest::{Body, Watch};

use crate::server::Stop;
use crate::unread::{CutOff, WhileRead};

pub(crate) type ReplyBody = Either<Full<Bytes>, UnsyncBoxBody<Bytes, CutOff>>;

const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);

/// Keeps a client's `timeoutSeconds` within what an `Instant` can hold.
const LONGEST_WATCH: Duration = Duration::from_secs(365 * 86_400);

/// A stream holds `seat` until it ends.
pub(crate) fn convert(body: Body, stop: &Stop, seat: Option<OwnedSemaphorePermit>) -> ReplyBody {
    let hold = move |_: &Bytes| _ = seat.as_ref();
    match body {
        Body::Whole(bytes) => Either::Left(Full::new(bytes)),
        Body::Chunks(chunks) => streamed(stream::iter(chunks).inspect(hold)),
        Body::Watch(watch) => {
            let ends_at = Instant::now() + watch.timeout().unsigned_abs().min(LONGEST_WATCH);
            let timed =
                TimedWatch { watch, ends_at, bookmark_at: Instant::now() + BOOKMARK_INTERVAL, stop: stop.clone() };
            streamed(stream::unfold(Some(timed), |timed| async { timed?.next().await }).inspect(hold))
        }
    }
}

pub(crate) fn streamed(chunks: impl Stream<Item = Bytes> + Send + 'static) -> ReplyBody {
    Either::Right(StreamBody::new(WhileRead::new(chunks.boxed()).map_ok(Frame::data)).boxed_unsync())
}

struct TimedWatch {
    watch: Box<Watch>,
    ends_at: Instant,
    bookmark_at: Instant,
    stop: Stop,
}

impl TimedWatch {
    /// The next bytes, and the watch if it goes on. Its last bytes are a bookmark, from which the client resumes.
    async fn next(mut self) -> Option<(Bytes, Option<TimedWatch>)> {
        loop {
            let now = Instant::now();
            if now >= self.ends_at {
                return Some((self.watch.bookmark()?, None));
            }
            if now >= self.bookmark_at {
                self.bookmark_at = now + BOOKMARK_INTERVAL;
                if let Some(bookmark) = self.watch.bookmark() {
                    return Some((bookmark, Some(self)));
                }
            }
            tokio::select! {
                biased;
                events = poll_fn(|context| self.watch.poll_events(context.waker())) => return Some((events?, Some(self))),
                () = self.stop.asked() => return None,
                () = sleep_until(self.ends_at.min(self.bookmark_at)) => {}
            }
        }
    }
}
