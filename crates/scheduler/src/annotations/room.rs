//! Adds an attempt to a Pod's annotations, and keeps them within what the API accepts.

use std::collections::BTreeMap;

use towtank_model::Value;
use towtank_model::codec::json;

use super::results::{NOTHING, PREFIX, to_json};

/// 16 KiB under the API's limit, so that others can still annotate the Pod.
const MOST_BYTES: usize = 240 << 10;

/// Names what was left out for lack of room.
const TRIMMED: &str = "towtank/trimmed-results";

/// Gives up the oldest history first, then the largest results. `None` if the Pod's own annotations leave no room.
pub fn fit(current: &Value, results: &BTreeMap<String, String>) -> Option<Value> {
    let history_key = [PREFIX, "result-history"].concat();
    let earlier = json::decode(current[history_key.as_str()].text().as_bytes()).map(|decoded| decoded.value);
    let mut history: Vec<String> = earlier.unwrap_or_default().items().iter().map(to_json).collect();
    history.push(to_json(results));

    let mut annotations = current.clone();
    results.iter().for_each(|(key, value)| annotations.set(key, value.as_str()));
    annotations.set(&history_key, "[]");
    let mut trimmed = Vec::new();
    let was_trimmed = annotations.remove(TRIMMED).is_some();
    if was_trimmed || bytes(&annotations) + history.iter().map(|entry| entry.len() + 1).sum::<usize>() > MOST_BYTES {
        note(&mut annotations, &mut trimmed, &history_key);
    }
    let mut room = MOST_BYTES.saturating_sub(bytes(&annotations));
    let fits = |entry: &&String| room.checked_sub(entry.len() + 1).map(|left| room = left).is_some();
    let kept = history.iter().rev().take_while(fits).count();
    annotations.set(&history_key, format!("[{}]", history[history.len() - kept..].join(",")));

    let mut by_size: Vec<_> = results.iter().filter(|(_, value)| value.starts_with("{\"")).collect();
    by_size.sort_by_key(|(_, value)| value.len());
    while bytes(&annotations) > MOST_BYTES {
        let (key, _) = by_size.pop()?;
        annotations.set(key, NOTHING);
        note(&mut annotations, &mut trimmed, key);
    }
    Some(annotations)
}

fn note<'a>(annotations: &mut Value, trimmed: &mut Vec<&'a str>, key: &'a str) {
    trimmed.push(key.trim_start_matches(PREFIX));
    annotations.set(TRIMMED, format!("no room for all of {}; see `towtank why`", trimmed.join(", ")));
}

fn bytes(annotations: &Value) -> usize {
    annotations.entries().iter().map(|(key, value)| key.len() + value.text().len()).sum()
}
