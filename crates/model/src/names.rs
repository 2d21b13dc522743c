//! Kubernetes' rules for names and labels. Each check returns its complaints in the real server's words, or none.

const LABEL_PATTERN: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const NAME_PART_PATTERN: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";

/// The sentence with which Kubernetes refuses text that fails a regular expression.
pub fn pattern_complaint(rule: &str, pattern: &str, examples: &[&str]) -> String {
    let examples: Vec<String> = examples.iter().map(|example| format!("'{example}', ")).collect();
    let examples = if examples.is_empty() { String::new() } else { format!("e.g. {}", examples.join(" or ")) };
    format!("{rule} ({examples}regex used for validation is '{pattern}')")
}

pub fn too_long(text: &str, most: usize) -> Vec<String> {
    if text.len() > most { vec![format!("must be no more than {most} characters")] } else { Vec::new() }
}

fn is_bounded_by_alphanumerics(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.ends_with(|last: char| last.is_ascii_alphanumeric())
}

fn is_label(text: &str) -> bool {
    is_bounded_by_alphanumerics(text) && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_name_part(text: &str) -> bool {
    is_bounded_by_alphanumerics(text) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

pub fn dns_label(text: &str) -> Vec<String> {
    let mut complaints = too_long(text, 63);
    if !is_label(text) {
        complaints.push(if text.split('.').all(is_label) {
            "must not contain dots".into()
        } else {
            let rule = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must \
                start and end with an alphanumeric character";
            pattern_complaint(rule, LABEL_PATTERN, &["my-name", "123-abc"])
        });
    }
    complaints
}

/// A label that starts with a letter, as a Service's name must.
pub fn dns_1035_label(text: &str) -> Vec<String> {
    let mut complaints = too_long(text, 63);
    if !is_label(text) || text.starts_with(|first: char| first.is_ascii_digit()) {
        let rule = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an \
            alphabetic character, and end with an alphanumeric character";
        complaints.push(pattern_complaint(rule, "[a-z]([-a-z0-9]*[a-z0-9])?", &["my-name", "abc-123"]));
    }
    complaints
}

pub fn dns_subdomain(text: &str) -> Vec<String> {
    let mut complaints = too_long(text, 253);
    if !text.split('.').all(is_label) {
        let rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and \
            must start and end with an alphanumeric character";
        complaints.push(pattern_complaint(rule, &format!("{LABEL_PATTERN}(\\.{LABEL_PATTERN})*"), &["example.com"]));
    }
    complaints
}

/// A label's or an annotation's key: a name, perhaps after a domain and a slash.
pub fn qualified_name(text: &str) -> Vec<String> {
    let name_rule = || {
        let rule = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
            alphanumeric character";
        pattern_complaint(rule, NAME_PART_PATTERN, &["MyName", "my.name", "123-abc"])
    };
    let (mut complaints, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let rule = name_rule();
            return vec![format!(
                "a qualified name {rule} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
            )];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".into()], name),
        Some((prefix, name)) => {
            (dns_subdomain(prefix).iter().map(|fault| format!("prefix part {fault}")).collect(), name)
        }
    };
    if name.is_empty() {
        complaints.push("name part must be non-empty".into());
    }
    complaints.extend(too_long(name, 63).iter().map(|fault| format!("name part {fault}")));
    if !is_name_part(name) {
        complaints.push(format!("name part {}", name_rule()));
    }
    complaints
}

pub fn label_value(text: &str) -> Vec<String> {
    let mut complaints = too_long(text, 63);
    if !text.is_empty() && !is_name_part(text) {
        let rule = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and \
            must start and end with an alphanumeric character";
        complaints.push(pattern_complaint(rule, &format!("({NAME_PART_PATTERN})?"), &["MyValue", "my_value", "12345"]));
    }
    complaints
}

/// The least that any name must satisfy: it has to work as one segment of a URL's path.
pub fn path_segment(text: &str) -> Vec<String> {
    if text == "." || text == ".." {
        return vec![format!("may not be '{text}'")];
    }
    ['/', '%']
        .iter()
        .filter(|banned| text.contains(**banned))
        .map(|banned| format!("may not contain '{banned}'"))
        .collect()
}

/// Applies a name's format to a prefix, which may end in a dash as more will follow.
pub fn prefix(text: &str, format: impl FnOnce(&str) -> Vec<String>) -> Vec<String> {
    match text.strip_suffix('-').and_then(|stem| stem.char_indices().next_back()) {
        // Kubernetes hides the character before the dash too.
        Some((last, _)) => format(&format!("{}a", &text[..last])),
        None => format(text),
    }
}

/// The known word that `given` is likeliest a slip for, and how many edits apart they are, case aside.
pub fn nearest<Word: AsRef<str>>(given: &str, known: impl IntoIterator<Item = Word>) -> Option<(Word, usize)> {
    let distance = |word: &Word| strsim::osa_distance(&given.to_lowercase(), &word.as_ref().to_lowercase());
    known
        .into_iter()
        .map(|word| (distance(&word), word))
        .min_by_key(|(edits, _)| *edits)
        .map(|(edits, word)| (word, edits))
}

/// Names the known word that `given` is likeliest a slip for, or else all of them if they are few.
pub fn suggestion(given: &str, known: &[&str]) -> Option<String> {
    match nearest(given, known).filter(|(word, edits)| *edits <= (word.len() + 1) / 3) {
        Some((word, _)) => Some(format!("did you mean {word:?}?")),
        None => (1..=12).contains(&known.len()).then(|| format!("expected one of: {}", known.join(", "))),
    }
}

/// The spellings that Go's programs take for a boolean.
pub fn go_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// The group and the version of an `apiVersion`. The core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
