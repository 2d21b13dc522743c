//! The Kubernetes API: one request pipeline for every kind and every writer.
//!
//! Invariants: no I/O and no clock, except through [`Effects`]; only the commit is serial, and a request that loses
//! it starts again; a kind differs from the others only by its row in the catalog and its [`kinds::Rules`].

pub mod access;
pub mod admission;
mod api;
pub mod audit;
pub mod catalog;
mod conversion;
mod discovery;
mod effects;
pub mod kinds;
mod openapi;
mod pipeline;
mod request;
pub mod rest;
mod runtime_config;
mod tokens;
mod versions;
pub mod webhook;

pub use api::{Api, Config};
pub use effects::{Effects, InMemory, Pending};
pub use pipeline::{DeleteOptions, Deleted, ListOptions, Page, Patch, Saved, Selection};
pub use request::{FieldValidation, Request, Target};
pub use runtime_config::RuntimeConfig;
pub use tokens::{PublicKey, TokenKey};
