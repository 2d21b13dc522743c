//! A call to a server outside the cluster, as a value. Only a driver can make it.

use crate::Duration;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub url: String,
    pub tls: Tls,
    /// For the whole exchange.
    pub timeout: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tls {
    /// Takes any certificate.
    pub is_insecure: bool,
    pub server_name: Option<String>,
    /// Without one, the system's authorities are trusted.
    pub authority: Pem,
    pub client_certificate: Pem,
    pub client_key: Pem,
}

/// The data counts if both are given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pem {
    pub file: Option<String>,
    pub base64: Option<String>,
}

impl Pem {
    pub fn is_given(&self) -> bool {
        self.file.is_some() || self.base64.is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
}
