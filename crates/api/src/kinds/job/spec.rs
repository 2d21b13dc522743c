//! What a Job's spec may hold, and what of it may change.

use towtank_model::Value;
use towtank_model::views::{Job, JobSpec};

use super::policies;
use crate::kinds::check::Field;
use crate::kinds::pod;

pub(super) const MANY_INDEXES: i64 = 100_000;
/// The most that can run or fail of more than [`MANY_INDEXES`], so that their list fits in the status.
pub(super) const MOST_OF_MANY: i64 = 10_000;
const NEEDS_INDEXES: &str = "requires indexed completion mode";

/// All but the selector, which a CronJob's template lacks.
pub(crate) fn check_spec(spec: Field) {
    let counts = "parallelism completions activeDeadlineSeconds backoffLimit ttlSecondsAfterFinished backoffLimitPerIndex maxFailedIndexes";
    counts.split(' ').for_each(|name| _ = spec.at(name).not_negative());
    if !spec["maxFailedIndexes"].is_null() && spec["backoffLimitPerIndex"].is_null() {
        spec.at("backoffLimitPerIndex").required("when maxFailedIndexes is specified");
    }
    spec.with("managedBy", |manager| {
        manager.require().domain_prefixed_path();
        manager.at_most_bytes(63);
    });
    let is_indexed = JobSpec(&spec).is_indexed();
    match spec.at("completionMode").one_of(&["NonIndexed", "Indexed"]).as_str() {
        Some("Indexed") => check_indexed(spec),
        None | Some("NonIndexed") => {
            ["backoffLimitPerIndex", "maxFailedIndexes"]
                .iter()
                .for_each(|name| _ = spec.at(name).must(false, NEEDS_INDEXES));
        }
        Some(_) => {}
    }
    spec.with("podFailurePolicy", |policy| policies::check_failure_policy(policy, JobSpec(&spec)));
    spec.with("successPolicy", |policy| {
        policy.must(is_indexed, NEEDS_INDEXES);
        if is_indexed {
            policies::check_success_policy(policy, JobSpec(&spec).completions().unwrap_or(0));
        }
    });
    let has_failure_policy = !spec["podFailurePolicy"].is_null();
    spec.at("podReplacementPolicy").one_of(if has_failure_policy {
        &["Failed"]
    } else {
        &["Failed", "TerminatingOrFailed"]
    });
    pod::check_template(spec.at("template"));
    let restarts = spec.down("template.spec.restartPolicy");
    match restarts.text() {
        "" | "Always" => restarts.required(r#"valid values: "OnFailure", "Never""#),
        "OnFailure" => {
            _ = restarts.must(!has_failure_policy, r#"only "Never" is supported when podFailurePolicy is specified"#)
        }
        _ => _ = restarts.one_of(&["OnFailure", "Never"]),
    }
}

fn check_indexed(spec: Field) {
    const INDEXED: &str = "when completion mode is Indexed";
    let at_most = |field: Field, most: i64, when: &str| {
        field.must(field.number() <= most, format!("must be less than or equal to {most} {when}").trim_end());
    };
    let (completions, parallelism, failed) =
        (spec.at("completions"), spec.at("parallelism"), spec.at("maxFailedIndexes"));
    if completions.is_null() {
        completions.required(INDEXED);
    }
    at_most(parallelism, MANY_INDEXES, INDEXED);
    failed.must(
        completions.is_null() || failed.number() <= completions.number(),
        "must be less than or equal to completions",
    );
    at_most(failed, MANY_INDEXES, "");
    if completions.number() > MANY_INDEXES && !spec["backoffLimitPerIndex"].is_null() {
        if failed.is_null() {
            failed.required(format_args!("must be specified when completions is above {MANY_INDEXES}"));
        }
        let when = format!("when completions are above {MANY_INDEXES} and used with backoff limit per index");
        at_most(parallelism, MOST_OF_MANY, &when);
        at_most(failed, MOST_OF_MANY, &when);
    }
}

pub(super) fn check_update(spec: Field, old: Job) {
    let (completions, before) = (spec.at("completions"), old.spec().0);
    if JobSpec(&spec).is_indexed() {
        let is_in_tandem = *completions == spec["parallelism"];
        completions
            .if_changed(&before["completions"])
            .must(is_in_tandem, "can only be modified in tandem with spec.parallelism");
    } else {
        completions.immutable(&before["completions"]);
    }
    spec.at("selector").immutable(&before["selector"]);
    let can_move = old.spec().is_suspended() && old.started_at().is_none();
    if !can_move || without_placement(&spec["template"]) != without_placement(&before["template"]) {
        spec.at("template").immutable(&before["template"]);
    }
    for name in ["completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"] {
        spec.at(name).immutable(&before[name]);
    }
}

/// Without what may change until a suspended Job first starts.
fn without_placement(template: &Value) -> Value {
    let mut rest = template.clone();
    for name in ["labels", "annotations"] {
        rest["metadata"].entries_mut().remove(name);
    }
    for name in ["nodeSelector", "tolerations", "schedulingGates"] {
        rest["spec"].remove(name);
    }
    rest["spec"]["affinity"].entries_mut().remove("nodeAffinity");
    rest
}
