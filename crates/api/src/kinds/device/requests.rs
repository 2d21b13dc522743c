//! The `spec` of a claim: the devices that it asks for.

use rustc_hash::FxHashSet;
use towtank_model::{Value, names};

use super::fields::{MOST_ITEMS, check_configuration, check_label, check_list, check_property_name, check_set};
use super::selectors::check_selectors;
use crate::kinds::Defaults;
use crate::kinds::check::Field;

const ONE_FORM: &str = "exactly one of `exactly` or `firstAvailable` is required";

/// Edits each exact request, and each alternative of the others.
fn edit_demands(spec: &mut Value, edit: fn(&mut Value)) {
    spec.edit("devices", |devices| {
        devices.edit_each("requests", |request| {
            request.edit("exactly", edit);
            request.edit_each("firstAvailable", edit);
        });
    });
}

pub(super) fn set_defaults(spec: &mut Value) {
    edit_demands(spec, |demand| {
        demand.fill("allocationMode", "ExactCount");
        if demand["allocationMode"] == "ExactCount" {
            demand.fill("count", 1);
        }
        default_tolerations(demand);
    });
}

pub(super) fn default_tolerations(holder: &mut Value) {
    holder.edit_each("tolerations", |toleration| toleration.fill("operator", "Equal"));
}

/// Kubernetes fails to drop this field of a feature that is off, and then takes the feature to be in use.
pub(super) fn has_distinct_attribute(spec: &Value) -> bool {
    spec["devices"]["constraints"].items().iter().any(|constraint| !constraint["distinctAttribute"].is_null())
}

pub(super) fn drop_capacity(spec: &mut Value) {
    edit_demands(spec, |demand| _ = demand.remove("capacity"));
}

/// What the other parts of a claim may refer to: `request` and `request/alternative`.
pub(super) struct RequestNames<'v>(FxHashSet<(&'v str, Option<&'v str>)>);

impl<'v> RequestNames<'v> {
    pub fn of(spec: &'v Value) -> Self {
        let names = spec["devices"]["requests"].items().iter().flat_map(|request| {
            let alternatives = request["firstAvailable"].items().iter().map(|choice| Some(choice["name"].text()));
            alternatives.chain([None]).map(|alternative| (request["name"].text(), alternative))
        });
        RequestNames(names.collect())
    }

    pub fn check(&self, reference: Field) {
        let text = reference.text();
        let (request, alternative) = text.split_once('/').map_or((text, None), |(first, rest)| (first, Some(rest)));
        if !alternative.is_some_and(|rest| rest.contains('/')) {
            text.split('/').for_each(|step| check_label(reference.holding(&step.into())));
        }
        reference.or_empty().must(
            self.0.contains(&(request, alternative)),
            "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
        );
    }

    /// For a constraint or a configuration.
    pub fn check_all(&self, referrer: Field) {
        check_set(referrer.at("requests"), MOST_ITEMS, None, |reference| self.check(reference));
    }
}

pub(super) fn check(spec: Field) {
    let (devices, names) = (spec.at("devices"), RequestNames::of(spec.value));
    check_set(devices.at("requests"), MOST_ITEMS, Some("name"), check_request);
    check_list(devices.at("constraints"), MOST_ITEMS, |constraint| {
        names.check_all(constraint);
        let Some(name) = constraint.given("matchAttribute").or_else(|| constraint.given("distinctAttribute")) else {
            return constraint.at("matchAttribute").required("");
        };
        check_property_name(name);
        name.must(name.is_zero() || name.text().contains('/'), "must include a domain");
    });
    check_list(devices.at("config"), MOST_ITEMS, |configuration| {
        names.check_all(configuration);
        check_configuration(configuration);
    });
}

fn check_request(request: Field) {
    check_label(request.at("name"));
    check_set(request.at("firstAvailable"), 8, Some("name"), |alternative| {
        check_label(alternative.at("name"));
        check_demand(alternative);
    });
    request.with("exactly", check_demand);
    match (request["exactly"].is_null(), request["firstAvailable"].is_null()) {
        (true, true) => request.required(ONE_FORM),
        (false, false) => request.invalid_shown_as("null", format_args!("{ONE_FORM}, but multiple fields are set")),
        _ => {}
    }
}

fn check_demand(demand: Field) {
    demand.at("deviceClassName").require().must_be(names::dns_subdomain);
    check_selectors(demand.at("selectors"));
    match demand.at("allocationMode").one_of(&["All", "ExactCount"]).text() {
        "All" => _ = demand.at("count").must(false, "must not be specified when allocationMode is 'All'"),
        "ExactCount" => _ = demand.at("count").positive(),
        _ => {}
    }
    demand.each("tolerations", |toleration| {
        toleration.at("key").must_be(names::qualified_name);
        match toleration.at("operator").one_of(&["Equal", "Exists"]).text() {
            "Exists" => _ = toleration.at("value").must(false, "must be empty for operator `Exists`"),
            "Equal" => _ = toleration.at("value").must_be(names::label_value),
            _ => {}
        }
        toleration.at("effect").one_of(&["NoExecute", "NoSchedule"]);
    });
}
