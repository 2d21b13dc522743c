//! MutatingWebhookConfigurations and ValidatingWebhookConfigurations.

use towtank_model::{Timestamp, Value, names, value};

use super::expressions::Scope;
use super::{FAILURE_POLICIES, matching};
use crate::kinds::check::{Field, Seen, formats};
use crate::kinds::{Column, Defaults, Rules, table};

#[derive(PartialEq)]
pub(crate) enum Webhooks {
    Mutating,
    Validating,
}

impl Rules for Webhooks {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit_each("webhooks", |webhook| {
            matching::set_defaults(webhook);
            webhook.fill("failurePolicy", "Fail");
            webhook.fill("timeoutSeconds", 10);
            webhook.edit_at(&["clientConfig", "service"], |service| service.fill("port", 443));
            if *self == Webhooks::Mutating {
                webhook.fill("reinvocationPolicy", "Never");
            }
        });
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        tree["webhooks"] != old["webhooks"]
    }

    fn check(&self, object: Field, old: &Value) {
        let mut seen = Seen::default();
        for webhook in object.at("webhooks").if_changed(&old["webhooks"]).each_item() {
            let name = webhook.at("name").require().must_be(full_name);
            check_webhook(webhook);
            name.unique_in(&mut seen);
        }
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::integer("Webhooks"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), tree["webhooks"].items().len() as i64, table::age(tree, now)]})
    }
}

fn full_name(name: &str) -> Vec<String> {
    let complaints = formats::as_one(names::dns_subdomain(name), ",");
    let is_short = complaints.is_empty() && name.split('.').count() < 3;
    if is_short { vec!["should be a domain with at least three segments separated by dots".into()] } else { complaints }
}

fn check_webhook(webhook: Field) {
    matching::check_rules(webhook);
    webhook.at("failurePolicy").one_of(FAILURE_POLICIES);
    matching::check_policy(webhook);
    let effects = webhook.at("sideEffects").one_of(&["None", "NoneOnDryRun"]);
    if effects.is_null() {
        effects.required("must specify one of None, NoneOnDryRun");
    }
    let timeout = webhook.at("timeoutSeconds");
    timeout.must((1..=30).contains(&timeout.number()), "the timeout value must be between 1 and 30 seconds");
    matching::check_selectors(webhook);
    webhook.at("reinvocationPolicy").one_of(&["IfNeeded", "Never"]);
    webhook.at("clientConfig").webhook_client();
    matching::check_conditions(webhook.at("matchConditions"), &Scope::default());
    webhook.at("admissionReviewVersions").require_because("must specify one of v1, v1beta1").review_versions();
}
