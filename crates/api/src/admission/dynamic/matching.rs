//! Which requests a webhook, a policy or a binding is about.

use std::sync::Arc;

use towtank_model::names::split_api_version;
use towtank_model::selector::LabelSelector;
use towtank_model::views::Meta;
use towtank_model::{ApiError, Object, Value};

use super::Inquiry;
use crate::catalog::Served;

pub(super) struct Criteria {
    /// `None` takes every resource.
    rules: Option<Value>,
    excluded: Value,
    takes_equivalents: bool,
    namespaces: LabelSelector,
    objects: LabelSelector,
}

impl Criteria {
    pub fn of_webhook(webhook: &Value) -> Criteria {
        Criteria { rules: Some(webhook["rules"].clone()), ..Criteria::of(webhook) }
    }

    /// From a policy's `matchConstraints` or a binding's `matchResources`.
    pub fn of(settings: &Value) -> Criteria {
        let selector = |field: &str| LabelSelector::from_value(&settings[field]).unwrap_or_default();
        Criteria {
            rules: settings.get("resourceRules").filter(|rules| !rules.is_zero()).cloned(),
            excluded: settings["excludeResourceRules"].clone(),
            takes_equivalents: settings["matchPolicy"] != "Exact",
            namespaces: selector("namespaceSelector"),
            objects: selector("objectSelector"),
        }
    }

    /// The version in which the request is to be shown, or `None` if it does not match.
    pub fn version_for(&self, inquiry: &Inquiry) -> Result<Option<Arc<Served>>, ApiError> {
        let served = match &self.rules {
            Some(rules) => self.named_by(rules, inquiry),
            None => Some(inquiry.target.served.clone()),
        };
        let trees = inquiry.subject.tree().into_iter().chain(inquiry.subject.old().map(Object::tree));
        let matches = served.is_some()
            && self.named_by(&self.excluded, inquiry).is_none()
            && trees.into_iter().any(|tree| self.objects.matches(Meta(&tree["metadata"]).labels()))
            && self.takes_namespace(inquiry)?;
        Ok(served.filter(|_| matches))
    }

    /// The version that was asked for comes before any equivalent.
    fn named_by(&self, rules: &Value, inquiry: &Inquiry) -> Option<Arc<Served>> {
        let (own, subresource) = (&inquiry.target.served, inquiry.target.subresource);
        let applicable = || rules.items().iter().filter(|rule| applies_in_some_version(rule, inquiry));
        if applicable().any(|rule| names_version(rule, own)) {
            return Some(own.clone());
        }
        applicable().filter(|_| self.takes_equivalents).find_map(|rule| {
            let catalog = inquiry.api.catalog();
            let mut all = catalog.group_versions.iter().flat_map(|version| &version.resources);
            let is_equivalent = |other: &Served| {
                other.stored_as() == own.stored_as()
                    && (subresource.is_empty() || other.subresource(subresource).is_some())
            };
            all.find(|other| is_equivalent(other) && names_version(rule, other)).cloned()
        })
    }

    fn takes_namespace(&self, inquiry: &Inquiry) -> Result<bool, ApiError> {
        if self.namespaces.is_empty() {
            return Ok(true);
        }
        let takes = |tree: &Value| self.namespaces.matches(Meta(&tree["metadata"]).labels());
        if inquiry.is_about_a_namespace() {
            let written = inquiry.subject.tree().filter(|_| inquiry.target.subresource.is_empty());
            return Ok(written.or(inquiry.subject.old().map(Object::tree)).is_some_and(takes));
        }
        Ok(inquiry.namespace().is_empty() || takes(inquiry.stored_namespace()?.tree()))
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    pattern == "*" || pattern == text
}

fn lists(patterns: &Value, text: &str) -> bool {
    patterns.items().iter().any(|pattern| fits(pattern.text(), text))
}

fn applies_in_some_version(rule: &Value, inquiry: &Inquiry) -> bool {
    let (served, names) = (&inquiry.target.served, rule["resourceNames"].items());
    let is_resource = |pattern: &Value| {
        let (resource, subresource) = pattern.text().split_once('/').unwrap_or((pattern.text(), ""));
        fits(resource, served.resource.plural()) && fits(subresource, inquiry.target.subresource)
    };
    rule["resources"].items().iter().any(is_resource)
        && lists(&rule["operations"], inquiry.subject.operation().0)
        && fits(rule["scope"].as_str().unwrap_or("*"), if served.is_namespaced { "Namespaced" } else { "Cluster" })
        && (names.is_empty() || names.iter().any(|name| *name == inquiry.name.as_str()))
}

fn names_version(rule: &Value, served: &Served) -> bool {
    let (group, version) = split_api_version(&served.api_version);
    lists(&rule["apiGroups"], group) && lists(&rule["apiVersions"], version)
}
