//! A Job's `podFailurePolicy` and `successPolicy`.

use rustc_hash::FxHashSet;
use towtank_model::views::JobSpec;
use towtank_model::{Indexes, Value, names};

use crate::kinds::check::Field;

const MOST_RULES: usize = 20;
const MOST_INDEX_BYTES: usize = 64 << 10;

pub(super) fn check_failure_policy(policy: Field, spec: JobSpec) {
    policy.at("rules").at_most_items(MOST_RULES);
    policy.each("rules", |rule| {
        let action = required_choice(rule.at("action"), &["Count", "FailIndex", "FailJob", "Ignore"]);
        let is_possible = action.text() != "FailIndex" || spec.backoff_limit_per_index().is_some();
        action.must(is_possible, "requires the backoffLimitPerIndex to be set");
        rule.with("onExitCodes", |codes| check_exit_codes(codes, spec));
        rule.at("onPodConditions").at_most_items(MOST_RULES);
        rule.each("onPodConditions", |pattern| {
            pattern.at("type").or_empty().must_be(names::qualified_name);
            required_choice(pattern.at("status"), &["False", "True", "Unknown"]);
        });
        match (rule["onExitCodes"].is_null(), rule["onPodConditions"].is_zero()) {
            (false, false) => rule.invalid_unshown("specifying both OnExitCodes and OnPodConditions is not supported"),
            (true, true) => rule.invalid_unshown("specifying one of OnExitCodes and OnPodConditions is required"),
            _ => {}
        }
    });
}

fn required_choice<'v, 'p>(field: Field<'v, 'p>, choices: &[&str]) -> Field<'v, 'p> {
    field.require_because(format_args!("valid values: [\"{}\"]", choices.join("\" \""))).one_of(choices)
}

fn check_exit_codes(codes: Field, spec: JobSpec) {
    required_choice(codes.at("operator"), &["In", "NotIn"]);
    let (name, pod) = (codes.at("containerName"), spec.template().spec());
    let is_known = name.is_null()
        || pod.containers().chain(pod.init_containers()).any(|container| container.name() == name.text());
    name.must(is_known, "must be one of the container or initContainer names in the pod template");
    let values = codes.at("values");
    if values.is_zero() {
        values.invalid("at least one value is required");
    }
    values.at_most_items(255);
    let mut seen = FxHashSet::default();
    for code in values.each_item() {
        code.must(code.number() != 0 || codes["operator"] != "In", "must not be 0 for the In operator");
        if !seen.insert(code.number()) {
            code.duplicate("");
        }
    }
    values.must(values.items().is_sorted_by_key(Value::as_int), "must be ordered");
}

pub(super) fn check_success_policy(policy: Field, completions: i64) {
    let rules =
        policy.at("rules").require_because("at least one rules must be specified when the successPolicy is specified");
    rules.at_most_items(MOST_RULES);
    for rule in rules.each_item() {
        let (indexes, count) = (rule.at("succeededIndexes"), rule.at("succeededCount"));
        if indexes.is_null() && count.is_null() {
            rule.required("at least one of succeededCount or succeededIndexes must be specified");
        }
        indexes.at_most_bytes(MOST_INDEX_BYTES);
        let named = check_indexes(indexes, "succeededIndexes", completions).count();
        let at_most = |most: i64, what: &str| {
            count.must(
                count.number() <= most,
                format_args!("must be less than or equal to {most} (the number of {what})"),
            );
        };
        count.not_negative();
        at_most(completions, "specified completions");
        if !indexes.is_null() {
            at_most(named, "indexes in the specified succeededIndexes field");
        }
    }
}

/// Empty if the field is not set, or is invalid.
pub(super) fn check_indexes(field: Field, name: &str, completions: i64) -> Indexes {
    let indexes = Indexes::parse(field.text(), completions);
    indexes.inspect_err(|error| field.invalid(format_args!("error parsing {name}: {error}"))).unwrap_or_default()
}
