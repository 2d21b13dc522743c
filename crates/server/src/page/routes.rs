//! Who gets in, and what answers each path.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{self, HeaderValue};
use http::{Method, Request, Response};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use ring::digest::{SHA256, digest};
use towtank_model::{ApiError, Reason};
use towtank_views::LIVE;

use super::place::Place;
use super::{Page, pace, views};
use crate::loopback;
use crate::reply_body::ReplyBody;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";

/// Asks for the `main` element alone, once the cluster has changed since the given revision, or at once for `now`.
const AFTER: &str = "towtank-after";

fn reply(code: u16, content_type: &'static str, body: impl Into<Bytes>) -> Response<ReplyBody> {
    let mut response = loopback::response(code, content_type, Either::Left(Full::new(body.into())));
    let policy = HeaderValue::from_str(&format!("{}; frame-ancestors 'none'", LIVE.policy));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, policy.expect("hashes are in Base64"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}

impl Page {
    pub async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response<ReplyBody> {
        let refusal = |error: ApiError| reply(error.reason.code(), "text/plain; charset=utf-8", error.message + "\n");
        self.route(request).await.unwrap_or_else(refusal)
    }

    /// What follows the token.
    fn let_in<'a>(&self, path: &'a str) -> Result<&'a str, ApiError> {
        let path = path.trim_start_matches('/');
        let (token, rest) = path.split_once('/').unwrap_or((path, ""));
        // Comparing digests takes a time that tells nothing of the token.
        let [given, own] = [token, &self.door.token].map(|token| digest(&SHA256, token.as_bytes()));
        let refusal = || ApiError::new(Reason::Unauthorized, "open the whole link that towtank up printed");
        (given.as_ref() == own.as_ref()).then_some(rest).ok_or_else(refusal)
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response<ReplyBody>, ApiError> {
        let (head, body) = request.into_parts();
        loopback::check(&head.method, &head.headers, self.door.port)?;
        let path = self.let_in(head.uri.path())?;
        match (&head.method, path.strip_prefix("do/")) {
            (&Method::POST, Some(action)) => {
                let (code, outcome) = self.act(action, body).await;
                Ok(reply(code, JSON, loopback::json_line(&outcome)))
            }
            (&Method::GET, None) if path == "export.json" => {
                let mut response = reply(200, JSON, loopback::json_line(&self.simulator.export()));
                response.headers_mut().insert(header::CONTENT_DISPOSITION, HeaderValue::from_static("attachment"));
                Ok(response)
            }
            (&Method::GET | &Method::HEAD, None) => {
                let after = head.headers.get(AFTER).map(|after| after.to_str().ok().and_then(|text| text.parse().ok()));
                let place = Place::read(path, head.uri.query().unwrap_or_default());
                if let Some(Some(revision)) = after {
                    pace::until_changed(&self.api, &place, revision).await;
                }
                let view = views::render(self, &place).await;
                Ok(match after {
                    Some(_) => reply(200, HTML, view.main.into_string()),
                    None => reply(view.code, HTML, view.document(&place, &format!("/{}/", self.door.token))),
                })
            }
            (method, _) => Err(ApiError::new(Reason::MethodNotAllowed, format!("/{path} does not take {method}"))),
        }
    }
}
