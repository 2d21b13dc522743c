//! Content negotiation.

use http::header::{ACCEPT, CONTENT_TYPE, HeaderName};
use http::request::Parts;
use towtank_model::{ApiError, Reason, value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Encoding {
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

    /// The list with which a refusal ends, even for a custom kind, which has no protobuf form.
    pub const OFFERED: &str = "application/json, application/yaml, application/vnd.kubernetes.protobuf";
}

/// The body's media type without parameters, or empty.
pub(super) fn content_type(head: &Parts) -> &str {
    let header = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    without_parameters(header)
}

/// The items of a header that holds a list.
pub(crate) fn listed(head: &Parts, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = head.headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

pub(crate) fn parameter<'a>(media_type: &'a str, name: &str) -> Option<&'a str> {
    media_type.split(';').skip(1).find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

pub(crate) fn without_parameters(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

/// The media types that the client accepts, best first.
pub(crate) fn wishes(head: &Parts) -> Vec<&str> {
    let mut wishes: Vec<&str> = listed(head, ACCEPT).collect();
    if wishes.is_empty() {
        wishes.push("*/*");
    }
    let quality = |wish: &str| parameter(wish, "q").and_then(|number| number.parse().ok()).unwrap_or(1.0_f32);
    wishes.sort_by(|left, right| quality(right).total_cmp(&quality(left)));
    wishes
}

fn accepted(head: &Parts) -> impl Iterator<Item = (Encoding, Shape)> {
    wishes(head).into_iter().filter_map(read_wish)
}

fn read_wish(wish: &str) -> Option<(Encoding, Shape)> {
    let parameter = |name| parameter(wish, name);
    let encoding = match without_parameters(wish) {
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
    Some((encoding, shape))
}

pub(super) fn negotiate(head: &Parts, has_protobuf: bool) -> Result<(Encoding, Shape), ApiError> {
    let is_possible = |choice: &(Encoding, Shape)| has_protobuf || *choice != (Encoding::Protobuf, Shape::Object);
    accepted(head).find(is_possible).ok_or_else(|| {
        let offered = Encoding::OFFERED;
        if !has_protobuf || wishes(head).into_iter().any(|wish| read_wish(without_parameters(wish)).is_some()) {
            return unacceptable(offered);
        }
        // The router of built-in kinds refuses this one, in its own words.
        let message = format!("406: Not Acceptable\n\nAvailable representations: {offered}");
        ApiError { details: value!({}), ..ApiError::new(Reason::NotAcceptable, message) }
    })
}

pub(super) fn unacceptable(offered: &str) -> ApiError {
    ApiError::new(Reason::NotAcceptable, format!("only the following media types are accepted: {offered}"))
}

/// For a client whose wish for metadata is granted: it must have asked for a list if, and only if, it gets one.
pub(super) fn check_metadata_wish(head: &Parts, is_list: bool) -> Result<(), ApiError> {
    let is_granted = |wish: &&str| matches!(read_wish(wish), Some((_, Shape::Metadata(_))));
    let wanted = wishes(head).into_iter().find(is_granted).and_then(|wish| parameter(wish, "as")).unwrap_or_default();
    if wanted.ends_with("List") == is_list {
        return Ok(());
    }
    let found = if is_list { "a list" } else { "not a list" };
    Err(ApiError::new(Reason::NotAcceptable, format!("you requested {wanted}, but the requested object is {found}")))
}

pub(super) fn encoding_for_status(head: &Parts) -> Encoding {
    accepted(head).find(|(_, shape)| *shape == Shape::Object).map_or(Encoding::Json, |(encoding, _)| encoding)
}

pub(super) fn unsupported(offered: &str) -> ApiError {
    let message = format!("the body of the request was in an unknown format - accepted media types include: {offered}");
    ApiError::new(Reason::UnsupportedMediaType, message)
}
