//! What a ServiceAccount's token says, and that its signature holds.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair, UnparsedPublicKey,
};
use towtank_api::{Config, TokenKey};
use towtank_model::codec::json;
use towtank_model::value;
use towtank_store::HistoryLimit;

use crate::client::{Client, in_memory};

#[test]
fn a_token_is_signed_and_names_its_account_and_its_pod() {
    let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
    let key = EcdsaKeyPair::generate_pkcs8(algorithm, &random).unwrap();
    let config = Config { token_key: Some(Arc::new(TokenKey::from_pkcs8(key.as_ref()).unwrap())), ..Config::default() };
    let client = Client::configured(Arc::new(in_memory(HistoryLimit::default())), config);
    let post = |path: &str, body: &str| client.succeed(&format!("POST /api/v1/namespaces/default/{path} {body}"));
    let account = post("serviceaccounts", r#"{"metadata":{"name":"default"}}"#);
    let pod =
        post("pods", r#"{"metadata":{"name":"a"},"spec":{"nodeName":"n","containers":[{"name":"a","image":"x"}]}}"#);
    let spec = r#"{"spec":{"expirationSeconds":3607,"boundObjectRef":{"kind":"Pod","name":"a"}}}"#;
    let status = &post("serviceaccounts/default/token", spec)["status"];
    assert_eq!(status["expirationTimestamp"], "2026-01-05T01:00:07Z");

    let (signed, signature) = status["token"].text().rsplit_once('.').unwrap();
    let pair = EcdsaKeyPair::from_pkcs8(algorithm, key.as_ref(), &random).unwrap();
    let public = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, pair.public_key());
    public.verify(signed.as_bytes(), &BASE64.decode(signature).unwrap()).unwrap();

    let mut claims = json::decode(&BASE64.decode(signed.split_once('.').unwrap().1).unwrap()).unwrap().value;
    assert_eq!(claims.remove("jti").unwrap().text().len(), 36);
    let (now, issuer) = (1_767_571_200_i64, "https://kubernetes.default.svc");
    let expected = value!({
        "iss": issuer, "aud": [issuer], "sub": "system:serviceaccount:default:default",
        "iat": now, "nbf": now, "exp": (now + 365 * 24 * 3600),
        "kubernetes.io": {
            "namespace": "default", "warnafter": (now + 3607), "node": {"name": "n"},
            "pod": {"name": "a", "uid": &pod["metadata"]["uid"]},
            "serviceaccount": {"name": "default", "uid": &account["metadata"]["uid"]},
        },
    });
    assert_eq!(claims, expected);
}
