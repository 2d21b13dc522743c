//! Security contexts, and the namespaces that a Pod shares with its Node.

use towtank_model::Value;

use super::{each_container, windows};
use crate::kinds::check::{Field, Seen, formats};

const PROFILE_TYPES: &[&str] = &["Localhost", "RuntimeDefault", "Unconfined"];

pub(super) fn check_id(id: Field) {
    id.between(0, i32::MAX.into());
}

pub(super) fn check_pod(spec: Field) {
    let context = spec.at("securityContext");
    for name in ["fsGroup", "runAsUser", "runAsGroup"] {
        check_id(context.at(name));
    }
    context.each("supplementalGroups", check_id);
    let sharing = context.at("shareProcessNamespace").holding(&spec["shareProcessNamespace"]);
    sharing.must(
        sharing.is_zero() || spec["hostPID"].is_zero(),
        "ShareProcessNamespace and HostPID cannot both be enabled",
    );
    let mut seen = Seen::default();
    context.each("sysctls", |sysctl| check_sysctl(sysctl.at("name").require(), &spec, &mut seen));
    context.at("fsGroupChangePolicy").one_of(&["Always", "OnRootMismatch"]);
    context.with("seccompProfile", check_seccomp);
    context.with("windowsOptions", windows::check_options);
    context.with("appArmorProfile", check_app_armor);
    context.at("supplementalGroupsPolicy").one_of(&["Merge", "Strict"]);
    context.at("seLinuxChangePolicy").one_of(&["Recursive"]);
}

pub(super) fn check_container(context: Field, spec: &Value) {
    check_id(context.at("runAsUser"));
    check_id(context.at("runAsGroup"));
    let mount = context.at("procMount").one_of(&["Default", "Unmasked"]);
    mount.must(*mount != "Unmasked" || has_own_users(spec), "`hostUsers` must be false to use `Unmasked`");
    context.with("seccompProfile", check_seccomp);
    if context["allowPrivilegeEscalation"] == Value::Bool(false) {
        let rule = "cannot set `allowPrivilegeEscalation` to false and";
        context.must(context["privileged"].is_zero(), format_args!("{rule} `privileged` to true"));
        let is_admin = context["capabilities"]["add"].items().iter().any(|added| *added == "CAP_SYS_ADMIN");
        context.must(!is_admin, format_args!("{rule} `capabilities.Add` CAP_SYS_ADMIN"));
    }
    context.with("windowsOptions", windows::check_options);
    context.with("appArmorProfile", check_app_armor);
}

fn has_own_users(spec: &Value) -> bool {
    spec["hostUsers"] == Value::Bool(false)
}

pub(super) fn check_user_namespace(spec: Field) {
    const RULE: &str = "when `hostUsers` is false";
    if has_own_users(&spec) {
        for (name, spelled) in [("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")] {
            spec.at(spelled).holding(&spec[name]).forbid(RULE);
        }
        each_container(spec, |container| container.at("volumeDevices").forbid(RULE));
    }
}

fn check_sysctl<'v>(name: Field<'v, '_>, spec: &Value, seen: &mut Seen<'v>) {
    const WORD: &str = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?";
    let is_well_formed = name.text().len() <= 253 && name.text().split(['.', '/']).all(formats::is_plain_word);
    name.must(is_well_formed, format_args!("must have at most 253 characters and match regex ^({WORD}[\\./])*{WORD}$"));
    name.only_if(is_well_formed).unique_in(seen);
    let shared_by = match name.text().split(['.', '/']).collect::<Vec<_>>()[..] {
        ["net", _, ..] => "hostNetwork",
        ["fs", "mqueue", _, ..]
        | ["kernel", "sem" | "shm" | "shmall" | "shmmax" | "shmmni" | "shm_rmid_forced"]
        | ["kernel", "msg" | "msgmax" | "msgmnb" | "msgmni"] => "hostIPC",
        _ => return,
    };
    name.must(spec[shared_by].is_zero(), format_args!("may not be specified when '{shared_by}' is true"));
}

fn check_seccomp(profile: Field) {
    let kind = profile.at("type").require_because("type is required when seccompProfile is set").one_of(PROFILE_TYPES);
    match profile.at("localhostProfile") {
        file if *kind != "Localhost" => {
            file.holding(&profile).must(file.is_null(), "can only be set when seccomp type is Localhost");
        }
        file if file.is_null() => file.required("must be set when seccomp type is Localhost"),
        file => _ = file.must_be(formats::descending_path),
    }
}

fn check_app_armor(profile: Field) {
    const LONGEST_NAME: usize = 4095;
    let kind = profile.at("type").require_because("type is required when appArmorProfile is set").one_of(PROFILE_TYPES);
    let name = profile.at("localhostProfile");
    if *kind == "Localhost" {
        name.require_because("must be set when AppArmor type is Localhost");
        name.must(name.text().trim() == name.text(), "must not be padded with whitespace");
        name.at_most_bytes(LONGEST_NAME);
    } else {
        name.must(!PROFILE_TYPES.contains(&kind.text()), "can only be set when AppArmor type is Localhost");
    }
}
