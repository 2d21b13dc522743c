//! The keys that sign tokens, and those that check them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::digest::{SHA256, digest};
use ring::error::{KeyRejected, Unspecified};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair, RSA_PKCS1_2048_8192_SHA256,
    RSA_PKCS1_SHA256, RsaKeyPair, UnparsedPublicKey,
};
use towtank_model::{ApiError, Value, value};
use x509_parser::prelude::{FromDer, Pem, SubjectPublicKeyInfo, X509Certificate};
use x509_parser::public_key::PublicKey as Parsed;

/// The DER of the `AlgorithmIdentifier` in a key's SubjectPublicKeyInfo.
const P256: &[u8] = b"\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07";
const RSA: &[u8] = b"\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";

const POINT_BYTES: usize = 65;
const SUPPORTED: &str = "ECDSA P-256, or RSA of 2,048 bits or more";

/// kube-apiserver's `--service-account-signing-key-file`.
pub enum TokenKey {
    Ecdsa(EcdsaKeyPair),
    Rsa(RsaKeyPair),
}

/// One of `--service-account-key-file`.
#[derive(Clone, PartialEq, Eq)]
pub enum PublicKey {
    Ecdsa(Vec<u8>),
    Rsa(Vec<u8>),
}

fn blocks(pem: &str) -> impl Iterator<Item = Pem> {
    Pem::iter_from_buffer(pem.as_bytes()).map_while(Result::ok)
}

impl TokenKey {
    pub fn from_pkcs8(der: &[u8]) -> Result<TokenKey, KeyRejected> {
        let ecdsa = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, der, &SystemRandom::new());
        ecdsa.map(TokenKey::Ecdsa).or_else(|_| RsaKeyPair::from_pkcs8(der).map(TokenKey::Rsa))
    }

    pub fn from_pem(pem: &str) -> Result<TokenKey, String> {
        blocks(pem).find_map(|block| TokenKey::from_block(&block)).ok_or(format!("no private key is {SUPPORTED}"))
    }

    fn from_block(Pem { label, contents }: &Pem) -> Option<TokenKey> {
        match label.as_str() {
            "PRIVATE KEY" => TokenKey::from_pkcs8(contents).ok(),
            "RSA PRIVATE KEY" => RsaKeyPair::from_der(contents).ok().map(TokenKey::Rsa),
            // ring reads no SEC 1, but checks that the halves, which have fixed places there, belong together.
            "EC PRIVATE KEY" => {
                let (private, public) = (contents.get(7..39)?, contents.last_chunk::<POINT_BYTES>()?);
                let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
                EcdsaKeyPair::from_private_key_and_public_key(algorithm, private, public, &random)
                    .ok()
                    .map(TokenKey::Ecdsa)
            }
            _ => None,
        }
    }

    pub fn public(&self) -> PublicKey {
        match self {
            TokenKey::Ecdsa(pair) => PublicKey::Ecdsa(pair.public_key().as_ref().into()),
            TokenKey::Rsa(pair) => PublicKey::Rsa(pair.public_key().as_ref().into()),
        }
    }

    pub(crate) fn sign(&self, claims: &Value) -> Result<String, ApiError> {
        let public = self.public();
        let header = value!({"alg": public.algorithm(), "kid": public.id()});
        let signed = [&header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let signature =
            self.signature(signed.as_bytes()).map_err(|_| ApiError::internal("failed to generate token"))?;
        Ok(format!("{signed}.{}", BASE64.encode(signature)))
    }

    /// A signature's nonce is the one random number that must not follow from the cluster's seed.
    fn signature(&self, message: &[u8]) -> Result<Vec<u8>, Unspecified> {
        match self {
            TokenKey::Ecdsa(pair) => Ok(pair.sign(&SystemRandom::new(), message)?.as_ref().into()),
            TokenKey::Rsa(pair) => {
                let mut signature = vec![0; pair.public().modulus_len()];
                pair.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature).map(|()| signature)
            }
        }
    }
}

impl PublicKey {
    /// Takes public keys, certificates and private keys.
    pub fn all_in_pem(pem: &str) -> Result<Vec<PublicKey>, String> {
        let read = |block: Pem| PublicKey::from_block(&block).ok_or(format!("a {} is not {SUPPORTED}", block.label));
        let keys: Vec<_> =
            blocks(pem).filter(|block| block.label != "EC PARAMETERS").map(read).collect::<Result<_, _>>()?;
        if keys.is_empty() { Err("there is no key or certificate in PEM".into()) } else { Ok(keys) }
    }

    fn from_block(block: &Pem) -> Option<PublicKey> {
        let info = match block.label.as_str() {
            "CERTIFICATE" => X509Certificate::from_der(&block.contents).ok()?.1.tbs_certificate.subject_pki,
            "PUBLIC KEY" => SubjectPublicKeyInfo::from_der(&block.contents).ok()?.1,
            _ => return TokenKey::from_block(block).map(|key| key.public()),
        };
        let bytes = info.subject_public_key.data.to_vec();
        match info.parsed().ok()? {
            Parsed::EC(_) if bytes.len() == POINT_BYTES => Some(PublicKey::Ecdsa(bytes)),
            Parsed::RSA(key) if key.key_size() >= 2048 => Some(PublicKey::Rsa(bytes)),
            _ => None,
        }
    }

    fn algorithm(&self) -> &'static str {
        match self {
            PublicKey::Ecdsa(_) => "ES256",
            PublicKey::Rsa(_) => "RS256",
        }
    }

    /// The digest of its SubjectPublicKeyInfo.
    fn id(&self) -> String {
        let (algorithm, key) = match self {
            PublicKey::Ecdsa(key) => (P256, key),
            PublicKey::Rsa(key) => (RSA, key),
        };
        let bits = der(0x03, &[&[0], &key[..]].concat());
        BASE64.encode(digest(&SHA256, &der(0x30, &[algorithm, &bits].concat())))
    }

    /// The key decides the algorithm, whatever a token's header claims.
    pub(super) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let key = match self {
            PublicKey::Ecdsa(key) => UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, key),
            PublicKey::Rsa(key) => UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key),
        };
        key.verify(message, signature).is_ok()
    }
}

/// An element of a key, which is shorter than 128 bytes for P-256 and longer than 255 for RSA.
fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    match (content.len() as u16).to_be_bytes() {
        [0, short] => [&[tag, short], content].concat(),
        [high, low] => [&[tag, 0x82, high, low], content].concat(),
    }
}
