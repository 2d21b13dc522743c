//! Reads the address and credentials of a kubeconfig's current context.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use towtank_model::Value;
use towtank_model::codec::yaml;

/// All that a client needs to reach a cluster.
#[derive(Clone)]
pub struct Access {
    pub server: Uri,
    pub tls: Arc<ClientConfig>,
    pub authorization: Option<HeaderValue>,
}

impl Access {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&yaml::decode(&fs::read(path)?)?.value, path.parent().unwrap_or(path));
        read().with_context(|| format!("reading {}", path.display()))
    }

    fn parse(config: &Value, folder: &Path) -> Result<Self> {
        let context = entry(config, "context", config["current-context"].text())?;
        let cluster = entry(config, "cluster", context["cluster"].text())?;
        let user = entry(config, "user", context["user"].text())?;
        let server: Uri = cluster["server"].text().parse().context("the cluster's server")?;
        ensure!(server.scheme_str() == Some("https") && server.path() == "/", "{server} is not https://HOST[:PORT]");

        let mut roots = RootCertStore::empty();
        let authority = pem(cluster, "certificate-authority", folder)?.context("no certificate-authority")?;
        for certificate in CertificateDer::pem_slice_iter(&authority) {
            roots.add(certificate?)?;
        }
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is the workspace's one provider")]
        let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots);
        let token = user["token"].as_str();
        let mut tls = match pem(user, "client-certificate", folder)?.zip(pem(user, "client-key", folder)?) {
            Some((chain, key)) => builder.with_client_auth_cert(
                CertificateDer::pem_slice_iter(&chain).collect::<Result<_, _>>()?,
                PrivateKeyDer::from_pem_slice(&key)?,
            )?,
            None => {
                ensure!(token.is_some(), "the user has neither a token nor a client certificate");
                builder.with_no_client_auth()
            }
        };
        tls.alpn_protocols = vec![b"h2".into()];
        let authorization = token.map(|token| format!("Bearer {token}").try_into()).transpose()?;
        Ok(Self { server, tls: Arc::new(tls), authorization })
    }
}

fn entry<'a>(config: &'a Value, kind: &str, name: &str) -> Result<&'a Value> {
    let named = config[format!("{kind}s").as_str()].items().iter().find(|entry| entry["name"].text() == name);
    Ok(&named.with_context(|| format!("no {kind} is named {name:?}"))?[kind])
}

/// The content of `FIELD-data`, or of the file that `FIELD` names.
fn pem(section: &Value, field: &str, folder: &Path) -> Result<Option<Vec<u8>>> {
    if let Some(data) = section[format!("{field}-data").as_str()].as_str() {
        return BASE64_STANDARD.decode(data).map(Some).with_context(|| format!("{field}-data"));
    }
    section[field]
        .as_str()
        .map(|file| fs::read(folder.join(file)).with_context(|| format!("reading {file}")))
        .transpose()
}
