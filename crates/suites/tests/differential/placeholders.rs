//! What a script's YAML cannot know beforehand: `$(uid KIND/NAME)`, `$(now-90s)` and `$(now+1h %M %H)`.

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use crate::api::Api;

/// Any other `$(...)` is an error.
pub fn fill(text: &str, api: &Api, namespace: &str) -> Result<String> {
    let mut parts = text.split("$(");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (placeholder, rest) = part.split_once(')').context("a $( is not closed")?;
        filled += &value_of(placeholder, api, namespace).with_context(|| format!("$({placeholder})"))?;
        filled += rest;
    }
    Ok(filled)
}

fn value_of(placeholder: &str, api: &Api, namespace: &str) -> Result<String> {
    let (word, argument) = placeholder.split_once(' ').unwrap_or((placeholder, ""));
    if let Some(offset) = word.strip_prefix("now") {
        let offset = if offset.is_empty() { SignedDuration::ZERO } else { offset.parse()? };
        let format = if argument.is_empty() { "%Y-%m-%dT%H:%M:%SZ" } else { argument };
        return Ok(jiff::fmt::strtime::format(format, Timestamp::now().checked_add(offset)?)?);
    }
    let ("uid", Some((kind, name))) = (word, argument.split_once('/')) else {
        bail!("this is neither `uid KIND/NAME` nor `now[OFFSET] [FORMAT]`")
    };
    Ok(api.get(&api.kind(kind)?.path_of(namespace, name))?["metadata"]["uid"].text().into())
}
