//! What a Pod tells the scheduler: affinity, spread and tolerations.

use rustc_hash::FxHashMap;
use towtank_model::names;

use crate::kinds::check::{Field, Seen, formats};
use crate::kinds::node::TAINT_EFFECTS;
use crate::kinds::pod::prepare::{PREFERRED, REQUIRED};

pub(super) fn check_affinity(affinity: Field) {
    let nodes = affinity.at("nodeAffinity");
    nodes.with(REQUIRED, check_node_selector);
    nodes.each(PREFERRED, |weighted| {
        check_weight(weighted);
        check_node_term(weighted.at("preference"), false);
    });
    for side in ["podAffinity", "podAntiAffinity"] {
        affinity.at(side).each(REQUIRED, check_pod_term);
        affinity.at(side).each(PREFERRED, |weighted| {
            check_weight(weighted);
            check_pod_term(weighted.at("podAffinityTerm"));
        });
    }
}

pub(crate) fn check_node_selector(selector: Field) {
    let terms = selector.at("nodeSelectorTerms").require_because("must have at least one node selector term");
    terms.each_item().for_each(|term| check_node_term(term, true));
}

fn check_weight(weighted: Field) {
    let weight = weighted.at("weight");
    weight.must((1..=100).contains(&weight.number()), "must be in the range 1-100");
}

fn check_node_term(term: Field, is_required: bool) {
    term.each("matchExpressions", |requirement| {
        let values = requirement.at("values");
        match requirement["operator"].text() {
            "Gt" | "Lt" if values.items().len() == 1 => {}
            "Gt" | "Lt" => values.required("must be specified single value when `operator` is 'Lt' or 'Gt'"),
            _ => requirement.set_operator(),
        }
        requirement.at("key").must_be(names::qualified_name);
        values.only_if(is_required).label_values();
    });
    term.each("matchFields", |requirement| {
        let (key, operator, values) = (requirement.at("key"), requirement.at("operator"), requirement.at("values"));
        match operator.text() {
            "In" | "NotIn" if values.items().len() == 1 => {}
            "In" | "NotIn" => {
                values.required("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
            }
            _ => operator.invalid("not a valid selector operator"),
        }
        key.must(*key == "metadata.name", "not a valid field selector key");
        values.only_if(*key == "metadata.name").each_item().for_each(|name| _ = name.must_be(names::dns_subdomain));
    });
}

fn check_pod_term(term: Field) {
    term.at("labelSelector").label_selector();
    term.at("namespaceSelector").label_selector();
    for namespace in term["namespaces"].items() {
        term.at("namespace").holding(namespace).must_be(names::dns_label);
    }
    check_label_keys(term);
    term.at("topologyKey").require_because("can not be empty");
    term.at("topologyKey").must_be(names::qualified_name);
}

/// A Pod's `matchLabelKeys` are in its selector by now, once each. A second mention is the user's own.
fn check_label_keys(term: Field) {
    let (selector, matched, mismatched) =
        (&term["labelSelector"], term.at("matchLabelKeys"), term.at("mismatchLabelKeys"));
    for keys in [matched, mismatched] {
        keys.only_if(selector.is_null()).forbid("must not be specified when labelSelector is not set");
        keys.only_if(!selector.is_null()).each_item().for_each(|key| _ = key.must_be(names::qualified_name));
    }
    let places: FxHashMap<&str, usize> = matched.items().iter().map(|key| key.text()).zip(0..).collect();
    let mut selected: Seen = selector["matchLabels"].entries().keys().map(|key| key.as_str()).collect();
    for key in selector["matchExpressions"].items().iter().map(|requirement| &requirement["key"]) {
        if let (false, Some(index)) = (selected.insert(key.text()), places.get(key.text())) {
            term.item(*index).holding(key).invalid("exists in both matchLabelKeys and labelSelector");
        }
    }
    let opposed: Seen = mismatched.items().iter().map(|key| key.text()).collect();
    for key in matched.each_item() {
        key.must(!opposed.contains(key.text()), "exists in both matchLabelKeys and mismatchLabelKeys");
    }
}

pub(super) fn check_spread(constraints: Field) {
    let identities =
        constraints.value.items().iter().map(|each| (each["topologyKey"].text(), each["whenUnsatisfiable"].text()));
    let last_places: FxHashMap<_, usize> = identities.zip(0..).collect();
    for (index, constraint) in constraints.each_item().enumerate() {
        constraint.at("maxSkew").positive();
        let key = constraint.at("topologyKey").require_because("can not be empty").text();
        let action = constraint.at("whenUnsatisfiable").one_of(&["DoNotSchedule", "ScheduleAnyway"]).text();
        if last_places.get(&(key, action)) != Some(&index) {
            constraint
                .at("{topologyKey, whenUnsatisfiable}")
                .holding(&format!("{{{key}, {action}}}").into())
                .duplicate("");
        }
        let rule = format_args!("can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}");
        constraint.at("minDomains").positive().must(action == "DoNotSchedule", rule);
        constraint.at("nodeAffinityPolicy").one_of(&["Honor", "Ignore"]);
        constraint.at("nodeTaintsPolicy").one_of(&["Honor", "Ignore"]);
        check_label_keys(constraint);
        constraint.at("labelSelector").label_selector();
    }
}

pub(crate) fn check_toleration(toleration: Field) {
    let (operator, effect) = (toleration.at("operator").or_empty(), toleration.at("effect"));
    let has_key = !toleration.at("key").must_be(names::qualified_name).is_null();
    let rule = "operator must be Exists when `key` is empty, which means \"match all values and all keys\"";
    operator.must(has_key || *operator == "Exists", rule);
    let can_expire = toleration["tolerationSeconds"].is_null() || *effect == "NoExecute";
    effect.or_empty().must(can_expire, "effect must be 'NoExecute' when `tolerationSeconds` is set");
    let value = operator.holding(&toleration["value"]);
    match operator.text() {
        "" | "Equal" => _ = value.must_be(|value| formats::as_one(names::label_value(value), ";")),
        "Exists" => _ = value.must(false, "value must be empty when `operator` is 'Exists'"),
        _ => operator.unsupported(&["Equal", "Exists"]),
    }
    effect.one_of(TAINT_EFFECTS);
}
