//! A certificate authority, a serving certificate and an admin's token, all made afresh at each start.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::HeaderMap;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use ring::digest::{Digest, SHA256, digest};
use ring::rand::SystemRandom;
use rustls::crypto::ring::kx_group;
use towtank_api::TokenKey;
use towtank_api::rest::User;
use towtank_model::{Value, value};

use crate::ServerError;

pub(crate) struct Credentials {
    pub authority_pem: String,
    token: String,
    /// Comparing digests tells a guesser nothing by its timing.
    token_digest: Digest,
    pub tls: Arc<rustls::ServerConfig>,
}

pub(crate) fn random_bytes<T: ring::rand::RandomlyConstructable>() -> Result<T, ServerError> {
    Ok(ring::rand::generate(&SystemRandom::new()).map_err(|_| ServerError::Randomness)?.expose())
}

impl Credentials {
    pub fn generate(address: IpAddr) -> Result<Credentials, ServerError> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "towtank-ca");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        let authority_key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let authority_pem = authority.self_signed(&authority_key)?.pem();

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

        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
        let mut provider = rustls::crypto::ring::default_provider();
        // ring's P-384 is tens of times slower than these, and would be most of what a short-lived client costs.
        provider.kx_groups = vec![kx_group::X25519, kx_group::SECP256R1];
        let mut tls = rustls::ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key.into())?;
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];

        let token = BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<[u8; 32]>()?);
        Ok(Credentials { authority_pem, token_digest: digest(&SHA256, token.as_bytes()), token, tls: Arc::new(tls) })
    }

    /// As in Kubernetes, a header that holds no bearer token counts as no credentials, and a wrong token is a 401.
    pub fn authenticate(&self, headers: &HeaderMap) -> User {
        let header = headers.get(http::header::AUTHORIZATION).map_or(&b""[..], |header| header.as_bytes());
        match header.split_at_checked("Bearer ".len()) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"Bearer ") => {
                let is_admin = digest(&SHA256, token).as_ref() == self.token_digest.as_ref();
                if is_admin { User::Admin } else { User::Rejected }
            }
            _ => User::Anonymous,
        }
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

/// A new key for ServiceAccounts' tokens.
pub(crate) fn token_key() -> Result<Arc<TokenKey>, ServerError> {
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
    Ok(Arc::new(TokenKey::from_pkcs8(key.serialized_der()).map_err(|_| rcgen::Error::CouldNotParseKeyPair)?))
}
