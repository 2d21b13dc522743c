//! What a role's rule covers.

use std::borrow::Cow;

use towtank_cel::Question;
use towtank_model::{Value, value};

pub(super) fn everything() -> [Value; 2] {
    [
        value!({"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}),
        value!({"verbs": ["*"], "nonResourceURLs": ["*"]}),
    ]
}

pub(super) fn texts<'a>(rule: &'a Value, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    rule[field].items().iter().map(Value::text)
}

/// Such as `pods` or `pods/status`.
pub(super) fn resource_path(question: &Question) -> Cow<'_, str> {
    match question.subresource.as_str() {
        "" => question.resource.as_str().into(),
        subresource => format!("{}/{subresource}", question.resource).into(),
    }
}

pub(super) fn any_allows(rules: &[Value], question: &Question) -> bool {
    let mut rules = rules.iter().filter(|rule| has_verb(rule, &question.verb));
    if !question.path.is_empty() {
        return rules.any(|rule| has_path(rule, &question.path));
    }
    let resource = resource_path(question);
    rules.any(|rule| {
        has_group(rule, &question.group) && has_resource(rule, &resource) && has_name(rule, Some(&question.name))
    })
}

pub(super) fn has_verb(rule: &Value, verb: &str) -> bool {
    texts(rule, "verbs").any(|own| own == "*" || own == verb)
}

pub(super) fn has_group(rule: &Value, group: &str) -> bool {
    texts(rule, "apiGroups").any(|own| own == "*" || own == group)
}

pub(super) fn has_resource(rule: &Value, resource: &str) -> bool {
    let subresource = resource.split_once('/').map(|(_, subresource)| subresource);
    texts(rule, "resources")
        .any(|own| own == "*" || own == resource || subresource.is_some() && own.strip_prefix("*/") == subresource)
}

/// `None` stands for every name.
pub(super) fn has_name(rule: &Value, name: Option<&str>) -> bool {
    rule["resourceNames"].items().is_empty() || texts(rule, "resourceNames").any(|own| Some(own) == name)
}

pub(super) fn has_path(rule: &Value, path: &str) -> bool {
    texts(rule, "nonResourceURLs")
        .any(|own| own == path || own.ends_with('*') && path.starts_with(own.trim_end_matches('*')))
}
