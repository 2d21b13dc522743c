//! The two ways to run one test.

use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use shuttle::scheduler::RandomScheduler;
use towtank_store::{HistoryLimit, Store};

/// A real thread that sleeps so long has missed its wake-up.
const LONGEST_SLEEP: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    Real,
    Explored,
}

/// Makes the tests `NAME::on_real_threads` and `NAME::explored` of each function, given how many schedules to try.
macro_rules! both_ways {
    ($($name:ident: $schedules:literal,)*) => {$(
        mod $name {
            #[test]
            fn on_real_threads() {
                super::$name($crate::threads::Threads::Real);
            }

            #[test]
            fn explored() {
                $crate::threads::explore($schedules, super::$name);
            }
        }
    )*};
}
pub(crate) use both_ways;

pub fn explore(schedules: usize, test: fn(Threads)) {
    let mut config = shuttle::Config::new();
    (config.stack_size, config.failure_persistence) = (2 << 20, shuttle::FailurePersistence::None);
    shuttle::Runner::new(RandomScheduler::new_from_seed(1, schedules), config).run(move || test(Threads::Explored));
}

struct Alarm(SyncSender<()>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        let _ = self.0.try_send(());
    }
}

impl Threads {
    pub fn size(self, explored: usize, real: usize) -> usize {
        if self == Threads::Real { real } else { explored }
    }

    pub fn store(self, limit: HistoryLimit) -> Arc<Store> {
        Arc::new(Store::new(limit).pausing(move || {
            if self == Threads::Explored && !std::thread::panicking() {
                shuttle::thread::sleep(Duration::ZERO);
            }
        }))
    }

    /// Returns the call that joins the thread.
    pub fn spawn<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Box<dyn FnOnce() -> T> {
        if self == Threads::Real {
            let thread = std::thread::spawn(work);
            return Box::new(|| thread.join().unwrap());
        }
        let thread = shuttle::thread::spawn(work);
        Box::new(|| thread.join().unwrap())
    }

    /// Gives each of `count` threads its number, and waits for all.
    pub fn each<T: Send + 'static>(self, count: usize, work: impl Fn(usize) -> T + Send + Sync + 'static) -> Vec<T> {
        let work = Arc::new(work);
        let start = |number| {
            let work = work.clone();
            self.spawn(move || work(number))
        };
        (0..count).map(start).collect::<Vec<_>>().into_iter().map(|join| join()).collect()
    }

    pub fn block_on<T>(self, future: impl Future<Output = T>) -> T {
        if self == Threads::Explored {
            return shuttle::future::block_on(future);
        }
        let ((alarm, rung), mut future) = (sync_channel(1), pin!(future));
        let waker = Waker::from(Arc::new(Alarm(alarm)));
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(output) => return output,
                Poll::Pending => rung.recv_timeout(LONGEST_SLEEP).expect("a wake-up was lost"),
            }
        }
    }
}
