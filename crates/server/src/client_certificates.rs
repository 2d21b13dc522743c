//! Users who come with a certificate. The handshake proves only that a client holds its certificate's key; the chain is
//! checked afterwards, so that a bad one gets a 401 as it does from Kubernetes.

use std::sync::Arc;

use ring::digest::{SHA256, digest};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, RootCertStore, SignatureScheme};
use towtank_api::access::{CREDENTIAL_ID, User, UserInfo};
use x509_parser::der_parser::oid;
use x509_parser::prelude::{AttributeTypeAndValue, FromDer, X509Certificate};

#[derive(Debug)]
pub(crate) struct ClientAuthorities(Arc<dyn ClientCertVerifier>);

/// What a connection's certificate has proved, for all its requests.
pub(crate) struct Certified {
    user: User,
    valid_until: u64,
}

impl Certified {
    pub const NOBODY: Certified = Certified { user: User::Anonymous, valid_until: u64::MAX };

    pub fn user_now(&self) -> User {
        match self.user {
            User::Known(_) if UnixTime::now().as_secs() > self.valid_until => User::Rejected,
            _ => self.user.clone(),
        }
    }
}

impl ClientAuthorities {
    pub fn read(pem: &str, provider: Arc<CryptoProvider>) -> Result<ClientAuthorities, Box<dyn std::error::Error>> {
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
            roots.add(certificate?)?;
        }
        Ok(ClientAuthorities(WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider).build()?))
    }

    pub fn certify(&self, chain: &[CertificateDer]) -> Certified {
        let [own, intermediates @ ..] = chain else { return Certified::NOBODY };
        match (self.0.verify_client_cert(own, intermediates, UnixTime::now()), X509Certificate::from_der(own)) {
            (Ok(_), Ok((_, certificate))) => Certified {
                user: user_of(&certificate, own),
                valid_until: certificate.validity().not_after.timestamp().try_into().unwrap_or_default(),
            },
            (refusal, _) => {
                tracing::debug!(logger = "server", "a client's certificate is refused: {:?}", refusal.err());
                Certified { user: User::Rejected, ..Certified::NOBODY }
            }
        }
    }
}

fn user_of(certificate: &X509Certificate, der: &[u8]) -> User {
    let text = |attribute: &AttributeTypeAndValue| attribute.as_str().ok().map(String::from);
    let subject = certificate.subject();
    let Some(name) = subject.iter_common_name().last().and_then(text) else { return User::Anonymous };
    let uid = subject.iter_by_oid(&oid!(1.3.6.1.4.1.57683.2)).next().and_then(text).unwrap_or_default();
    let fingerprint: String = digest(&SHA256, der).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let extra = [(CREDENTIAL_ID.into(), vec![format!("X509SHA256={fingerprint}")])].into();
    User::known(UserInfo { name, uid, groups: subject.iter_organization().filter_map(text).collect(), extra })
}

impl ClientCertVerifier for ClientAuthorities {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.0.root_hint_subjects()
    }

    /// Left to [`ClientAuthorities::certify`].
    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
