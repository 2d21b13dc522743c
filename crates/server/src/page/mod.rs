//! The live page of `towtank up`, over plain HTTP on loopback. Every path begins with a token.
//!
//! Invariants: views are rendered here, from snapshots of the store and questions to the engine, and none grows with
//! the number of Pods; changes go through the REST API as the admin; while no page is open, only Nodes are counted.

mod actions;
mod census;
mod editing;
mod look;
mod pace;
mod place;
mod routes;
mod sizes;
mod views;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use towtank_api::Api;
use towtank_autoscaler::NodeGroup;
use towtank_model::Seed;

use crate::ServerError;
use crate::components::Components;
use crate::credentials::new_token;
use crate::listening::listen_as_before;
use crate::simulator::Simulator;
use crate::storage::Backend;

pub struct PageOptions {
    /// On 127.0.0.1; 0 takes a free one.
    pub port: u16,
    pub groups: Vec<NodeGroup>,
    /// A cluster that follows another cannot be reset.
    pub follows: bool,
}

/// What is settled before the cluster starts.
pub(crate) struct Door {
    port: u16,
    token: String,
    groups: Vec<NodeGroup>,
    pub follows: bool,
}

impl Door {
    /// With a data folder, the link is that of the last start, so an open page finds the cluster again.
    pub async fn open(options: PageOptions, backend: &Backend) -> Result<(TcpListener, Door), ServerError> {
        let PageOptions { port, groups, follows } = options;
        let (listener, address) = listen_as_before((Ipv4Addr::LOCALHOST, port).into(), backend, "page-port").await?;
        Ok((
            listener,
            Door { port: address.port(), token: backend.keep("page-token", new_token).await?, groups, follows },
        ))
    }

    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }
}

pub(crate) struct Page {
    door: Door,
    api: Arc<Api>,
    components: Components,
    simulator: Arc<Simulator>,
    seed: Seed,
    requests_made: AtomicU64,
    census: Mutex<census::Census>,
    sizes: Mutex<sizes::Sizes>,
}

impl Page {
    pub fn new(door: Door, simulator: Arc<Simulator>, components: Components, seed: Seed) -> Page {
        let (api, (requests_made, census)) = (simulator.api.clone(), Default::default());
        let sizes = Mutex::new(sizes::Sizes::new(api.now()));
        Page { door, api, components, simulator, seed: seed.with("page"), requests_made, census, sizes }
    }
}
