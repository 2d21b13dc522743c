//! Writes objects in the encoding and shape that a client asked for.

mod list;

use towtank_model::codec::{json, protobuf};
use towtank_model::schema::{Type, facts};
use towtank_model::{ApiError, Object, Timestamp, Value, value};

use super::EncodedCache;
use super::audit::Content;
use super::media::{self, Encoding, Shape};
use super::reply::{self, Body, Reply, encode_value};
use super::route::Verb;
use super::verbs::Call;
use crate::{Api, Target};

/// Lists and watches are sent in pieces of about this size.
pub(super) const CHUNK_BYTES: usize = 64 << 10;

/// What a Table's row embeds.
#[derive(Clone, Copy)]
enum Embedded {
    Nothing,
    Metadata,
    Object,
}

pub(super) struct Renderer {
    pub target: Target,
    pub encoding: Encoding,
    shape: Shape,
    embedded: Embedded,
    cache: EncodedCache,
    is_logged: bool,
}

impl Renderer {
    pub fn negotiate(api: &Api, call: &Call, target: &Target) -> Result<Renderer, ApiError> {
        let (encoding, shape) = media::negotiate(call.head, target.served.custom.is_none())?;
        if let (Shape::Metadata(_), verb @ (Verb::Get | Verb::List)) = (shape, call.route.verb) {
            media::check_metadata_wish(call.head, verb == Verb::List)?;
        }
        let embedded = match call.query.text("includeObject") {
            "None" => Embedded::Nothing,
            "Object" => Embedded::Object,
            other if matches!(shape, Shape::Table(_)) && !matches!(other, "" | "Metadata") => {
                return Err(ApiError::bad_request(format!(
                    "Unable to convert to Table as requested: includeObject: Invalid value: {other:?}: must be \
                     'Metadata', 'Object', 'None', or empty"
                )));
            }
            _ => Embedded::Metadata,
        };
        Ok(Renderer {
            target: target.clone(),
            encoding,
            shape,
            embedded,
            cache: api.encoded.clone(),
            is_logged: call.logs_reply,
        })
    }

    pub fn object_reply(&self, code: u16, object: &Object, now: Timestamp) -> Reply {
        let mut bytes = Vec::with_capacity(object.tree().weight() + 256);
        self.object(object, now, true, &mut bytes);
        let reply = reply::with_body(code, self.encoding.media_type(), Body::Whole(bytes.into()));
        let document = self.is_logged.then(|| match self.shape {
            Shape::Table(version) => self.table_of_one(version, &self.presented(object), now, true),
            _ => self.item(object, now),
        });
        with_document(reply, document)
    }

    /// One whole document. Only a Table looks at `now` and `with_columns`.
    pub fn object(&self, object: &Object, now: Timestamp, with_columns: bool, into: &mut Vec<u8>) {
        let object = &self.presented(object);
        let (api_version, kind, ty) = self.target.body_type();
        match (self.shape, self.encoding) {
            (Shape::Object, Encoding::Json) => self.typed_json(object, true, into),
            (Shape::Object, Encoding::Protobuf) => {
                let mut message = Vec::with_capacity(object.tree().weight());
                self.untyped(object, true, &mut message);
                protobuf::seal(api_version, kind, &message, into);
            }
            (Shape::Object, Encoding::Yaml) => encode_value(self.encoding, &object.to_value(), ty, into),
            (Shape::Metadata(version), _) => {
                encode_value(self.encoding, &metadata_of(version, object), &meta_type("PartialObjectMetadata"), into)
            }
            (Shape::Table(version), _) => {
                encode_value(self.encoding, &self.table_of_one(version, object, now, with_columns), &Type::Any, into);
            }
        }
    }

