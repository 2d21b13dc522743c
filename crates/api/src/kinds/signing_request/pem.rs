//! Reads the PKCS #10 request and the certificates that a CertificateSigningRequest carries.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use towtank_model::Value;
use x509_parser::prelude::{FromDer, Pem, X509Certificate, X509CertificationRequest, X509Error};
use x509_parser::public_key::PublicKey;

fn blocks(encoded: &Value) -> Vec<Pem> {
    let text = BASE64_STANDARD.decode(encoded.text()).unwrap_or_default();
    Pem::iter_from_buffer(&text).map_while(Result::ok).collect()
}

fn with_request<T>(encoded: &Value, read: impl FnOnce(&X509CertificationRequest) -> T) -> Result<T, String> {
    let block = blocks(encoded).into_iter().next().filter(|block| block.label == "CERTIFICATE REQUEST");
    let block = block.ok_or("PEM block type must be CERTIFICATE REQUEST")?;
    match X509CertificationRequest::from_der(&block.contents) {
        Ok(([], request)) => Ok(read(&request)),
        Ok(_) => Err("asn1: syntax error: trailing data".into()),
        Err(_) => Err("asn1: structure error: not a certificate request".into()),
    }
}

/// The organizations of the subject, which become a client's groups.
pub(crate) fn requested_groups(encoded: &Value) -> Vec<String> {
    let groups = with_request(encoded, |request| {
        let organizations = request.certification_request_info.subject.iter_organization();
        organizations.filter_map(|name| name.as_str().ok()).map(String::from).collect()
    });
    groups.unwrap_or_default()
}

pub(super) fn check_request(encoded: &Value) -> Result<(), String> {
    with_request(encoded, |request| {
        match (request.verify_signature(), request.certification_request_info.subject_pki.parsed()) {
            // Kubernetes accepts P-521 and short RSA keys, whose signatures ring cannot check.
            (Ok(()) | Err(X509Error::SignatureUnsupportedAlgorithm), _) => Ok(()),
            (_, Ok(PublicKey::RSA(key))) if key.key_size() < 2048 => Ok(()),
            (_, Ok(PublicKey::RSA(_))) => Err("crypto/rsa: verification error".into()),
            (_, Ok(PublicKey::EC(_))) => Err("x509: ECDSA verification failure".into()),
            _ => Err("x509: Ed25519 verification failure".into()),
        }
    })?
}

/// Among whatever else, as Go reads a bundle of authorities.
pub(crate) fn holds_certificate(encoded: &Value) -> bool {
    blocks(encoded)
        .iter()
        .any(|block| block.label == "CERTIFICATE" && X509Certificate::from_der(&block.contents).is_ok())
}

pub(super) fn check_certificates(encoded: &Value) -> Result<(), String> {
    let blocks = blocks(encoded);
    if blocks.is_empty() {
        return Err("must contain at least one CERTIFICATE PEM block".into());
    }
    blocks.iter().try_for_each(|block| match block.label.as_str() {
        "CERTIFICATE" if block.contents.is_empty() => {
            Err("found CERTIFICATE PEM block containing 0 certificates".into())
        }
        "CERTIFICATE" => {
            X509Certificate::from_der(&block.contents).map(drop).map_err(|_| "x509: malformed certificate".into())
        }
        other => Err(format!("only CERTIFICATE PEM blocks are allowed, found {other:?}")),
    })
}
