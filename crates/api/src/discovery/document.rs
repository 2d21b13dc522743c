//! Serving a document that changes only with the catalog.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderValue, Method, Response, StatusCode, header};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use towtank_model::ApiError;
use towtank_model::codec::json;

use crate::api::method_not_allowed;
use crate::rest::media::{listed, parameter, wishes, without_parameters};

pub const JSON: &str = "application/json";
pub const YAML: &str = "application/yaml";
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

/// The documents of one catalog, by path and media type, each built when first asked for.
#[derive(Default)]
pub struct Published(Mutex<BTreeMap<(String, &'static str), Document>>);

#[derive(Clone)]
pub struct Document {
    body: Bytes,
    tag: HeaderValue,
}

impl Published {
    /// Builds outside the lock, so that a large document delays no other. Two that race build the same bytes.
    pub fn get_or_build(&self, path: &str, media_type: &'static str, build: impl FnOnce() -> Vec<u8>) -> Document {
        let key = (path.to_owned(), media_type);
        let known = self.0.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let document = Document::new(build());
            self.0.lock().entry(key).or_insert(document).clone()
        })
    }
}

impl Document {
    pub fn new(body: Vec<u8>) -> Document {
        let tag = format!("\"{}\"", fingerprint(&body)).try_into().expect("hexadecimal digits suit a header");
        Document { body: body.into_boxed_slice().into(), tag }
    }

    /// The document, or 304 for a client that has it.
    pub fn respond(self, request: &Parts, media_type: &'static str) -> Response<Bytes> {
        let is_known = listed(request, header::IF_NONE_MATCH).any(|tag| self.tag == tag.trim_start_matches("W/"));
        let mut response = match is_known {
            true => empty(StatusCode::NOT_MODIFIED),
            false => with_body(self.body, media_type),
        };
        response.headers_mut().insert(header::ETAG, self.tag);
        response.headers_mut().insert(header::VARY, HeaderValue::from_static("Accept"));
        response
    }
}

pub fn fingerprint(bytes: &[u8]) -> String {
    format!("{:016X}", FxBuildHasher.hash_one(bytes))
}

pub fn empty(status: StatusCode) -> Response<Bytes> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

fn with_body(body: Bytes, media_type: &'static str) -> Response<Bytes> {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub fn refusal(error: &ApiError) -> Response<Bytes> {
    let mut body = Vec::new();
    json::encode(&error.to_status(), &mut body);
    let mut response = with_body(body.into(), JSON);
    *response.status_mut() = StatusCode::from_u16(error.reason.code()).expect("every reason has a valid code");
    response
}

pub fn refuse_writes(request: &Parts) -> Result<(), ApiError> {
    if matches!(request.method, Method::GET | Method::HEAD) {
        return Ok(());
    }
    Err(method_not_allowed())
}

/// The offer that the client likes best, or the first if it does not say.
pub fn negotiate(request: &Parts, offers: &[&'static str]) -> Option<&'static str> {
    wishes(request).iter().find_map(|wish| offers.iter().copied().find(|offer| satisfies(offer, wish)))
}

fn satisfies(offer: &str, wish: &str) -> bool {
    let [offered, wished] = [offer, wish].map(without_parameters);
    (wished == offered || matches!(wished, "*/*" | "application/*"))
        && ["g", "v", "as"].iter().all(|name| parameter(offer, name) == parameter(wish, name))
}
