//! What counts as a difference between two servers' answers to a case.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::case::Case;
use crate::mask::{gist, masked, settle, without_indexes};
use crate::play::Answer;

/// How towtank says that it stores an object and does not act on it.
const OWN_WARNINGS: [&str; 2] = ["towtank never queues or throttles", "towtank proxies no request"];

#[derive(Clone)]
pub struct Difference {
    /// The same for differences that are likely to have one cause.
    pub signature: String,
    /// Only the text of an error's message differs, or how often it is said, or one of [`OWN_WARNINGS`] is added.
    pub is_wording: bool,
    pub request: usize,
    pub expected: String,
    pub ours: String,
}

/// One difference for each signature, up to the first write that only one side stores.
pub fn compare(case: &Case, expected: Vec<Answer>, ours: Vec<Answer>) -> Vec<Difference> {
    let mut comparison = Comparison {
        case,
        text: case.text(),
        name: case.unique_name(),
        request: 0,
        versions: Vec::new(),
        found: Vec::new(),
    };
    for (place, (expected, ours)) in expected.into_iter().zip(ours).enumerate() {
        let request = &case.requests[place];
        let have_parted =
            expected.is_success() != ours.is_success() && (request.method != "GET" || request.has("needed"));
        comparison.request = place;
        if have_parted || !request.has("quiet") {
            comparison.answers(expected, ours);
        }
        if have_parted && !request.path.contains("dryRun=All") {
            break;
        }
    }
    comparison.found
}

/// The first thing that a refusal says, without the object's name.
pub fn complaint(refusal: &Answer) -> String {
    let cause = refusal.body.pointer("/details/causes/0");
    let text = cause
        .map_or_else(|| gist(message(&refusal.body)), |cause| format!("{}: {}", tail(field(cause)), message(cause)));
    text.chars().take(160).collect()
}

struct Comparison<'a> {
    case: &'a Case,
    text: String,
    name: String,
    request: usize,
    /// The `resourceVersion`s that the two sides gave one object. They must change together.
    versions: Vec<(String, String)>,
    found: Vec<Difference>,
}

