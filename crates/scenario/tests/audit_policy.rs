//! A bad audit policy is refused with its line and its cause.

use towtank_scenario::read_audit_policy;

const HEAD: &str = "apiVersion: audit.k8s.io/v1\nkind: Policy\n";

#[test]
fn bad_policies_say_where() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("policy.yaml");
    let rule = |rest: &str| format!("{HEAD}rules:\n- level: Metadata\n  {rest}\n");
    for (text, line, cause) in [
        ("apiVersion: audit.k8s.io/v1beta1\nkind: Policy".into(), 1, "apiVersion must be audit.k8s.io/v1"),
        (format!("{HEAD}rules: []"), 3, "a policy needs at least one rule"),
        (format!("{HEAD}omitStages: [Panik]"), 3, "unknown stage \"Panik\"\n help: did you mean \"Panic\"?"),
        (format!("{HEAD}rules:\n- level: Everything"), 4, "unknown level \"Everything\""),
        (format!("{HEAD}rules:\n- users: [a]"), 4, "rules[0].level is missing"),
        (rule("user: [a]"), 5, "unknown field \"user\""),
        (rule("verbs: get"), 5, "rules[0].verbs must be a list"),
        (rule("omitManagedFields: maybe"), 5, "must be true or false"),
        (rule("nonResourceURLs: [healthz]"), 5, "must begin with a '/'"),
        (rule("nonResourceURLs: ['/a*/b']"), 5, "must be the final character"),
        (rule("namespaces: [a]\n  nonResourceURLs: [/a]"), 6, "both regular resources and non-resource URLs"),
        (rule("resources: [{group: apps/v1}]"), 5, "\"apps/v1\" is invalid"),
        (rule("resources: [{resourceNames: [a]}]"), 5, "requires at least one resource"),
    ] {
        std::fs::write(&path, &text).unwrap();
        let problem = read_audit_policy(&path).unwrap_err().to_string();
        assert!(problem.starts_with(&format!("{}:{line}:", path.display())) && problem.contains(cause), "{problem}");
    }
}
