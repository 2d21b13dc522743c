//! Keeps a panic inside the step or the write that had it.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::{FutureExt, TryFutureExt};

pub(crate) struct Panic(Box<dyn Any + Send>);

impl fmt::Display for Panic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = self.0.downcast_ref::<String>().map(String::as_str).or(self.0.downcast_ref::<&str>().copied());
        formatter.write_str(text.unwrap_or("it has no message"))
    }
}

pub(crate) fn contain<T>(call: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(call)).map_err(Panic)
}

pub(crate) fn contain_future<T>(call: impl Future<Output = T>) -> impl Future<Output = Result<T, Panic>> {
    AssertUnwindSafe(call).catch_unwind().map_err(Panic)
}

#[cfg(test)]
mod tests;
