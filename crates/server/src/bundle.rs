//! Trusts a bundle of certificates as Go does: a server's own certificate may stand there in place of its issuer.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};

#[derive(Debug)]
pub(crate) struct Bundle {
    certificates: Vec<CertificateDer<'static>>,
    as_issuers: Arc<WebPkiServerVerifier>,
}

impl Bundle {
    pub fn new(der: Vec<Vec<u8>>, provider: Arc<CryptoProvider>) -> Result<Bundle, Box<dyn Error + Send + Sync>> {
        let certificates: Vec<CertificateDer> = der.into_iter().map(Into::into).collect();
        let mut roots = RootCertStore::empty();
        if roots.add_parsable_certificates(certificates.iter().cloned()).0 == 0 {
            return Err("unable to load root certificates: unable to parse bytes as PEM block".into());
        }
        let as_issuers = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
        Ok(Bundle { certificates, as_issuers })
    }
}

impl ServerCertVerifier for Bundle {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        stapled: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        use CertificateError::{BadSignature, Other, UnknownIssuer};
        match self.as_issuers.verify_server_cert(leaf, chain, name, stapled, now) {
            // These come after the check of its dates. `Other` is an authority's certificate that serves by itself.
            Err(rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature | Other(_)))
                if self.certificates.iter().any(|known| known == leaf) =>
            {
                verify_server_name(&ParsedCertificate::try_from(leaf)?, name).map(|()| ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.as_issuers.verify_tls12_signature(message, leaf, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.as_issuers.verify_tls13_signature(message, leaf, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.as_issuers.supported_verify_schemes()
    }
}
