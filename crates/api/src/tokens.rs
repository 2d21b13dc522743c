//! ServiceAccounts' tokens: JSON Web Tokens, signed with ES256.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use towtank_model::{ApiError, Object, Resource, Str, Timestamp, Value, names, value};
use towtank_store::Store;

use crate::catalog::split_api_version;

/// Also the audience of a token that is meant for the API.
pub(crate) const ISSUER: &str = "https://kubernetes.default.svc";

/// The lifetime that a Pod's own token asks for. Kubernetes stretches it to a year, for clients that never reload it.
const PROJECTED_SECONDS: i64 = 3607;
const YEAR_SECONDS: i64 = 365 * 24 * 3600;

/// What comes before the point in a P-256 key's SubjectPublicKeyInfo.
const PUBLIC_KEY_HEADER: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";

/// kube-apiserver's `--service-account-signing-key-file`.
pub struct TokenKey(EcdsaKeyPair);

impl TokenKey {
    /// Takes a P-256 key in DER.
    pub fn from_pkcs8(key: &[u8]) -> Result<TokenKey, ring::error::KeyRejected> {
        EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, key, &SystemRandom::new()).map(TokenKey)
    }

    /// A signature's nonce is the one random number that must not follow from the cluster's seed.
    pub(crate) fn sign(&self, claims: &Value) -> Result<String, ApiError> {
        let key_id = digest(&SHA256, &[PUBLIC_KEY_HEADER, self.0.public_key().as_ref()].concat());
        let header = value!({"alg": "ES256", "kid": BASE64.encode(key_id)});
        let signed = [&header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let signature = self.0.sign(&SystemRandom::new(), signed.as_bytes());
        Ok(format!(
            "{signed}.{}",
            BASE64.encode(signature.map_err(|_| ApiError::internal("failed to generate token"))?)
        ))
    }
}

/// What the token for a valid TokenRequest's `spec` says.
pub(crate) fn claims(
    store: &Store,
    account: &Object,
    spec: &Value,
    id: &Str,
    now: Timestamp,
) -> Result<Value, ApiError> {
    let (issued, mut lifetime) = (now.as_second(), spec["expirationSeconds"].as_int().unwrap_or_default());
    let mut private = value!({"namespace": account.namespace(), "serviceaccount": reference(account)});
    if let Some(bound) = spec.get("boundObjectRef").filter(|bound| !bound.is_null()) {
        bind(&mut private, store, account, bound)?;
    }
    let is_for_api = spec["audiences"].items().iter().all(|audience| *audience == ISSUER);
    if lifetime == PROJECTED_SECONDS && is_for_api && !private["pod"].is_null() {
        private.set("warnafter", issued + lifetime);
        lifetime = YEAR_SECONDS;
    }
    let subject = format!("system:serviceaccount:{}:{}", account.namespace(), account.name());
    Ok(value!({
        "iss": ISSUER, "sub": subject, "aud": &spec["audiences"], "jti": id,
        "iat": issued, "nbf": issued, "exp": (issued + lifetime), "kubernetes.io": private,
    }))
}

fn reference(object: &Object) -> Value {
    value!({"name": object.name(), "uid": object.uid()})
}

/// Names the object with which the token ends.
fn bind(private: &mut Value, store: &Store, account: &Object, bound: &Value) -> Result<(), ApiError> {
    let ((group, version), kind) = (split_api_version(bound["apiVersion"].text()), bound["kind"].text());
    let (namespace, name) = (account.namespace(), bound["name"].text());
    let key = match (group, kind) {
        ("", "Pod") => Resource::PODS.key(namespace, name),
        ("", "Secret") => Resource::SECRETS.key(namespace, name),
        ("", "Node") => Resource::NODES.key("", name),
        _ => {
            return Err(ApiError::bad_request(format!(
                "cannot bind token to object of type {group}/{version}, Kind={kind}"
            )));
        }
    };
    if name.is_empty() {
        return Err(ApiError::bad_request("Name parameter required."));
    }
    if let faults @ [_, ..] = &names::path_segment(name)[..] {
        return Err(ApiError::bad_request(format!("Name parameter invalid: {name:?}: {}", faults.join(";"))));
    }
    let object = store.get(&key).ok_or_else(|| ApiError::not_found(&key))?;
    let spec = &object.tree()["spec"];
    if kind == "Pod" && spec["serviceAccountName"] != account.name().as_str() {
        return Err(ApiError::bad_request(format!(
            "cannot bind token for serviceaccount {:?} to pod running with different serviceaccount name.",
            account.name()
        )));
    }
    if let Some(uid) = bound["uid"].as_str().filter(|uid| *uid != object.uid()) {
        let cause = format!(
            "the UID in the bound object reference ({uid}) does not match the UID in record. The object might have been \
             deleted and then recreated"
        );
        return Err(ApiError::conflict(&Resource::new(kind, "").key("", name), &cause));
    }
    if let Some(name) = spec["nodeName"].as_str() {
        let node = store.get(&Resource::NODES.key("", name));
        private.set("node", node.as_ref().map_or_else(|| value!({"name": name}), reference));
    }
    private.set(&kind.to_lowercase(), reference(&object));
    Ok(())
}
