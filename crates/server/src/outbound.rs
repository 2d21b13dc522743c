//! The one HTTP(S) client for what the cluster calls: it posts JSON, and uses no proxy.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, Limited};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::config::{
    AuthInfo, Cluster, Context, KubeConfigOptions, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext,
};
use towtank_model::outbound::{Endpoint, Response};

use crate::bundle::Bundle;

/// Room for 5,000 whole Nodes.
const LARGEST_REPLY_BYTES: usize = 256 << 20;

type Cause = Box<dyn Error + Send + Sync>;

/// For one URL. Its clones share their connections.
#[derive(Clone)]
pub(crate) struct Client {
    client: kube::Client,
    /// Kept apart, as the client would put a slash after it. An endpoint's is its whole URL.
    path: Uri,
}

impl Client {
    /// For the server of the current context. Sends nothing yet.
    pub async fn from_kubeconfig(kubeconfig: Kubeconfig) -> Result<Client, Cause> {
        let mut clusters = kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref());
        if clusters.any(|cluster| cluster.proxy_url.is_some()) {
            return Err("proxy-url is not supported".into());
        }
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        let mut url = config.cluster_url.into_parts();
        if url.scheme.is_none() {
            return Err("the server must start with https:// or http://".into());
        }
        let path = url.path_and_query.replace("/".parse()?).map_or_else(Uri::default, Uri::from);
        config.cluster_url = Uri::from_parts(url)?;
        config.proxy_url = None;
        config.default_retry = false;
        Ok(Client { client: config.try_into()?, path })
    }

    /// Takes the URL as it is, and trusts its authorities as Go would.
    pub async fn for_endpoint(endpoint: &Endpoint) -> Result<Client, Cause> {
        let path: Uri = endpoint.url.parse()?;
        path.scheme().ok_or("the server must start with https:// or http://")?;
        let kubeconfig = kubeconfig_for(endpoint.clone());
        let config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        let mut tls = config.rustls_client_config()?;
        if let Some(bundle) = config.root_cert.filter(|_| !config.accept_invalid_certs) {
            let verifier = Bundle::new(bundle, tls.crypto_provider().clone())?;
            tls.dangerous().set_certificate_verifier(Arc::new(verifier));
        }
        let mut builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        if let Some(name) = config.tls_server_name {
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?));
        }
        let mut sockets = HttpConnector::new();
        sockets.enforce_http(false);
        sockets.set_nodelay(true);
        let connector = builder.enable_http1().wrap_connector(sockets);
        let pool = legacy::Client::builder(TokioExecutor::new()).build::<_, kube::client::Body>(connector);
        Ok(Client { client: kube::Client::new(pool, ""), path })
    }

    pub async fn post(&self, json: Vec<u8>, timeout: Duration) -> Result<Response, String> {
        let exchange = async {
            let request = http::Request::post(&self.path).header(CONTENT_TYPE, "application/json").body(json.into())?;
            let (head, body) = self.client.send(request).await?.into_parts();
            let body = Limited::new(body, LARGEST_REPLY_BYTES).collect().await?.to_bytes().into();
            Ok::<_, Cause>(Response { status: head.status.as_u16(), body })
        };
        match tokio::time::timeout(timeout, exchange).await {
            Ok(outcome) => outcome.map_err(|error| self.describe(&*error)),
            Err(_) => Err("context deadline exceeded".into()),
        }
    }

    /// By its root cause. The commonest two have Go's words, which tests look for.
    fn describe(&self, error: &(dyn Error + 'static)) -> String {
        if let Some(source) = error.source() {
            return self.describe(source);
        }
        let text = error.to_string();
        match (error.downcast_ref::<io::Error>().map(io::Error::kind), self.path.authority()) {
            (Some(io::ErrorKind::ConnectionRefused), Some(address)) => {
                format!("dial tcp {address}: connect: connection refused")
            }
            _ if text.ends_with("UnknownIssuer") => {
                "tls: failed to verify certificate: x509: certificate signed by unknown authority".into()
            }
            _ => text,
        }
    }
}

fn kubeconfig_for(Endpoint { url, tls, .. }: Endpoint) -> Kubeconfig {
    let name = || String::from("endpoint");
    let cluster = Some(Cluster {
        server: Some(url),
        insecure_skip_tls_verify: Some(tls.is_insecure),
        tls_server_name: tls.server_name,
        certificate_authority: tls.authority.file,
        certificate_authority_data: tls.authority.base64,
        ..Cluster::default()
    });
    let auth_info = Some(AuthInfo {
        client_certificate: tls.client_certificate.file,
        client_certificate_data: tls.client_certificate.base64,
        client_key: tls.client_key.file,
        client_key_data: tls.client_key.base64.map(Into::into),
        ..AuthInfo::default()
    });
    let context = Some(Context { cluster: name(), user: Some(name()), ..Context::default() });
    Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster, ..NamedCluster::default() }],
        auth_infos: vec![NamedAuthInfo { name: name(), auth_info, ..NamedAuthInfo::default() }],
        contexts: vec![NamedContext { name: name(), context, ..NamedContext::default() }],
        current_context: Some(name()),
        ..Kubeconfig::default()
    }
}
