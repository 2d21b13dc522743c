//! Kubernetes objects as immutable trees, and everything that is written once against the table of facts: codecs,
//! pruning, patches and field ownership.
//!
//! Invariants: no I/O and no clock; a [`Value`] never changes under someone who holds it; maps iterate in key order.

pub mod addresses;
pub mod codec;
pub mod cron;
mod error;
mod indexes;
pub mod json_path;
mod multimap;
pub mod names;
mod object;
pub mod outbound;
pub mod ownership;
pub mod patch;
mod quantity;
pub mod quota;
mod random;
pub mod resources;
mod room;
pub mod schema;
pub mod selector;
pub mod time;
mod value;
pub mod views;
pub mod volumes;
pub mod wording;
mod write;

pub use error::{ApiError, Cause, Reason, aggregate};
pub use indexes::Indexes;
pub use multimap::Multimap;
pub use object::{Key, Object, Resource, Revision};
pub use quantity::{Quantity, QuantityError};
pub use random::Seed;
pub use room::shrink_if_sparse;
pub use time::{Duration, Timestamp};
pub use value::{List, MAX_DEPTH, Map, Memo, STACK_BYTES, Str, Value, intern};
pub use write::{Part, Propagation, Write};
