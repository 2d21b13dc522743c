//! Lists, which are sent in chunks where their encoding allows it.

use bytes::Bytes;
use towtank_model::codec::{json, protobuf};
use towtank_model::schema::Type;
use towtank_model::{Object, Timestamp, Value, value};

use super::{CHUNK_BYTES, Renderer, meta_type, with_document};
use crate::Page;
use crate::rest::media::{Encoding, Shape};
use crate::rest::reply::{self, Body, Reply, encode_value};

/// Of one protobuf list.
const MOST_HELD_BYTES: usize = 16 << 20;

impl Renderer {
    pub fn list_reply(self, page: Page, now: Timestamp) -> Reply {
        let media_type = self.encoding.media_type();
        let served = self.target.served.clone();
        let (list, items_key, ty) = match self.shape {
            Shape::Object => {
                let list =
                    value!({"apiVersion": &served.api_version, "kind": &served.list_kind, "metadata": page.metadata});
                (list, "items", served.list_type.clone().unwrap_or(Type::Any))
            }
            Shape::Metadata(version) => {
                let kind = "PartialObjectMetadataList";
                (
                    value!({"apiVersion": version, "kind": kind, "metadata": without_blanks(page.metadata)}),
                    "items",
                    meta_type(kind),
                )
            }
            Shape::Table(version) => (self.table(version, without_blanks(page.metadata), true), "rows", Type::Any),
        };
        let document = self.is_logged.then(|| self.whole_list(&list, items_key, &page.objects, now));
        let mut bytes = Vec::new();
        match (self.encoding, self.shape) {
            (Encoding::Json, _) => {
                let body = self.json_list(&list, items_key, page.objects, now);
                return with_document(reply::with_body(200, media_type, body), document);
            }
            (Encoding::Protobuf, Shape::Object) => {
                let body = self.protobuf_list(&list, &ty, page.objects);
                return with_document(reply::with_body(200, media_type, body), document);
            }
            _ => encode_value(self.encoding, &self.whole_list(&list, items_key, &page.objects, now), &ty, &mut bytes),
        }
        with_document(reply::with_body(200, media_type, Body::Whole(bytes.into())), document)
    }

    /// The length comes first, so all is encoded before any is sent. What is past the first part is encoded again as it
    /// is sent, rather than held.
    fn protobuf_list(self, list: &Value, ty: &Type, objects: Vec<Object>) -> Body {
        let mut metadata = Vec::new();
        protobuf::encode_message(list, 0, ty, &mut metadata);
        let (mut length, mut held, mut first_unheld) = (metadata.len(), vec![metadata], 0);
        let mut unmeasured = &objects[..];
        while let Some(chunk) = self.protobuf_chunk(&mut unmeasured) {
            length += chunk.len();
            if length <= MOST_HELD_BYTES {
                held.push(chunk);
                first_unheld = objects.len() - unmeasured.len();
            }
        }
        let (served, mut opening) = (&self.target.served, Vec::new());
        protobuf::begin_seal(&served.api_version, &served.list_kind, length, &mut opening);
        let again = std::iter::from_fn(move || {
            let mut unsent = &objects[first_unheld..];
            let chunk = self.protobuf_chunk(&mut unsent);
            first_unheld = objects.len() - unsent.len();
            chunk
        });
        Body::Chunks(Box::new([opening].into_iter().chain(held).chain(again).map(Bytes::from)))
    }

    /// Takes a chunk's worth from the front of `objects`.
    fn protobuf_chunk(&self, objects: &mut &[Object]) -> Option<Vec<u8>> {
        let mut chunk = (!objects.is_empty()).then(new_chunk)?;
        let mut item = Vec::new();
        while chunk.len() < CHUNK_BYTES
            && let Some(object) = objects.split_off_first()
        {
            item.clear();
            self.untyped(&self.presented(object), false, &mut item);
            protobuf::append_list_item(&item, &mut chunk);
        }
        Some(chunk)
    }

    fn json_list(self, list: &Value, items_key: &str, objects: Vec<Object>, now: Timestamp) -> Body {
        let mut opening = Vec::new();
        json::encode(list, &mut opening);
        opening.pop();
        opening.extend_from_slice(format!(",\"{items_key}\":[").as_bytes());
        let mut objects = objects.into_iter().enumerate();
        let mut next_chunk = Some(opening);
        Body::Chunks(Box::new(std::iter::from_fn(move || {
            let mut chunk = next_chunk.take()?;
            while chunk.len() < CHUNK_BYTES {
                let Some((index, object)) = objects.next() else {
                    chunk.extend_from_slice(b"]}\n");
                    return Some(Bytes::from(chunk));
                };
                if index > 0 {
                    chunk.push(b',');
                }
                match self.shape {
                    Shape::Object if self.target.served.custom.is_some() => {
                        self.typed_json(&self.presented(&object), false, &mut chunk)
                    }
                    Shape::Object => self.untyped(&self.presented(&object), false, &mut chunk),
                    _ => json::encode(&self.item(&object, now), &mut chunk),
                }
            }
            next_chunk = Some(new_chunk());
            Some(Bytes::from(chunk))
        })))
    }

    /// As in JSON, where the items of a built-in list go without their type.
    fn whole_list(&self, list: &Value, items_key: &str, objects: &[Object], now: Timestamp) -> Value {
        let mut items: Value = objects.iter().map(|object| self.item(object, now)).collect();
        if matches!(self.shape, Shape::Object) && self.target.served.custom.is_none() {
            items.edit_items(|item| drop((item.remove("apiVersion"), item.remove("kind"))));
        }
        let mut list = list.clone();
        list.set(items_key, items);
        list
    }
}

/// With room for the object that fills it.
fn new_chunk() -> Vec<u8> {
    Vec::with_capacity(CHUNK_BYTES + (16 << 10))
}

/// Only a custom kind's own list spells out an empty `continue`.
fn without_blanks(mut metadata: Value) -> Value {
    metadata.entries_mut().retain(|_, value| *value != "");
    metadata
}