impl Comparison<'_> {
    fn answers(&mut self, mut expected: Answer, mut ours: Answer) {
        if expected.code != ours.code {
            let refusal = if expected.is_success() { &ours.body } else { &expected.body };
            let cause = refusal.pointer("/details/causes/0").filter(|cause| cause["field"].is_string());
            let why = cause.map_or_else(|| gist(&self.plain(message(refusal))), cause_signature);
            let [left, right] = [&expected, &ours].map(|answer| format!("{} {}", answer.code, message(&answer.body)));
            return self.note(format!("{} but towtank {}: {why}", expected.code, ours.code), false, &left, &right);
        }
        self.values(&mut vec!["headers".into()], &json!(expected.headers), &json!(ours.headers));
        self.warnings(&expected.warnings, &ours.warnings);
        if expected.body["kind"] == "Status" && ours.body["kind"] == "Status" {
            self.complaints(&mut expected.body, &mut ours.body);
        }
        [&mut expected.body, &mut ours.body].into_iter().for_each(settle);
        self.values(&mut Vec::new(), &expected.body, &ours.body);
    }

    fn warnings(&mut self, expected: &[String], ours: &[String]) {
        let (missing, extra) = unmatched(expected.iter().collect(), ours.iter().collect(), |a, b| self.is_alike(a, b));
        for (side, warnings) in [("missing", &missing), ("extra", &extra)] {
            for warning in warnings {
                let text = warning.trim_start_matches("299 - \"");
                let text = text.split_once(": ").filter(|(path, _)| !path.contains(' ')).map_or(text, |(_, rest)| rest);
                let [left, right] =
                    [&missing, &extra].map(|all| all.iter().map(|one| one.as_str()).collect::<Vec<_>>());
                let is_own = side == "extra" && OWN_WARNINGS.iter().any(|own| text.starts_with(own));
                self.note(format!("{side} warning {}", gist(text)), is_own, &left.join("; "), &right.join("; "));
            }
        }
    }

    /// Compares the causes and the message of two Statuses, and takes them out.
    fn complaints(&mut self, expected: &mut Value, ours: &mut Value) {
        let [(left_message, all_left), (right_message, all_right)] = [expected, ours].map(take_complaints);
        let [left, right] = [&all_left, &all_right].map(|causes| distinct(causes));
        let is_same_place = |a: &&Value, b: &&Value| a["reason"] == b["reason"] && self.is_alike(field(a), field(b));
        let is_same = |a: &&Value, b: &&Value| is_same_place(a, b) && self.is_alike(message(a), message(b));
        let (left_over, right_over) = unmatched(left.iter().collect(), right.iter().collect(), is_same);
        let (missing, extra) = unmatched(left_over.clone(), right_over.clone(), is_same_place);
        let [left_text, right_text] = [&left_over, &right_over].map(|causes| {
            causes.iter().map(|cause| format!("{}: {}", field(cause), message(cause))).collect::<Vec<_>>().join("; ")
        });
        for (side, causes) in [("missing", &missing), ("extra", &extra)] {
            for cause in causes {
                self.note(format!("{side} cause {}", cause_signature(cause)), false, &left_text, &right_text);
            }
        }
        if !missing.is_empty() || !extra.is_empty() {
            return;
        }
        if let Some(cause) = left_over.first() {
            self.note(format!("wording of {}", cause_signature(cause)), true, &left_text, &right_text);
        } else if left_message != right_message && self.clauses(&left_message) != self.clauses(&right_message) {
            self.note(format!("wording of {}", gist(&self.plain(&left_message))), true, &left_message, &right_message);
        } else if all_left.len() != all_right.len() {
            let [left, right] = [all_left, all_right].map(|causes| format!("{} causes", causes.len()));
            self.note(format!("{} repeats a cause on one side", self.case.row), true, &left, &right);
        }
    }

    /// A message lists its causes in an order that may come from a Go map.
    fn clauses(&self, message: &str) -> Vec<String> {
        let message = self.mask(message);
        let Some((head, list)) = message.strip_suffix(']').and_then(|rest| rest.split_once(": [")) else {
            return vec![message];
        };
        let mut clauses: Vec<_> = list.split(", ").chain([head]).map(str::to_owned).collect();
        clauses.sort();
        clauses
    }

    fn values(&mut self, path: &mut Vec<String>, expected: &Value, ours: &Value) {
        match (expected, ours) {
            (Value::Object(left), Value::Object(right)) => self.maps(path, left, right),
            (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
                left.iter().zip(right).for_each(|(left, right)| self.values(path, left, right));
            }
            _ if expected == ours || self.may_differ(path, expected, ours) => {}
            _ => self.note_at(path, "differs", &expected.to_string(), &ours.to_string()),
        }
    }

    fn maps(&mut self, path: &mut Vec<String>, expected: &Map<String, Value>, ours: &Map<String, Value>) {
        if expected.contains_key("uid") && path.last().is_some_and(|key| key == "metadata") {
            self.versions_of_object(expected.get("resourceVersion"), ours.get("resourceVersion"));
        }
        let mut extra: BTreeSet<_> = ours.keys().filter(|key| !expected.contains_key(*key)).collect();
        for (key, left) in expected {
            let twin = || extra.iter().copied().find(|other| self.is_alike(key, other));
            let own_key = if ours.contains_key(key) { Some(key) } else { twin() };
            path.push(key.clone());
            match own_key {
                Some(own_key) => {
                    extra.remove(own_key);
                    self.values(path, left, &ours[own_key]);
                }
                None => self.note_at(path, "is missing", &left.to_string(), "nothing"),
            }
            path.pop();
        }
        for key in extra {
            self.note_at(
                &[path.as_slice(), std::slice::from_ref(key)].concat(),
                "is extra",
                "nothing",
                &ours[key].to_string(),
            );
        }
    }

    fn versions_of_object(&mut self, expected: Option<&Value>, ours: Option<&Value>) {
        let (Some(Value::String(left)), Some(Value::String(right))) = (expected, ours) else { return };
        if let Some((known, _)) = self.versions.iter().find(|pair| (pair.0 == *left) != (pair.1 == *right)) {
            let [left, right] =
                if known == left { ["an earlier one", "a new one"] } else { ["a new one", "an earlier one"] };
            self.note(format!("{} changes its resourceVersion on one side only", self.case.row), false, left, right);
        }
        self.versions.push((left.clone(), right.clone()));
    }

    fn may_differ(&self, path: &[String], expected: &Value, ours: &Value) -> bool {
        match (path.last().map_or("", String::as_str), expected, ours) {
            ("resourceVersion" | "continue", Value::String(left), Value::String(right)) => {
                left.is_empty() == right.is_empty()
            }
            ("nodePort" | "healthCheckNodePort", ..) => [expected, ours].iter().all(|port| {
                port.as_i64().is_some_and(|port| (30000..32768).contains(&port))
                    && !self.text.contains(&port.to_string())
            }),
            (_, Value::String(left), Value::String(right)) => self.is_alike(left, right),
            _ => false,
        }
    }

    fn is_alike(&self, expected: &str, ours: &str) -> bool {
        expected == ours || self.mask(expected) == self.mask(ours)
    }

    fn mask(&self, text: &str) -> String {
        masked(&self.plain(text), &self.text)
    }

    fn plain(&self, text: &str) -> String {
        text.replace(&format!("ns-{}", self.name), "$ns").replace(&self.name, "$name")
    }

    fn note_at(&mut self, path: &[String], verdict: &str, expected: &str, ours: &str) {
        let place = path.join(".");
        let is_table = path.first().is_some_and(|key| key == "rows" || key == "columnDefinitions");
        let owned = if path.iter().any(|key| key == "fieldsV1") { "managedFields " } else { "" };
        let scope = if is_table { format!("{} ", self.case.row) } else { owned.into() };
        let signature = format!("{scope}{} {verdict}", tail(&self.plain(&place)));
        self.note(signature, place.ends_with("object.message"), &format!("{place}: {expected}"), ours);
    }

    fn note(&mut self, signature: String, is_wording: bool, expected: &str, ours: &str) {
        if self.found.iter().all(|known| known.signature != signature) {
            let (expected, ours) = (self.plain(expected), self.plain(ours));
            self.found.push(Difference { signature, is_wording, request: self.request, expected, ours });
        }
    }
}

