//! Secrets.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use towtank_model::{Map, Timestamp, Value, value};

use super::check::Field;
use super::config_map::{MOST_DATA_BYTES, check_frozen, check_keys, decoded_size};
use super::defaults::Defaults;
use super::{Column, Rules, table};

const TLS_TYPE: &str = "kubernetes.io/tls";

pub(super) struct Secrets;

impl Rules for Secrets {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.fill("type", "Opaque");
        if let Some(plain) = tree.remove("stringData") {
            let encoded =
                plain.entries().iter().map(|(key, text)| (key.clone(), BASE64_STANDARD.encode(text.text()).into()));
            tree.set(
                "data",
                tree["data"]
                    .entries()
                    .iter()
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .chain(encoded)
                    .collect::<Map>(),
            );
        }
    }

    fn check(&self, object: Field, old: &Value) {
        if !old.is_null() {
            object.at("type").immutable(&old["type"]);
        }
        check_frozen(object, old, &["data"]);
        let data = object.at("data");
        check_keys(data);
        if decoded_size(&data) > MOST_DATA_BYTES {
            data.too_long(MOST_DATA_BYTES);
        }
        let has_changed = |name: &str| object[name] != old[name];
        if has_changed("type")
            || has_changed("data")
            || object["metadata"]["annotations"] != old["metadata"]["annotations"]
        {
            check_type(object);
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        let lacks_pem = |key: &str| !String::from_utf8_lossy(&decode(&object["data"][key])).contains("-----BEGIN ");
        let inputs = [("tls.crt", "certificate"), ("tls.key", "key")];
        if object["type"] == TLS_TYPE
            && let Some((_, input)) = inputs.iter().find(|(key, _)| lacks_pem(key))
        {
            object.warn(format_args!("tls: failed to find any PEM data in {input} input"));
        }
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        table::select(tree, field, &["type"])
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Type"), Column::text("Data"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), &tree["type"], tree["data"].entries().len(), table::age(tree, now)]})
    }
}

fn decode(encoded: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(encoded.text()).unwrap_or_default()
}

/// The keys that a Secret's type promises.
fn check_type(secret: Field) {
    let data = secret.at("data");
    let lacks = |key: &&str| !data.entries().contains(key);
    let require = |keys: [&str; 2]| keys.into_iter().filter(lacks).for_each(|key| data.key(key).required(""));
    match secret["type"].text() {
        "kubernetes.io/service-account-token" => {
            secret.down("metadata.annotations").key("kubernetes.io/service-account.name").require();
        }
        "kubernetes.io/dockercfg" => check_json_object(data.key(".dockercfg")),
        "kubernetes.io/dockerconfigjson" => check_json_object(data.key(".dockerconfigjson")),
        "kubernetes.io/basic-auth" if ["username", "password"].iter().all(lacks) => require(["username", "password"]),
        "kubernetes.io/ssh-auth" => _ = data.key("ssh-privatekey").require(),
        TLS_TYPE => require(["tls.crt", "tls.key"]),
        _ => {}
    }
}

fn check_json_object(entry: Field) {
    if entry.is_null() {
        return entry.required("");
    }
    // The parser's own message may quote the Secret.
    if let Err(error) = serde_json::from_slice::<Option<serde_json::Map<_, _>>>(&decode(&entry)) {
        let detail = format!("not a JSON object: see line {}, column {}", error.line(), error.column());
        entry.holding(&"<secret contents redacted>".into()).invalid(detail);
    }
}
