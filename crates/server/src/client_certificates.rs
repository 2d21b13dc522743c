//! Users who come with a certificate. The handshake proves only that a client holds its certificate's key; the chain is
//! checked afterwards, so that a bad one gets a 401 as it does from Kubernetes.

use std::sync::Arc;

use ring::digest::{SHA256, digest};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, RootCertStore, SignatureScheme};
use towtank_api::access::{CREDENTIAL_ID, User, UserInfo};
use x509_parser::der_parser::oid;
use x509_parser::oid_registry::{OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA};
use x509_parser::prelude::{AttributeTypeAndValue, FromDer, X509Certificate, X509Version};

#[derive(Debug)]
pub(crate) struct ClientAuthorities {
    verifier: Arc<dyn ClientCertVerifier>,
    certificates: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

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
        let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>()?;
        let mut roots = RootCertStore::empty();
        certificates.iter().try_for_each(|certificate| roots.add(certificate.clone()))?;
        let algorithms = provider.signature_verification_algorithms;
        let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider).build()?;
        Ok(ClientAuthorities { verifier, certificates, algorithms })
    }

    pub fn certify(&self, chain: &[CertificateDer]) -> Certified {
        let [own, intermediates @ ..] = chain else { return Certified::NOBODY };
        let checked = match first_version(own) {
            Some(certificate) if self.has_issued(&certificate) => Ok(()),
            _ => self.verifier.verify_client_cert(own, intermediates, UnixTime::now()).map(drop),
        };
        match (checked, X509Certificate::from_der(own)) {
            (Ok(()), Ok((_, certificate))) => Certified {
                user: user_of(&certificate, own),
                valid_until: certificate.validity().not_after.timestamp().try_into().unwrap_or_default(),
            },
            (refusal, _) => {
                tracing::debug!(logger = "server", "a client's certificate is refused: {:?}", refusal.err());
                Certified { user: User::Rejected, ..Certified::NOBODY }
            }
        }
    }

    /// All that there is to check in a certificate that has no extensions and no intermediates.
    fn has_issued(&self, certificate: &X509Certificate) -> bool {
        let mut authorities = self.certificates.iter().filter_map(|der| X509Certificate::from_der(der).ok());
        certificate.validity().is_valid()
            && ![OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA].contains(&certificate.signature_algorithm.algorithm)
            && authorities.any(|(_, authority)| {
                authority.subject() == certificate.issuer()
                    && certificate.verify_signature(Some(authority.public_key())).is_ok()
            })
    }

    /// The schemes of TLS 1.3 mean the same in 1.2.
    fn verify_by_key(
        &self,
        message: &[u8],
        certificate: &X509Certificate,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature_with_raw_key(message, &certificate.public_key().raw.into(), signature, &self.algorithms)
    }
}

/// `openssl x509 -req` makes X.509 version 1, which Kubernetes accepts and rustls cannot read.
fn first_version<'a>(der: &'a CertificateDer) -> Option<X509Certificate<'a>> {
    let (_, certificate) = X509Certificate::from_der(der).ok()?;
    (certificate.version() == X509Version::V1).then_some(certificate)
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
        self.verifier.root_hint_subjects()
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
        match first_version(certificate) {
            Some(certificate) => self.verify_by_key(message, &certificate, signature),
            None => self.verifier.verify_tls12_signature(message, certificate, signature),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match first_version(certificate) {
            Some(certificate) => self.verify_by_key(message, &certificate, signature),
            None => self.verifier.verify_tls13_signature(message, certificate, signature),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.verifier.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_version_certificate_counts_only_under_its_own_authority() {
        let user_under = |pem: &str| {
            let certificate = CertificateDer::from_pem_slice(include_bytes!("../tests/certificates/version-1.pem"));
            ClientAuthorities::read(pem, crate::credentials::provider())
                .unwrap()
                .certify(&[certificate.unwrap()])
                .user_now()
        };
        let user = user_under(include_str!("../tests/certificates/authority.pem"));
        assert_eq!(user.info().name, "dave");
        assert_eq!(user.info().groups, ["dev", "ops", "system:authenticated"]);
        // It has the same name, and another key.
        assert_eq!(user_under(include_str!("../tests/certificates/other.pem")), User::Rejected);
    }
}
