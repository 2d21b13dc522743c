//! What a ServiceAccount's token says, and that its signature holds.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair, UnparsedPublicKey,
};
use towtank_api::access::Authentication;
use towtank_api::{Config, PublicKey, TokenKey};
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

/// The keys are OpenSSL's, in its older formats, and were made for this test. So were the digests.
#[test]
fn both_kinds_of_key_sign_tokens_that_their_public_halves_accept() {
    let rsa = (include_str!("../keys/rsa.pem"), include_str!("../keys/rsa-public.pem"));
    let ecdsa = (include_str!("../keys/ecdsa.pem"), include_str!("../keys/ecdsa-public.pem"));
    for ((private, public), header) in [
        (rsa, value!({"alg": "RS256", "kid": "OoyiRmjTP51BNpqD9cJSw_wb40lV370otfw15MX6h44"})),
        (ecdsa, value!({"alg": "ES256", "kid": "32xUNaeq_8L7iIKsLZijdT4Rwo-iPAY-4fEXIXTh0PM"})),
    ] {
        let authentication =
            Authentication { public_keys: PublicKey::all_in_pem(public).unwrap(), ..Authentication::default() };
        let token_key = Some(Arc::new(TokenKey::from_pem(private).unwrap()));
        let config = Config { token_key, authentication, ..Config::default() };
        let client = Client::configured(Arc::new(in_memory(HistoryLimit::default())), config);
        client.succeed(r#"POST /api/v1/namespaces/default/serviceaccounts {"metadata":{"name":"a"}}"#);
        let token = &client.succeed("POST /api/v1/namespaces/default/serviceaccounts/a/token {}")["status"]["token"];
        let first = BASE64.decode(token.text().split('.').next().unwrap()).unwrap();
        assert_eq!(json::decode(&first).unwrap().value, header);
        let review = value!({"spec": {"token": token}});
        let status = &client.succeed(&format!("POST /apis/authentication.k8s.io/v1/tokenreviews {review}"))["status"];
        assert_eq!(status["user"]["username"], "system:serviceaccount:default:a");
    }
}
