//! What goes back to a client.

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue, WARNING};
use http::{Response, StatusCode};
use towtank_model::Value;
use towtank_model::codec::{json, protobuf, yaml};
use towtank_model::schema::{Type, facts};

use super::Watch;
use super::audit::Content;
use super::media::Encoding;

pub type Reply = Response<Body>;

pub enum Body {
    Whole(Bytes),
    /// A long list, encoded as it is sent.
    Chunks(Box<dyn Iterator<Item = Bytes> + Send>),
    Watch(Box<Watch>),
}

/// Beyond this many bytes of warnings the real server cuts them short, as clients limit their headers.
const MOST_WARNING_BYTES: usize = 4096;

pub(super) fn with_body(code: u16, media_type: &'static str, body: Body) -> Reply {
    let mut reply = Response::new(body);
    *reply.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    reply.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache, private"));
    reply
}

pub(super) fn text(code: u16, text: impl Into<Bytes>) -> Reply {
    with_body(code, "text/plain; charset=utf-8", Body::Whole(text.into()))
}

pub(super) fn page_not_found() -> Reply {
    text(404, "404 page not found\n")
}

pub(super) fn status(encoding: Encoding, code: u16, status: &Value) -> Reply {
    let mut bytes = Vec::new();
    encode_status(encoding, status, &mut bytes);
    let mut reply = with_body(code, encoding.media_type(), Body::Whole(bytes.into()));
    reply.extensions_mut().insert(Content::Status(status.clone()));
    reply
}

pub(super) fn encode_status(encoding: Encoding, status: &Value, into: &mut Vec<u8>) {
    encode_value(encoding, status, &facts().named("apimachinery.pkg.apis.meta.v1.Status"), into);
}

/// Encodes a document that has its own `apiVersion` and `kind`.
pub(crate) fn encode_value(encoding: Encoding, value: &Value, ty: &Type, into: &mut Vec<u8>) {
    match encoding {
        Encoding::Json => json::encode(value, into),
        Encoding::Yaml => yaml::encode(value, into),
        Encoding::Protobuf => {
            let mut message = Vec::new();
            protobuf::encode_message(value, 0, ty, &mut message);
            protobuf::seal(value["apiVersion"].as_str().unwrap_or("v1"), value["kind"].text(), &message, into);
        }
    }
}

pub(super) fn add_warnings(reply: &mut Reply, warnings: &[String]) {
    let mut room = MOST_WARNING_BYTES;
    for (index, warning) in warnings.iter().enumerate() {
        if room == 0 {
            break;
        }
        let text = &warning[..warning.floor_char_boundary(room)];
        let quoted = text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
        if let (false, Ok(header)) =
            (warnings[..index].contains(warning), HeaderValue::from_bytes(format!("299 - \"{quoted}\"").as_bytes()))
        {
            reply.headers_mut().append(WARNING, header);
            room = room.saturating_sub(warning.len());
        }
    }
}
