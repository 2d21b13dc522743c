//! A case is a series of requests. Every source makes cases, and each has the text form of a file of written ones.

use std::fmt::{self, Display};

use anyhow::{Context, Result, bail};
use towtank_model::Seed;
use towtank_suites::{APPLY_PATCH, MERGE_PATCH, STRATEGIC_PATCH};

pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

/// Words that stand for a header.
const SHORTHANDS: [(&str, &str, &str); 8] = [
    ("merge", "content-type", MERGE_PATCH),
    ("strategic", "content-type", STRATEGIC_PATCH),
    ("json-patch", "content-type", "application/json-patch+json"),
    ("apply", "content-type", APPLY_PATCH),
    ("yaml", "content-type", "application/yaml"),
    ("protobuf", "content-type", PROTOBUF),
    ("as-protobuf", "accept", PROTOBUF),
    ("as-table", "accept", "application/json;as=Table;v=v1;g=meta.k8s.io"),
];

const OPTIONS: [&str; 6] = ["edit", "from-yaml", "escaped", "needed", "quiet", "pause"];

#[derive(Clone, Default)]
pub struct Case {
    /// The row of the report that it counts in: a kind, or a file of written cases.
    pub row: String,
    pub title: String,
    /// No other case may run meanwhile.
    pub is_alone: bool,
    pub requests: Vec<Request>,
}

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub words: Vec<String>,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Case {
    /// The requests as they are written. Cases with the same text get the same answers.
    pub fn text(&self) -> String {
        self.requests.iter().map(Request::to_string).collect()
    }

    /// What `$name` stands for.
    pub fn unique_name(&self) -> String {
        format!("x{}", Seed(0).with(&self.text()).suffix(11))
    }
}

impl Request {
    pub fn new(method: &str, path: &str, words: &str, body: impl Display) -> Self {
        let words = words.split_whitespace().map(str::to_owned).collect();
        Self { method: method.into(), path: path.into(), words, headers: Vec::new(), body: body.to_string() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// The texts that its answer must come to hold.
    pub fn awaited(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter_map(|word| word.strip_prefix("until="))
    }

    /// Its own headers, those of its words, and JSON as the type of a body. An empty value leaves a header out.
    pub fn all_headers(&self) -> Vec<(&str, &str)> {
        let mut headers: Vec<_> = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let implied = SHORTHANDS.iter().filter(|(word, ..)| self.has(word)).map(|&(_, name, value)| (name, value));
        for (name, value) in implied.chain((!self.body.is_empty()).then_some(("content-type", towtank_suites::JSON))) {
            if !headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
                headers.push((name, value));
            }
        }
        headers.retain(|(_, value)| !value.is_empty());
        headers
    }

    fn parse(line: &str) -> Result<Self> {
        let (method, rest) = line.split_once(' ').context("expected METHOD PATH")?;
        let (path, mut rest) = first_word(rest);
        if !method.bytes().all(|letter| letter.is_ascii_uppercase()) || !path.starts_with('/') {
            bail!("expected METHOD PATH");
        }
        let mut request = Self::new(method, path, "", "");
        while !rest.is_empty() && !rest.starts_with(['{', '[']) {
            let word;
            (word, rest) = first_word(rest);
            if !(OPTIONS.contains(&word) || word.starts_with("until=") || SHORTHANDS.iter().any(|row| row.0 == word)) {
                bail!("unknown word {word:?}; a body that starts with neither {{ nor [ goes on the next line");
            }
            request.words.push(word.into());
        }
        request.body = rest.into();
        Ok(request)
    }

    fn continue_with(&mut self, line: &str) -> Result<()> {
        if let Some(header) = line.strip_prefix("> ") {
            let (name, value) = header.split_once(':').context("expected > NAME: VALUE")?;
            self.headers.push((name.into(), value.trim().into()));
        } else {
            self.body.extend([if self.body.is_empty() { "" } else { "\n" }, line]);
        }
        Ok(())
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    (word, rest.trim_start())
}

impl Display for Request {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path)?;
        self.words.iter().try_for_each(|word| write!(out, " {word}"))?;
        self.headers.iter().try_for_each(|(name, value)| write!(out, "\n  > {name}: {value}"))?;
        self.body.lines().try_for_each(|line| write!(out, "\n  {line}"))?;
        writeln!(out)
    }
}

/// Reads a file of written cases.
pub fn parse(row: &str, text: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        parse_line(row, line, &mut cases).with_context(|| format!("{row}:{number}"))?;
    }
    Ok(cases)
}

/// Reads requests that have no title above them.
pub fn parse_requests(text: &str) -> Result<Vec<Request>> {
    Ok(parse("requests", &format!("== all\n{text}"))?.remove(0).requests)
}

fn parse_line(row: &str, line: &str, cases: &mut Vec<Case>) -> Result<()> {
    if line.trim().is_empty() || line.starts_with('#') {
        return Ok(());
    }
    if let Some(title) = line.strip_prefix("== ") {
        let plain = title.trim_end().strip_suffix(" (alone)");
        let title = plain.unwrap_or(title).trim().into();
        cases.push(Case { row: row.into(), title, is_alone: plain.is_some(), requests: Vec::new() });
        return Ok(());
    }
    let requests = &mut cases.last_mut().context("expected == TITLE")?.requests;
    match line.strip_prefix("  ") {
        Some(more) => requests.last_mut().context("an indented line needs a request above it")?.continue_with(more)?,
        None => requests.push(Request::parse(line)?),
    }
    Ok(())
}
