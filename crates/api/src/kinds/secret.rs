//! Secrets.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use towtank_model::{Map, Value};

use super::Rules;
use super::defaults::Defaults;

pub(super) struct Secrets;

impl Rules for Secrets {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.fill("type", "Opaque");
        if let Some(plain) = tree.remove("stringData") {
            let encoded =
                plain.entries().iter().map(|(key, text)| (key.clone(), BASE64_STANDARD.encode(text.text()).into()));
            tree.set("data", tree["data"].entries().iter().cloned().chain(encoded).collect::<Map>());
        }
    }
}
