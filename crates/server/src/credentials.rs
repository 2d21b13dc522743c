//! The server's side of TLS, and the admin's token. The authority and the token last as long as the cluster.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use ring::rand::SystemRandom;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use towtank_model::{Value, value};

use crate::client_certificates::ClientAuthorities;
use crate::storage::Backend;
use crate::{Security, ServerError};

pub(crate) struct Credentials {
    /// What clients must trust.
    pub authority_pem: String,
    pub token: String,
    pub tls: Arc<rustls::ServerConfig>,
    pub client_authorities: Option<Arc<ClientAuthorities>>,
}

struct Serving {
    authority_pem: String,
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

pub(crate) fn random_bytes<T: ring::rand::RandomlyConstructable>() -> Result<T, ServerError> {
    Ok(ring::rand::generate(&SystemRandom::new()).map_err(|_| ServerError::Randomness)?.expose())
}

pub(crate) fn new_token() -> Result<String, ServerError> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<[u8; 32]>()?))
}

pub(crate) fn new_key_pem() -> Result<String, ServerError> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?.serialize_pem())
}

pub(crate) fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let mut provider = rustls::crypto::ring::default_provider();
    // ring's P-384 is tens of times slower than these, and would be most of what a short-lived client costs.
    provider.kx_groups = vec![kx_group::X25519, kx_group::SECP256R1];
    Arc::new(provider)
}

impl Serving {
    fn read((chain_pem, key_pem): &(String, String)) -> Result<Serving, ServerError> {
        let chain = CertificateDer::pem_slice_iter(chain_pem.as_bytes()).collect::<Result<_, _>>();
        // The parser's own errors can quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(key_pem.as_bytes()).map_err(|_| "there is no private key in PEM");
        Ok(Serving {
            authority_pem: chain_pem.clone(),
            chain: chain.map_err(ServerError::unusable("the serving certificate"))?,
            key: key.map_err(ServerError::unusable("the serving key"))?,
        })
    }

    async fn generate(address: IpAddr, backend: &Backend) -> Result<Serving, ServerError> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "towtank-ca");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        let authority_key = KeyPair::from_pem(&backend.keep("authority-key", new_key_pem).await?)?;
        let authority_pem = backend.keep("authority", || Ok(authority.self_signed(&authority_key)?.pem())).await?;

        let mut names = ["localhost", "127.0.0.1", "::1"].map(String::from).to_vec();
        if !names.contains(&address.to_string()) {
            names.push(address.to_string());
        }
        let mut serving = CertificateParams::new(names)?;
        serving.distinguished_name.push(DnType::CommonName, "towtank");
        serving.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        serving.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let certificate = serving.signed_by(&key, &Issuer::new(authority, authority_key))?;

        Ok(Serving { authority_pem, chain: vec![certificate.into()], key: key.into() })
    }
}

impl Credentials {
    pub async fn new(security: &Security, address: IpAddr, backend: &Backend) -> Result<Credentials, ServerError> {
        let Serving { authority_pem, chain, key } = match &security.serving {
            Some(given) => Serving::read(given)?,
            None => Serving::generate(address, backend).await?,
        };
        let token = backend.keep("admin-token", new_token).await?;
        let provider = provider();
        let read = |pem: &String| ClientAuthorities::read(pem, provider.clone()).map(Arc::new);
        let client_authorities = security.client_authority_pem.as_ref().map(read).transpose();
        let client_authorities = client_authorities.map_err(ServerError::unusable("the clients' authority"))?;

        let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = match &client_authorities {
            Some(authorities) => builder.with_client_cert_verifier(authorities.clone()),
            None => builder.with_no_client_auth(),
        };
        let mut tls = builder.with_single_cert(chain, key).map_err(ServerError::unusable("the serving certificate"))?;
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];

        Ok(Credentials { authority_pem, token, tls: Arc::new(tls), client_authorities })
    }

    pub fn kubeconfig(&self, address: SocketAddr) -> Value {
        let authority = BASE64_STANDARD.encode(&self.authority_pem);
        value!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "towtank",
            "clusters": [{"name": "towtank", "cluster": {"server": format!("https://{address}"), "certificate-authority-data": authority}}],
            "users": [{"name": "admin", "user": {"token": &self.token}}],
            "contexts": [{"name": "towtank", "context": {"cluster": "towtank", "user": "admin"}}],
        })
    }
}
