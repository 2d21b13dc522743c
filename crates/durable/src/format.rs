//! What both stores write for an object.

use towtank_model::codec::json;
use towtank_model::{Key, Resource, Value};

const VERSION: u32 = 1;

/// The note that holds the version.
pub(crate) const VERSION_NOTE: &str = "format";

pub(crate) fn version() -> String {
    VERSION.to_string()
}

/// The error completes a sentence that begins with the store's name.
pub(crate) fn check_version(written: &str) -> Result<(), String> {
    match written.parse() {
        Ok(VERSION) => Ok(()),
        _ => Err(format!("is in format {written}, and this towtank reads format {VERSION}: use a newer towtank")),
    }
}

pub(crate) fn path_of(key: &Key) -> String {
    format!("{}/{}/{}", key.resource, key.namespace, key.name)
}

pub(crate) fn key_at(path: &str) -> Result<Key, String> {
    let [resource, namespace, name] = path.splitn(3, '/').collect::<Vec<_>>()[..] else {
        return Err(format!("{path:?} is not RESOURCE/NAMESPACE/NAME"));
    };
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    Ok(Resource::new(plural, group).key(namespace, name))
}

pub(crate) fn encode(tree: &Value) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(tree.weight());
    json::encode_tree(tree, &mut bytes);
    bytes
}

pub(crate) fn decode(path: &str, bytes: &[u8]) -> Result<Value, String> {
    let text = std::str::from_utf8(bytes).map_err(|error| format!("{path}: {error}"))?;
    let mut tree = json::decode_stored(text).map_err(|error| format!("{path}: {error}"))?;
    tree.share();
    Ok(tree)
}
