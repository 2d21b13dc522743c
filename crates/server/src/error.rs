//! Why a cluster cannot start, or cannot go on.

use std::io;
use std::net::SocketAddr;

use towtank_durable::{DiskError, EtcdError};
use towtank_model::ApiError;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot set up calls to {url}: {cause}")]
    Endpoint { url: String, cause: String },
    #[error("cannot use {what}: {cause}")]
    Unusable { what: String, cause: String },
    #[error("the system gave no random bytes")]
    Randomness,
    #[error("cannot set up the metrics: {0}")]
    Metrics(#[from] prometheus::Error),
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot create the cluster's first objects: {0}")]
    InitialObjects(#[from] ApiError),
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Etcd(#[from] EtcdError),
    #[error("a part of the cluster has stopped: {0}")]
    Crashed(#[from] tokio::task::JoinError),
}

impl ServerError {
    pub(crate) fn unusable<Cause: ToString>(what: &str) -> impl FnOnce(Cause) -> ServerError {
        move |cause| ServerError::Unusable { what: what.into(), cause: cause.to_string() }
    }
}
