//! Bytes to JSON trees and back, by towtank's codecs.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use towtank_model::codec::{json, protobuf, yaml};
use towtank_model::schema::{Type, conform, facts};
use towtank_model::{Value as Tree, patch};

use crate::case::PROTOBUF;

pub fn from_yaml(text: &str) -> Result<Value> {
    Ok(serde_json::to_value(yaml::decode_text(text)?.value)?)
}

fn tree(value: &Value) -> Result<Tree> {
    Ok(json::decode(value.to_string().as_bytes())?.value)
}

/// Applies a JSON patch if `change` is a list, or else a merge patch.
pub fn patched(object: &Value, change: &Value) -> Result<Value> {
    let (object, patch) = (tree(object)?, tree(change)?);
    let result =
        if change.is_array() { patch::json_patch(&object, &patch)? } else { patch::merge_patch(&object, &patch) };
    Ok(serde_json::to_value(result)?)
}

fn type_of(api_version: &str, kind: &str) -> Result<Type> {
    if ["Status", "DeleteOptions", "PartialObjectMetadata", "PartialObjectMetadataList"].contains(&kind) {
        return Ok(facts().named(&format!("apimachinery.pkg.apis.meta.v1.{kind}")));
    }
    let resources = facts().group_versions.iter().flat_map(|version| &version.resources);
    let mut served = resources.filter(|resource| resource.api_version == api_version);
    let found = served.find_map(|resource| match kind.strip_prefix(resource.kind)? {
        "" => Some(resource.ty.clone()),
        "List" => resource.list_type.clone(),
        _ => None,
    });
    found.with_context(|| format!("{kind:?} of {api_version:?} has no protobuf form"))
}

pub fn to_protobuf(object: &Value) -> Result<Vec<u8>> {
    let mut object = tree(object)?;
    let (api_version, kind) = (object["apiVersion"].to_str(), object["kind"].to_str());
    let ty = type_of(&api_version, &kind)?;
    conform(&mut object, &ty, &Tree::Null)?;
    let (mut message, mut sealed) = (Vec::new(), Vec::new());
    protobuf::encode_message(&object, 0, &ty, &mut message);
    protobuf::seal(&api_version, &kind, &message, &mut sealed);
    Ok(sealed)
}

fn from_protobuf(body: &[u8]) -> Result<Value> {
    let envelope = protobuf::open(body)?;
    let mut object = protobuf::decode(envelope.message, &type_of(envelope.api_version, envelope.kind)?)?;
    object.set("apiVersion", envelope.api_version);
    object.set("kind", envelope.kind);
    Ok(serde_json::to_value(object)?)
}

/// Each frame of a watch is its length, the event's type as field 1, and the sealed object at its end.
fn from_frames(mut rest: &[u8]) -> Result<Value> {
    let mut events = Vec::new();
    while let Some((length, tail)) = rest.split_first_chunk() {
        let frame;
        (frame, rest) = tail.split_at_checked(u32::from_be_bytes(*length) as usize).context("a cut frame")?;
        let event_type = frame.get(1).and_then(|length| frame.get(2..2 + usize::from(*length))).context("no type")?;
        let start = frame.windows(4).position(|bytes| bytes == b"k8s\0").context("no object")?;
        events.push(json!({"type": str::from_utf8(event_type)?, "object": from_protobuf(&frame[start..])?}));
    }
    Ok(events.into())
}

/// An answer's body. A stream of events becomes a list, and what cannot be decoded becomes its text.
pub fn decode(media_type: &str, body: &[u8]) -> Value {
    let decoded = match media_type.split(';').next().unwrap_or_default() {
        PROTOBUF if media_type.contains("stream=watch") => from_frames(body),
        PROTOBUF => from_protobuf(body),
        "application/yaml" => from_yaml(&String::from_utf8_lossy(body)),
        _ => from_json_stream(body),
    };
    decoded.unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

fn from_json_stream(body: &[u8]) -> Result<Value> {
    let mut values = serde_json::Deserializer::from_slice(body).into_iter().collect::<Result<Vec<Value>, _>>()?;
    Ok(if values.len() == 1 && values[0].get("object").is_none() { values.remove(0) } else { values.into() })
}
