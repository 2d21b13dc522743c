//! Which requests a webhook, a policy or a binding applies to.

use towtank_model::{Value, names, value};

use super::expressions::{Purpose, Scope};
use crate::kinds::Defaults;
use crate::kinds::check::{Field, Seen};

const SELECTORS: [&str; 2] = ["namespaceSelector", "objectSelector"];
const RULE_LISTS: [&str; 3] = ["rules", "resourceRules", "excludeResourceRules"];

/// For a webhook, or for the `matchConstraints` or `matchResources` that have the same fields.
pub(super) fn set_defaults(matcher: &mut Value) {
    matcher.fill("matchPolicy", "Equivalent");
    for selector in SELECTORS {
        matcher.fill(selector, value!({}));
    }
    for list in RULE_LISTS {
        matcher.edit_each(list, |rule| rule.fill("scope", "*"));
    }
}

pub(super) fn check(matcher: Field) {
    check_policy(matcher);
    check_selectors(matcher);
    check_rules(matcher);
}

pub(super) fn check_policy(matcher: Field) {
    matcher.at("matchPolicy").one_of(&["Equivalent", "Exact"]);
}

pub(super) fn check_selectors(matcher: Field) {
    SELECTORS.iter().for_each(|selector| matcher.at(selector).label_selector());
}

pub(super) fn check_rules(matcher: Field) {
    RULE_LISTS.iter().for_each(|list| matcher.each(list, check_rule));
}

pub(super) fn check_conditions(conditions: Field, scope: &Scope) {
    conditions.at_most_items(64);
    let mut seen = Seen::default();
    for condition in conditions.each_item() {
        let source = Value::from(condition["expression"].text().trim());
        condition.at("expression").holding(&source).require().must_pass(|source| scope.compile(source, Purpose::Test));
        condition.at("name").require().must_be(names::qualified_name).unique_in(&mut seen);
    }
}

fn check_rule(rule: Field) {
    let mut seen = Seen::default();
    rule.each("resourceNames", |name| _ = name.must_be(names::path_segment).unique_in(&mut seen));
    for operation in rule.at("operations").require().lone_wildcard("operations").each_item() {
        operation.one_of(&["*", "CONNECT", "CREATE", "DELETE", "UPDATE"]);
    }
    rule.at("apiGroups").require().lone_wildcard("API groups");
    for version in rule.at("apiVersions").require().lone_wildcard("API versions").each_item() {
        version.require();
    }
    check_resources(rule.at("resources").require());
    rule.at("scope").one_of(&["*", "Cluster", "Namespaced"]);
}

/// As in Kubernetes, a wildcard clashes only with what follows it.
fn check_resources(resources: Field) {
    let (mut with_any_part, mut of_any_resource) = (Seen::default(), Seen::default());
    for entry in resources.each_item() {
        let text = entry.require().text();
        let Some((resource, part)) = text.split_once('/') else { continue };
        entry.must(
            !with_any_part.contains(resource),
            format_args!("if '{resource}/*' is present, must not specify {text}"),
        );
        entry.must(!of_any_resource.contains(part), format_args!("if '*/{part}' is present, must not specify {text}"));
        with_any_part.extend((part == "*").then_some(resource));
        of_any_resource.extend((resource == "*").then_some(part));
    }
    let texts = || resources.items().iter().map(Value::text);
    let has = |wildcard| texts().any(|text| text == wildcard);
    resources.must(texts().len() == 1 || !has("*/*"), "if '*/*' is present, must not specify other resources");
    let last_whole = texts().rfind(|text| !text.is_empty() && !text.contains('/'));
    resources.must(
        last_whole == Some("*") || !has("*"),
        "if '*' is present, must not specify other resources without subresources",
    );
}
