//! Content negotiation.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::request::Parts;
use towtank_model::{ApiError, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Encoding {
    Json,
    Yaml,
    Protobuf,
}

/// The shape in which objects are returned. The text is the `apiVersion` of the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Object,
    Table(&'static str),
    Metadata(&'static str),
}

impl Encoding {
    pub fn media_type(self) -> &'static str {
        match self {
            Encoding::Json => "application/json",
            Encoding::Yaml => "application/yaml",
            Encoding::Protobuf => "application/vnd.kubernetes.protobuf",
        }
    }

    pub fn named(media_type: &str) -> Option<Encoding> {
        [Encoding::Json, Encoding::Yaml, Encoding::Protobuf]
            .into_iter()
            .find(|known| known.media_type().eq_ignore_ascii_case(media_type))
    }

    /// The list with which a refusal ends. A custom kind has no protobuf form.
    pub fn offered(has_protobuf: bool) -> &'static str {
        if has_protobuf {
            "application/json, application/yaml, application/vnd.kubernetes.protobuf"
        } else {
            "application/json, application/yaml"
        }
    }
}

/// The body's media type without parameters, or empty.
pub(super) fn content_type(head: &Parts) -> &str {
    let header = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    header.split(';').next().unwrap_or_default().trim()
}

/// What the client accepts and towtank knows, best first.
fn accepted(head: &Parts) -> Vec<(Encoding, Shape)> {
    let header = head.headers.get(ACCEPT).and_then(|value| value.to_str().ok()).filter(|text| !text.is_empty());
    let mut clauses: Vec<_> = header.unwrap_or("*/*").split(',').filter_map(read_clause).collect();
    clauses.sort_by(|left, right| right.0.total_cmp(&left.0));
    clauses.into_iter().map(|(_, encoding, shape)| (encoding, shape)).collect()
}

fn read_clause(clause: &str) -> Option<(f32, Encoding, Shape)> {
    let parameter = |name| clause.split(';').find_map(|part| part.trim().strip_prefix(name)?.strip_prefix('='));
    let encoding = match clause.split(';').next()?.trim() {
        "*/*" | "application/*" => Encoding::Json,
        media_type => Encoding::named(media_type)?,
    };
    let version = || match (parameter("g")?, parameter("v")?) {
        ("meta.k8s.io", "v1") => Some("meta.k8s.io/v1"),
        ("meta.k8s.io", "v1beta1") => Some("meta.k8s.io/v1beta1"),
        _ => None,
    };
    let shape = match parameter("as") {
        None => Shape::Object,
        Some("Table") if encoding != Encoding::Protobuf => Shape::Table(version()?),
        Some("PartialObjectMetadata" | "PartialObjectMetadataList") => Shape::Metadata(version()?),
        Some(_) => return None,
    };
    Some((parameter("q").and_then(|weight| weight.parse().ok()).unwrap_or(1.0), encoding, shape))
}

pub(super) fn negotiate(head: &Parts, has_protobuf: bool) -> Result<(Encoding, Shape), ApiError> {
    let is_possible = |choice: &(Encoding, Shape)| has_protobuf || *choice != (Encoding::Protobuf, Shape::Object);
    accepted(head).into_iter().find(is_possible).ok_or_else(|| {
        ApiError::new(
            Reason::NotAcceptable,
            format!("only the following media types are accepted: {}", Encoding::offered(has_protobuf)),
        )
    })
}

pub(super) fn encoding_for_status(head: &Parts) -> Encoding {
    accepted(head)
        .into_iter()
        .find(|(_, shape)| *shape == Shape::Object)
        .map_or(Encoding::Json, |(encoding, _)| encoding)
}

pub(super) fn unsupported(offered: &str) -> ApiError {
    let message = format!("the body of the request was in an unknown format - accepted media types include: {offered}");
    ApiError::new(Reason::UnsupportedMediaType, message)
}
