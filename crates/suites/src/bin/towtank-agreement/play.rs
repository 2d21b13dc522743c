//! Sends one case to one server.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytes::Bytes;
use http_body_util::BodyExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use towtank_suites::{Connection, PATIENCE};

use crate::case::{Case, Request};
use crate::documents;

const COMPARED_HEADERS: [&str; 4] = ["content-type", "retry-after", "location", "allow"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    /// Zero if no whole answer came.
    pub code: u16,
    pub headers: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    pub body: Value,
}

impl Answer {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.code)
    }
}

#[derive(Clone)]
pub struct Player {
    pub connection: Connection,
    /// What `pause` waits, for caches and controllers inside the server.
    pub pause: Duration,
    /// How long `until` goes on.
    pub patience: Duration,
}

impl Player {
    /// Answers in the order of the requests. They end early if one that is `needed` fails.
    pub async fn play(mut self, case: &Case) -> Result<Vec<Answer>> {
        let name = case.unique_name();
        if case.requests.iter().any(|request| request.path.contains("$ns") || request.body.contains("$ns")) {
            for request in namespace_requests("$ns") {
                self.ask(&request, &name, &[]).await?;
            }
        }
        let mut answers = Vec::new();
        for request in &case.requests {
            let answer = self.ask(request, &name, &answers).await;
            let answer = answer.with_context(|| format!("{}: {}: {request}", case.row, case.title))?;
            let is_last = request.has("needed") && !answer.is_success();
            answers.push(answer);
            if is_last {
                break;
            }
        }
        if case.is_alone && case.requests.iter().any(|request| request.has("pause")) {
            sleep(self.pause).await;
        }
        Ok(answers)
    }

    async fn ask(&mut self, request: &Request, name: &str, earlier: &[Answer]) -> Result<Answer> {
        let path = expand(&request.path, name, earlier)?;
        let body = Bytes::from(encode(request, expand(&request.body, name, earlier)?, earlier)?);
        let awaited = request.awaited().map(|text| expand(text, name, earlier)).collect::<Result<Vec<_>>>()?;
        if request.has("pause") {
            sleep(self.pause).await;
        }
        let start = Instant::now();
        loop {
            let answer = timeout(PATIENCE, self.send(request, &path, body.clone())).await;
            let answer = answer.unwrap_or_else(|late| Err(late.into()));
            let answer =
                answer.unwrap_or_else(|error| Answer { body: format!("{error:#}").into(), ..Answer::default() });
            let is_due = awaited.iter().all(|text| format!("{} {}", answer.code, answer.body).contains(text));
            if is_due || start.elapsed() >= self.patience {
                return Ok(answer);
            }
            sleep(Duration::from_millis(40)).await;
        }
    }

    async fn send(&mut self, request: &Request, path: &str, body: Bytes) -> Result<Answer> {
        let head = http::Request::builder().method(request.method.as_str());
        let head = request.all_headers().into_iter().fold(head, |head, (name, value)| head.header(name, value));
        let (head, body) = self.connection.request_with(head, path, body).await?.into_parts();
        let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let header = |name: &str| Some((name.to_owned(), text(head.headers.get(name)?)));
        let media_type = head.headers.get("content-type").map(text).unwrap_or_default();
        Ok(Answer {
            code: head.status.as_u16(),
            headers: COMPARED_HEADERS.into_iter().filter_map(header).collect(),
            warnings: head.headers.get_all("warning").iter().map(text).collect(),
            body: documents::decode(&media_type, &body.collect().await?.to_bytes()),
        })
    }
}

/// Makes a Namespace, and the ServiceAccount that a controller would give it.
pub fn namespace_requests(name: &str) -> [Request; 2] {
    let accounts = format!("/api/v1/namespaces/{name}/serviceaccounts");
    [
        Request::new("POST", "/api/v1/namespaces", "quiet", json!({"metadata": {"name": name}})),
        Request::new("POST", &accounts, "quiet", json!({"metadata": {"name": "default"}})),
    ]
}

fn encode(request: &Request, mut body: String, earlier: &[Answer]) -> Result<Vec<u8>> {
    if request.has("escaped") {
        return unescape(&body);
    }
    if request.has("from-yaml") {
        body = documents::from_yaml(&body)?.to_string();
    }
    if request.has("edit") {
        let mut objects = earlier.iter().rev().map(|answer| &answer.body);
        let object = objects.find(|body| body["metadata"]["name"].is_string()).unwrap_or(&Value::Null);
        // A patch that does not fit one side's object shows a difference that an earlier answer has shown already.
        body = documents::patched(object, &serde_json::from_str(&body)?).as_ref().unwrap_or(object).to_string();
    }
    if request.has("protobuf") {
        return documents::to_protobuf(&serde_json::from_str(&body)?);
    }
    Ok(body.into_bytes())
}

fn unescape(text: &str) -> Result<Vec<u8>> {
    let mut pieces = text.split("\\x");
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).context("\\x needs two digits")?;
        bytes.push(u8::from_str_radix(digits, 16).context("\\x needs two digits")?);
        bytes.extend(rest.bytes());
    }
    Ok(bytes)
}

/// Fills in `$name`, `$ns` and `${...}`.
fn expand(text: &str, name: &str, earlier: &[Answer]) -> Result<String> {
    let text = text.replace("$name", name).replace("$ns", &format!("ns-{name}"));
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('}').context("${ lacks its }")?;
        expanded.extend([&placeholder(inside, earlier)?, rest]);
    }
    Ok(expanded)
}

fn placeholder(inside: &str, earlier: &[Answer]) -> Result<String> {
    if inside.is_empty() {
        return Ok("$".into());
    }
    if let Some((count, text)) = inside.split_once('*') {
        return Ok(text.repeat(count.parse().context("expected ${COUNT*TEXT}")?));
    }
    let (answers, field) = match inside.split_once(':') {
        Some((number, field)) => {
            let number: usize = number.parse().context("expected ${NUMBER:FIELD}")?;
            (earlier.get(number.wrapping_sub(1)..number).context("no such earlier request")?, field)
        }
        None => (earlier, inside),
    };
    let pointer = format!("/{}", field.replace('.', "/"));
    Ok(match answers.iter().rev().find_map(|answer| answer.body.pointer(&pointer)) {
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
        None => "absent".into(),
    })
}