    /// An object that carries nothing but metadata, in the shape of the others.
    pub fn bookmark(&self, metadata: Value, into: &mut Vec<u8>) {
        let (api_version, kind, ty) = self.target.body_type();
        let document =
            |api_version: &str, kind: &str| value!({"apiVersion": api_version, "kind": kind, "metadata": &metadata});
        match self.shape {
            Shape::Object => {
                let mut object = document(api_version, kind);
                // Typed clients want the required fields, which conforming adds; it cannot fail on metadata alone.
                let _ = towtank_model::schema::conform(&mut object, ty, &Value::Null);
                encode_value(self.encoding, &object, ty, into);
            }
            Shape::Metadata(version) => {
                encode_value(
                    self.encoding,
                    &document(version, "PartialObjectMetadata"),
                    &meta_type("PartialObjectMetadata"),
                    into,
                );
            }
            Shape::Table(version) => {
                let mut table = self.table(version, metadata, false);
                table.set("rows", value!([]));
                encode_value(self.encoding, &table, &Type::Any, into);
            }
        }
    }

    fn presented(&self, object: &Object) -> Object {
        if matches!(self.target.subresource, "" | "status") {
            self.target.served.present(object)
        } else {
            object.clone()
        }
    }

    /// One of a list's items, as a tree.
    fn item(&self, object: &Object, now: Timestamp) -> Value {
        let object = &self.presented(object);
        match self.shape {
            Shape::Object => object.to_value(),
            Shape::Metadata(version) => metadata_of(version, object),
            Shape::Table(version) => self.row(version, object, now),
        }
    }

    /// The JSON or protobuf of an object less its type, which is the form that replies, lists and watches share.
    /// A list leaves `remember` off, so as not to flush the cache.
    fn untyped(&self, object: &Object, remember: bool, into: &mut Vec<u8>) {
        if let Some(bytes) = self.cache.get(object, self.encoding) {
            return into.extend_from_slice(&bytes);
        }
        let start = into.len();
        match self.encoding {
            Encoding::Protobuf => {
                protobuf::encode_message(object.tree(), object.revision(), self.target.body_type().2, into)
            }
            _ => json::encode_untyped(object, into),
        }
        if remember {
            self.cache.put(object, self.encoding, &into[start..]);
        }
    }

    fn typed_json(&self, object: &Object, remember: bool, into: &mut Vec<u8>) {
        let (api_version, kind, _) = self.target.body_type();
        into.extend_from_slice(b"{\"kind\":");
        json::encode(&kind.as_str(), into);
        into.extend_from_slice(b",\"apiVersion\":");
        json::encode(&api_version.as_str(), into);
        let opening_brace = into.len();
        self.untyped(object, remember, into);
        into[opening_brace] = b',';
    }

    fn table(&self, version: &str, metadata: Value, with_columns: bool) -> Value {
        let columns = with_columns.then(|| self.target.column_definitions());
        value!({"apiVersion": version, "kind": "Table", "metadata": metadata, "columnDefinitions": columns})
    }

    fn table_of_one(&self, version: &str, object: &Object, now: Timestamp, with_columns: bool) -> Value {
        let mut table = self.table(version, value!({"resourceVersion": object.revision().to_string()}), with_columns);
        table.set("rows", value!([self.row(version, object, now)]));
        table
    }

    fn row(&self, version: &str, object: &Object, now: Timestamp) -> Value {
        let mut row = self.target.row(object.tree(), now);
        row["object"] = match self.embedded {
            Embedded::Nothing => Value::Null,
            Embedded::Metadata => metadata_of(version, object),
            Embedded::Object => object.to_value(),
        };
        row
    }
}

fn with_document(mut reply: Reply, document: Option<Value>) -> Reply {
    if let Some(document) = document {
        reply.extensions_mut().insert(Content::Document(document));
    }
    reply
}

fn metadata_of(version: &str, object: &Object) -> Value {
    value!({"apiVersion": version, "kind": "PartialObjectMetadata", "metadata": &object.to_value()["metadata"]})
}

fn meta_type(name: &str) -> Type {
    facts().named(&format!("apimachinery.pkg.apis.meta.v1.{name}"))
}
