//! Which Pods stand behind each Service, and where its traffic goes.

mod addresses;
mod hints;
mod mirroring;
mod packing;
mod proxy;
mod selections;
mod service;
mod shares;
mod slice;
mod slice_controller;
mod subsets;
mod why;

pub use addresses::Endpoints;
pub use mirroring::Mirroring;
pub use proxy::{Clients, Traffic};
pub use slice_controller::EndpointSlices;
