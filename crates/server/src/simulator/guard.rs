//! Keeps web pages from driving a port that asks for no credentials.

use http::header::{CONTENT_TYPE, HOST, ORIGIN};
use http::{HeaderMap, Method};
use towtank_model::{ApiError, Reason};

/// No form can send these, and a script must first ask leave, which is never given.
const BODY_TYPES: [&str; 2] = ["application/json", "application/yaml"];

pub fn check(method: &Method, headers: &HeaderMap, port: u16) -> Result<(), ApiError> {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default().to_ascii_lowercase());
    // A page can have its own name resolve to this machine, but its requests still carry that name.
    let host = header(HOST.as_str()).unwrap_or_default();
    if !["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{port}") || port == 80 && host == *name) {
        return Err(ApiError::new(Reason::Forbidden, format!("the Host must be 127.0.0.1:{port} or localhost:{port}")));
    }
    let is_foreign = header(ORIGIN.as_str()).is_some_and(|origin| origin != format!("http://{host}"))
        || header("sec-fetch-site").is_some_and(|site| !matches!(site.as_str(), "none" | "same-origin"));
    if is_foreign {
        return Err(ApiError::new(Reason::Forbidden, "requests from other web pages are refused"));
    }
    let content_type = header(CONTENT_TYPE.as_str()).unwrap_or_default();
    if method == Method::POST && !BODY_TYPES.contains(&content_type.split(';').next().unwrap_or_default().trim()) {
        let message = format!("the Content-Type must be {}", BODY_TYPES.join(" or "));
        return Err(ApiError::new(Reason::UnsupportedMediaType, message));
    }
    Ok(())
}
