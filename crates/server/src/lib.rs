//! The live driver: HTTPS, credentials, storage and the wall clock.
//!
//! Invariants: it decides nothing about objects; requests run on the runtime's threads, whose stacks must have
//! [`towtank_model::STACK_BYTES`]; one task owns the engine, and others reach it by message.

pub mod audit;
mod bundle;
mod client_certificates;
mod clock;
mod components;
mod connection;
mod controls;
mod credentials;
mod election;
mod error;
mod fit;
#[cfg(test)]
mod interleavings;
mod limits;
mod listening;
mod loopback;
mod metrics;
mod networked;
mod outbound;
mod page;
mod reply_body;
mod security;
mod server;
mod simulator;
mod storage;
mod unread;
mod why;

pub use clock::Clock;
pub use controls::Controls;
pub use error::ServerError;
pub use fit::fit_path;
pub use limits::Limits;
pub use page::PageOptions;
pub use security::{Security, ServiceAccountTokens};
pub use server::{Options, Running, Server, runtime};
pub use simulator::SimulatorOptions;
pub use storage::Storage;
pub use towtank_durable::{EtcdOptions, Fsync};
pub use why::why_path;
