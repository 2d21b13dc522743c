//! Old CustomResourceDefinitions and webhook configurations.

use towtank_model::{Value, value};

use super::{default, rename};

/// What `v1beta1` said once for the whole definition, `v1` says for each version.
pub fn convert_definition(tree: &mut Value) {
    let spec = &mut tree["spec"];
    let only_version = spec.remove("version");
    if spec["versions"].is_zero() {
        spec.set("versions", value!([{"name": only_version, "served": true, "storage": true}]));
    }
    default(spec, "scope", "Namespaced");
    let keeps_unknown = spec.remove("preserveUnknownFields") != Some(false.into());
    let shared = [
        ("validation", "schema"),
        ("subresources", "subresources"),
        ("additionalPrinterColumns", "additionalPrinterColumns"),
    ]
    .map(|(old, new)| (new, spec.remove(old)));
    spec["versions"].edit_items(|version| {
        for (field, value) in &shared {
            default(version, field, value.clone());
        }
        version.edit("additionalPrinterColumns", |all| all.edit_items(|column| rename(column, "JSONPath", "jsonPath")));
        let schema = &mut version["schema"]["openAPIV3Schema"];
        default(schema, "type", "object");
        default(schema, "x-kubernetes-preserve-unknown-fields", keeps_unknown.then_some(true));
    });
    spec.edit("conversion", |conversion| {
        let review_versions = conversion.remove("conversionReviewVersions").unwrap_or_else(|| value!(["v1beta1"]));
        if let Some(client) = conversion.remove("webhookClientConfig") {
            conversion.set("webhook", value!({"clientConfig": client, "conversionReviewVersions": review_versions}));
        }
    });
}

pub fn convert_webhooks(tree: &mut Value) {
    let convert_webhook = |webhook: &mut Value| {
        default(webhook, "admissionReviewVersions", value!(["v1beta1"]));
        default(webhook, "failurePolicy", "Ignore");
        default(webhook, "matchPolicy", "Exact");
        default(webhook, "timeoutSeconds", 30);
        // `v1` has no word for a webhook that may have side effects even in a dry run.
        if webhook["sideEffects"] != "None" {
            webhook.set("sideEffects", "NoneOnDryRun");
        }
    };
    tree.edit("webhooks", |webhooks| webhooks.edit_items(convert_webhook));
}