/// What is left of two lists when each item has cancelled one like it.
fn unmatched<T>(mut left: Vec<T>, mut right: Vec<T>, is_alike: impl Fn(&T, &T) -> bool) -> (Vec<T>, Vec<T>) {
    left.retain(|item| right.iter().position(|other| is_alike(item, other)).map(|place| right.remove(place)).is_none());
    (left, right)
}

/// Kubernetes validates some updates twice, and then lists each cause twice.
fn distinct(causes: &[Value]) -> Vec<Value> {
    let mut seen = BTreeSet::new();
    causes.iter().filter(|cause| seen.insert(cause.to_string())).cloned().collect()
}

fn take_complaints(status: &mut Value) -> (String, Vec<Value>) {
    let text = message(status).to_owned();
    status["message"].take();
    let causes = status.get_mut("details").and_then(|details| details.as_object_mut()?.remove("causes"));
    (text, causes.and_then(|causes| serde_json::from_value(causes).ok()).unwrap_or_default())
}

fn message(status: &Value) -> &str {
    status["message"].as_str().or(status.as_str()).unwrap_or_default()
}

fn field(cause: &Value) -> &str {
    cause["field"].as_str().unwrap_or_default()
}

fn cause_signature(cause: &Value) -> String {
    format!("{} {}", cause["reason"].as_str().unwrap_or_default().trim_start_matches("FieldValue"), tail(field(cause)))
}

/// The last two names of a path, so that a Pod and every kind's template share a signature.
fn tail(path: &str) -> String {
    let path = without_indexes(path);
    let names: Vec<_> = path.split('.').collect();
    names[names.len().saturating_sub(2)..].join(".")
}

#[cfg(test)]
mod tests;
