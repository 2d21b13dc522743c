//! The forms of text that only kinds' rules need. Like those of [`towtank_model::names`], each returns its complaints.

use towtank_model::names::{pattern_complaint, too_long};

/// The complaints of the rules that are broken.
pub fn broken<const N: usize>(rules: [(bool, &str); N]) -> Vec<String> {
    rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, complaint)| complaint.into()).collect()
}

/// Several complaints as one.
pub fn as_one(complaints: Vec<String>, separator: &str) -> Vec<String> {
    if complaints.is_empty() { complaints } else { vec![complaints.join(separator)] }
}

/// Whether `text` is not empty, and has only ASCII letters, digits and the bytes of `others`.
pub fn is_made_of(text: &str, others: &[u8]) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte))
}

/// Lower-case letters and digits, with `-` and `_` inside.
pub fn is_plain_word(text: &str) -> bool {
    is_made_of(text, b"-_") && !text.contains(char::is_uppercase) && text.trim_matches(['-', '_']) == text
}

pub fn port_name(text: &str) -> Vec<String> {
    let mut complaints = too_long(text, 15);
    complaints.extend(broken([
        (
            !is_made_of(text, b"-") || text.contains(char::is_uppercase),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (!text.bytes().any(|byte| byte.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (text.contains("--"), "must not contain consecutive hyphens"),
        (text.starts_with('-') || text.ends_with('-'), "must not begin or end with a hyphen"),
    ]));
    complaints
}

pub fn variable_name(text: &str) -> Vec<String> {
    broken([(
        text.bytes().any(|byte| byte == b'=' || !(b' '..=b'~').contains(&byte)),
        "a valid environment variable name must consist only of printable ASCII characters other than '='",
    )])
}

pub fn c_identifier(text: &str) -> Vec<String> {
    let is_valid = is_made_of(text, b"_") && !text.starts_with(char::is_numeric);
    let rule = "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric \
        characters or '_'";
    Vec::from_iter(
        (!is_valid).then(|| pattern_complaint(rule, "[A-Za-z_][A-Za-z0-9_]*", &["my_name", "MY_NAME", "MyName"])),
    )
}

pub fn header_name(text: &str) -> Vec<String> {
    let rule = "a valid HTTP header must consist of alphanumeric characters or '-'";
    Vec::from_iter((!is_made_of(text, b"-")).then(|| pattern_complaint(rule, "[-A-Za-z0-9]+", &["X-Header-Name"])))
}

/// A key of a ConfigMap or a Secret, which may become a file's name.
pub fn data_key(text: &str) -> Vec<String> {
    let mut complaints = too_long(text, 253);
    if !is_made_of(text, b"-._") {
        let rule = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
        complaints.push(pattern_complaint(rule, "[-._a-zA-Z0-9]+", &["key.name", "KEY_NAME", "key-name"]));
    }
    match text {
        "." | ".." => complaints.push(format!("must not be '{text}'")),
        _ if text.starts_with("..") => complaints.push("must not start with '..'".into()),
        _ => {}
    }
    complaints
}

pub fn percentage(text: &str) -> Vec<String> {
    let digits = text.strip_suffix('%').unwrap_or_default();
    let is_percentage = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let rule = "a valid percent string must be a numeric string followed by an ending '%'";
    Vec::from_iter((!is_percentage).then(|| pattern_complaint(rule, "[0-9]+%", &["1%", "93%"])))
}

/// A resolver's search domain, in which underscores are allowed.
pub fn search_domain(text: &str) -> Vec<String> {
    const LABEL: &str = "_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?";
    let mut complaints = too_long(text, 253);
    if !text.split('.').all(|label| is_plain_word(label.strip_prefix('_').unwrap_or(label))) {
        let rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or \
            '.', and must start and end with an alphanumeric character";
        complaints.push(pattern_complaint(rule, &format!("{LABEL}(\\.{LABEL})*"), &["example.com"]));
    }
    complaints
}

pub fn path_without_backsteps(text: &str) -> Vec<String> {
    broken([(text.split('/').any(|step| step == ".."), "must not contain '..'")])
}

pub fn descending_path(text: &str) -> Vec<String> {
    [broken([(text.starts_with('/'), "must be a relative path")]), path_without_backsteps(text)].concat()
}

/// A file in a volume that the kubelet fills, which keeps names that start with `..` for itself.
pub fn projected_path(text: &str) -> Vec<String> {
    let is_reserved = text.starts_with("..") && !text.starts_with("../");
    [descending_path(text), broken([(is_reserved, "must not start with '..'")])].concat()
}

pub fn kind_name(name: &str) -> Vec<String> {
    let complaints = as_one(towtank_model::names::dns_1035_label(&name.to_lowercase()), ",");
    complaints.iter().map(|complaint| format!("may have mixed case, but should otherwise match: {complaint}")).collect()
}
