//! PriorityLevelConfigurations.

use towtank_model::{Resource, Timestamp, Value, value};

use super::{EXEMPT, NOT_ACTED_ON, initial, schema};
use crate::kinds::check::Field;
use crate::kinds::{Column, Defaults, FollowUp, Rules, Surroundings, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Type"),
    Column::text("NominalConcurrencyShares"),
    Column::text("Queues"),
    Column::text("HandSize"),
    Column::text("QueueLengthLimit"),
    Column::AGE,
];

const SHARES: &str = "nominalConcurrencyShares";
const QUEUING_DEFAULTS: [(&str, i64); 3] = [("queues", 64), ("handSize", 8), ("queueLengthLimit", 50)];
const RETIRED_ANNOTATION: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
const MOST_QUEUES: i64 = 10_000_000;
/// A hand of queues is dealt from one hash.
const HASH_BITS: f64 = 60.0;

pub(crate) struct PriorityLevels;

impl Rules for PriorityLevels {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        for (variant, shares) in [("exempt", 0), ("limited", 30)] {
            tree.edit_at(&["spec", variant], |level| {
                level.fill(SHARES, shares);
                level.fill("lendablePercent", 0);
            });
        }
        tree.edit_at(&["spec", "limited", "limitResponse", "queuing"], |queuing| {
            QUEUING_DEFAULTS.iter().for_each(|(name, default)| queuing.fill_zero(name, *default));
        });
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, _: &Value) {
        let annotations = object.down("metadata.annotations");
        if annotations.entries().contains(RETIRED_ANNOTATION) {
            annotations.forbidden(format_args!("annotation '{RETIRED_ANNOTATION}' is forbidden"));
        }
        let (spec, name) = (object.at("spec"), table::name(&object).text());
        check_spec(spec, name);
        if let Some(mut fixed) = initial::mandatory_level(name) {
            let exception = if name == EXEMPT { " except the 'spec.exempt' field" } else { "" };
            fixed.set("exempt", spec.at("exempt").only_if(name == EXEMPT).value);
            spec.must(*spec == fixed, format_args!("spec of '{name}'{exception} must equal the fixed value"));
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        super::check_conditions(object);
    }

    fn warn(&self, object: Field, _: &Value) {
        object.warn(NOT_ACTED_ON);
    }

    fn follow_ups(&self, tree: &Value, surroundings: &Surroundings) -> Vec<FollowUp> {
        let schemas = surroundings.store.snapshot(&Resource::FLOW_SCHEMAS);
        let own = schemas.list("").filter(|flow| schema::level_of(flow.tree()) == table::name(tree).text());
        own.map(|flow| schema::dangling(flow.tree(), surroundings)).collect()
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let limited = &tree["spec"]["limited"];
        let cell = |number: &Value| if number.is_null() { "<none>".into() } else { number.clone() };
        let [queues, hand, length] = QUEUING_DEFAULTS.map(|(name, _)| cell(&limited["limitResponse"]["queuing"][name]));
        let (name, ty, age) = (table::name(tree), tree["spec"]["type"].text(), table::age(tree, now));
        value!({"cells": [name, ty, cell(&limited[SHARES]), queues, hand, length, age]})
    }
}

fn check_spec(spec: Field, name: &str) {
    let (ty, limited, exempt) = (spec.at("type").or_empty(), spec.at("limited"), spec.at("exempt"));
    ty.must((name == EXEMPT) == (*ty == "Exempt"), "must be 'Exempt' if and only if `name` is 'exempt'");
    match ty.one_of(&["Exempt", "Limited"]).text() {
        "Exempt" => {
            limited.forbid("must be nil if the type is not Limited");
            check_count(exempt.at(SHARES), "");
            exempt.at("lendablePercent").between(0, 100);
        }
        "Limited" => {
            exempt.forbid("must be nil if the type is Limited");
            limited.require_because("must not be empty when type is Limited");
            check_count(limited.at(SHARES), "");
            limited.with("limitResponse", check_response);
            limited.at("lendablePercent").between(0, 100);
            check_count(limited.at("borrowingLimitPercent"), "if specified, ");
        }
        _ => {}
    }
}

fn check_count(count: Field, preface: &str) {
    count.must(count.number() >= 0, format_args!("{preface}must be a non-negative integer"));
}

fn check_response(response: Field) {
    let queuing = response.at("queuing");
    match response.at("type").or_empty().one_of(&["Queue", "Reject"]).text() {
        "Reject" => queuing.forbid("must be nil if limited.limitResponse.type is not Limited"),
        "Queue" => check_queuing(queuing.require_because("must not be empty if limited.limitResponse.type is Limited")),
        _ => {}
    }
}

fn check_queuing(queuing: Field) {
    let positive = |name| queuing.at(name).must(queuing.at(name).number() > 0, "must be positive");
    positive("queueLengthLimit");
    let queues = positive("queues");
    let count =
        queues.must(queues.number() <= MOST_QUEUES, format_args!("must not be greater than {MOST_QUEUES}")).number();
    let hand = positive("handSize");
    let size = hand.number();
    if size > count.max(0) {
        hand.invalid(format_args!("should not be greater than queues ({count})"));
    } else if size > 0 && (count as f64).log2() * size as f64 > HASH_BITS {
        hand.invalid(format_args!(
            "required entropy bits of deckSize {count} and handSize {size} should not be greater than {HASH_BITS}"
        ));
    }
}
