//! FlowSchemas.

use towtank_model::views::Condition;
use towtank_model::{Resource, Timestamp, Value, names, value};

use super::{EXEMPT, NOT_ACTED_ON, initial};
use crate::kinds::check::{Field, formats};
use crate::kinds::{Column, Defaults, FollowUp, Rules, Surroundings, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("PriorityLevel"),
    Column::text("MatchingPrecedence"),
    Column::text("DistinguisherMethod"),
    Column::AGE,
    Column::text("MissingPL"),
];

const VERBS: &[&str] = &["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
/// Each kind of subject, and the field that goes with it.
const SUBJECTS: [(&str, &str); 3] = [("ServiceAccount", "serviceAccount"), ("User", "user"), ("Group", "group")];

pub(crate) struct FlowSchemas;

impl Rules for FlowSchemas {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| spec.fill_zero("matchingPrecedence", 1_000));
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, _: &Value) {
        let (spec, name) = (object.at("spec"), table::name(&object).text());
        let precedence = spec.at("matchingPrecedence");
        precedence
            .must(precedence.number() > 0, "must be a positive value")
            .must(precedence.number() <= 10_000, "must not be greater than 10000")
            .must(
                precedence.number() != 1 || name == EXEMPT,
                "only the schema named 'exempt' may have matchingPrecedence 1",
            );
        spec.with("distinguisherMethod", |method| _ = method.at("type").or_empty().one_of(&["ByNamespace", "ByUser"]));
        spec.down("priorityLevelConfiguration.name")
            .require_because("must reference a priority level")
            .must_be(names::dns_subdomain);
        spec.each("rules", check_rule);
        let is_allowed = initial::mandatory_schema(name).is_none_or(|fixed| fixed == *spec);
        spec.must(is_allowed, format_args!("spec of '{name}' must equal the fixed value"));
    }

    fn check_status(&self, object: Field, _: &Value) {
        super::check_conditions(object);
    }

    fn warn(&self, object: Field, _: &Value) {
        object.warn(NOT_ACTED_ON);
    }

    fn follow_ups(&self, tree: &Value, surroundings: &Surroundings) -> Vec<FollowUp> {
        vec![dangling(tree, surroundings)]
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let spec = &tree["spec"];
        let method = table::or_none(spec["distinguisherMethod"]["type"].text());
        let missing = Condition::of(tree, "Dangling").map_or("?", |condition| condition.0["status"].text());
        let (name, age) = (table::name(tree), table::age(tree, now));
        value!({"cells": [name, level_of(tree), &spec["matchingPrecedence"], method, age, missing]})
    }
}

pub(super) fn level_of(tree: &Value) -> &str {
    tree["spec"]["priorityLevelConfiguration"]["name"].text()
}

pub(super) fn dangling(tree: &Value, surroundings: &Surroundings) -> FollowUp {
    let level = level_of(tree);
    let (status, reason, finding) = match surroundings.store.get(&Resource::PRIORITY_LEVELS.key("", level)) {
        Some(_) => ("False", "Found", "and it exists"),
        None => ("True", "NotFound", "but there is no such object"),
    };
    let message = format!("This FlowSchema references the PriorityLevelConfiguration object named {level:?} {finding}");
    FollowUp {
        key: Resource::FLOW_SCHEMAS.key_of(tree),
        manager: "api-priority-and-fairness-config-consumer-v1",
        is_applied: true,
        condition: value!({"type": "Dangling", "status": status, "reason": reason, "message": message}),
    }
}

fn check_rule(rule: Field) {
    require_some(&rule, "subjects").each_item().for_each(check_subject);
    if rule["resourceRules"].is_zero() && rule["nonResourceRules"].is_zero() {
        rule.required("at least one of resourceRules and nonResourceRules has to be non-empty");
    }
    rule.each("resourceRules", check_resource_rule);
    rule.each("nonResourceRules", |paths| {
        check_verbs(paths);
        let urls = require_some(&paths, "nonResourceURLs").lone_wildcard("non-resource URLs");
        urls.only_if(!urls.has_wildcard()).each_item().for_each(|url| _ = url.must_be(url_pattern));
    });
}

fn require_some<'v, 'p>(parent: &'p Field<'v, '_>, list: &'p str) -> Field<'v, 'p> {
    parent.at(list).require_because(format_args!("{list} must contain at least one value"))
}

fn check_subject(subject: Field) {
    let given = subject.at("kind").or_empty().one_of(&["Group", "ServiceAccount", "User"]).text();
    let Some((_, own)) = SUBJECTS.into_iter().find(|(kind, _)| *kind == given) else { return };
    subject.at(own).require_because(format_args!("{own} is required when subject kind is '{given}'"));
    subject.with(own, |details| {
        let name = details.at("name").require();
        if own == "serviceAccount" {
            name.only_if(*name != "*").must_be(names::dns_subdomain);
            details
                .at("namespace")
                .require_because("must specify namespace for service account")
                .must_be(names::dns_label);
        }
    });
    for (kind, other) in SUBJECTS.into_iter().filter(|(kind, _)| *kind != given) {
        subject.at(other).forbid(format_args!("{other} is forbidden when subject kind is not '{kind}'"));
    }
}

fn check_verbs(rule: Field) {
    let verbs = require_some(&rule, "verbs").lone_wildcard("verbs");
    if !verbs.has_wildcard() && verbs.items().iter().any(|verb| !VERBS.contains(&verb.text())) {
        verbs.unsupported(VERBS);
    }
}

fn check_resource_rule(rule: Field) {
    check_verbs(rule);
    rule.at("apiGroups")
        .require_because("resource rules must supply at least one api group")
        .lone_wildcard("api groups");
    rule.at("resources").require_because("resource rules must supply at least one resource").lone_wildcard("resources");
    let namespaces = rule.at("namespaces").lone_wildcard("namespaces");
    if rule["clusterScope"].is_zero() {
        namespaces.require_because("resource rules that are not cluster scoped must supply at least one namespace");
    }
    for namespace in namespaces.only_if(!namespaces.has_wildcard()).each_item() {
        for complaint in names::dns_label(namespace.text()) {
            namespace.invalid(format_args!("each member of this list must be '*' or a DNS-1123 label; {complaint}"));
        }
    }
}

fn url_pattern(path: &str) -> Vec<String> {
    let mut complaints = formats::broken([
        (path.is_empty(), "must not be empty"),
        (!path.starts_with('/'), "must start with slash"),
        (path.contains(' '), "must not contain white-space"),
        (path.contains("//"), "must not contain double slash"),
        (path.strip_suffix("/*").unwrap_or(path).contains('*'), "wildcard can only do suffix matching"),
    ]);
    complaints.truncate(1);
    complaints
}
