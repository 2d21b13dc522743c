//! StatefulSets.

use towtank_model::views::Read;
use towtank_model::{Timestamp, Value, names, value};

use super::check::{Field, Seen};
use super::defaults::Defaults;
use super::{Column, Rules, persistent_volume_claim, pod, replicated, table};

const COLUMNS: &[Column] =
    &[Column::NAME, Column::text("Ready"), Column::AGE, Column::wide("Containers"), Column::wide("Images")];

const RETENTION: &str = "persistentVolumeClaimRetentionPolicy";
const OCCASIONS: [&str; 2] = ["whenDeleted", "whenScaled"];
const FIXED: [&str; 4] = ["selector", "volumeClaimTemplates", "serviceName", "podManagementPolicy"];

pub(super) struct StatefulSets;

impl Rules for StatefulSets {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        replicated::set_defaults(tree, old);
        tree.edit("spec", |spec| {
            spec.fill("podManagementPolicy", "OrderedReady");
            spec.fill("revisionHistoryLimit", 10);
            spec.edit("updateStrategy", default_strategy);
            spec.fill(RETENTION, value!({}));
            spec.edit(RETENTION, |policy| OCCASIONS.into_iter().for_each(|when| policy.fill(when, "Retain")));
            spec.edit_each("volumeClaimTemplates", |claim| {
                claim.fill("apiVersion", "v1");
                claim.fill("kind", "PersistentVolumeClaim");
                claim.edit("spec", pod::default_claim_spec);
                claim.edit("status", |status| status.fill("phase", "Pending"));
            });
        });
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        replicated::drop_gated_fields(tree, old);
        if old["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"].is_null() {
            tree.edit_at(&["spec", "updateStrategy", "rollingUpdate"], |rolling| {
                rolling.set("maxUnavailable", Value::Null)
            });
        }
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::dns_label(name)
    }

    fn check(&self, object: Field, old: &Value) {
        let (spec, old) = (object.at("spec"), &old["spec"]);
        let management = spec.at("podManagementPolicy");
        management
            .must(matches!(management.text(), "OrderedReady" | "Parallel"), "must be 'OrderedReady' or 'Parallel'");
        check_strategy(spec.at("updateStrategy"));
        for when in OCCASIONS {
            spec.at(RETENTION).at(when).one_of(&["Retain", "Delete"]);
        }
        let new_spec = spec.only_if(old.is_null());
        new_spec.each("volumeClaimTemplates", |claim| persistent_volume_claim::check_spec(claim.at("spec")));
        for count in ["replicas", "minReadySeconds", "ordinals.start"] {
            spec.down(count).not_negative();
        }
        new_spec.at("serviceName").only_if(!spec["serviceName"].is_zero()).must_be(names::dns_label);
        if ["selector", "template", "volumeClaimTemplates"].iter().any(|name| spec[*name] != old[*name]) {
            check_selected_template(spec);
        }
        if !old.is_null() && FIXED.iter().any(|name| spec[*name] != old[*name]) {
            spec.forbidden(
                "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', \
                 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
            );
        }
    }

    fn check_status(&self, object: Field, old: &Value) {
        let status = object.at("status");
        let subsets = ["readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"];
        replicated::check_subsets(status, &subsets, &["observedGeneration", "collisionCount"], "status.readyReplicas");
        replicated::check_collisions(status, old);
    }

    fn warn(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        if self.is_new_generation(&object, old) {
            pod::warn_of_template(spec.at("template"));
        }
        spec.each("volumeClaimTemplates", |claim| {
            let place = if old.is_null() { claim } else { claim.at("Spec") };
            pod::warn_of_claim_spec(place.holding(&claim.value["spec"]));
        });
        if spec.at("revisionHistoryLimit").number() < 0 {
            let advice = "a negative value retains all historical revisions; a value >= 0 is recommended";
            spec.at("revisionHistoryLimit").warn(advice);
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let ready = format!("{}/{}", i64::read(&tree["status"]["readyReplicas"]), tree["spec"]["replicas"]);
        let [names, images, _] = replicated::wide_cells(tree);
        value!({"cells": [table::name(tree), ready, table::age(tree, now), names, images]})
    }
}

/// A strategy that names its type gets no `rollingUpdate`.
fn default_strategy(strategy: &mut Value) {
    if strategy["type"].is_null() {
        strategy.set("type", "RollingUpdate");
        strategy.fill("rollingUpdate", value!({}));
    }
    if strategy["type"] == "RollingUpdate" {
        strategy.edit("rollingUpdate", |rolling| rolling.fill("partition", 0));
    }
}

fn check_strategy(strategy: Field) {
    let rolling = strategy.at("rollingUpdate");
    match strategy["type"].text() {
        "OnDelete" => _ = rolling.must(false, "only allowed for updateStrategy 'RollingUpdate'"),
        "RollingUpdate" => _ = rolling.at("partition").not_negative(),
        _ => strategy.invalid("must be 'RollingUpdate' or 'OnDelete'"),
    }
}

fn check_selected_template(spec: Field) {
    let (selector, template) = (spec.at("selector").require(), spec.at("template"));
    let faults_before = spec.fault_count();
    selector.label_selector();
    if spec.fault_count() > faults_before {
        selector.invalid("");
    } else {
        selector.must(!selector.is_zero(), "empty selector is invalid for statefulset");
        replicated::check_labels_match(&selector, template);
        pod::check_template(template.holding(&effective_template(&spec)));
    }
    replicated::check_endless(template, "StatefulSet");
}

/// With the volumes that the controller adds, and without the names that it overwrites.
fn effective_template(spec: &Value) -> Value {
    let mut template = spec["template"].clone();
    let mut claimed = Seen::default();
    let names = spec["volumeClaimTemplates"].items().iter().map(|claim| claim["metadata"]["name"].text());
    let volume = |name| value!({"name": name, "persistentVolumeClaim": {"claimName": name}});
    let mut volumes: Vec<Value> = names.filter(|name| claimed.insert(name)).map(volume).collect();
    let own = spec["template"]["spec"]["volumes"].items().iter();
    volumes.extend(own.filter(|volume| !claimed.contains(volume["name"].text())).cloned());
    template["spec"].set("volumes", Some(volumes).filter(|volumes| !volumes.is_empty()));
    template["spec"].remove("hostname");
    template["spec"].remove("subdomain");
    template
}
