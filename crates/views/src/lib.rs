//! What the live page and the HTML report share: the document, charts, small parts, a stylesheet and scripts.
//!
//! Invariants: no I/O; all text goes through templates that escape it; a view is whole without its scripts, which only
//! add hovering, zooming and updates; nothing has an inline style or handler, so the content security policy allows none.

mod axis;
mod chart;
mod document;
mod marks;
mod node_map;
mod parts;
mod scatter;

pub use axis::{STEPS, TimeAxis};
pub use chart::{Chart, Series, Shape};
pub use document::{Assets, LIVE, REPORT};
pub use marks::{Mark, MarkKind};
pub use node_map::{Cell, Health, node_map};
pub use parts::{Tone, badge, count, meter, nothing, number, section, table, tile};
pub use scatter::{Point, Scatter};
