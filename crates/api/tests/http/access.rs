//! Credentials, RBAC and the reviews.
//!
//! In `access.txt` a line is `USER METHOD PATH [HEADER:VALUE...] [BODY]`, and what is indented below it is
//! kube-apiserver's answer, unless that was a plain success. `$TOKEN` is the last token issued.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use towtank_api::access::{Authentication, Mode, User, UserInfo};
use towtank_api::admission::Admission;
use towtank_api::audit::{Audit, Level, Policy, Rule};
use towtank_api::rest::Caller;
use towtank_api::{Api, Config, InMemory, TokenKey};
use towtank_model::codec::json;
use towtank_model::{Seed, Timestamp, Value, value};
use towtank_store::{HistoryLimit, Store};

use crate::audit::Collector;
use crate::client::{bytes, finish};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";

struct Cluster {
    api: Api,
    seconds: Arc<AtomicI64>,
    requests_sent: AtomicU64,
}

impl Cluster {
    fn new() -> Cluster {
        Cluster::configured(HistoryLimit::default(), Config::default())
    }

    fn configured(history: HistoryLimit, config: Config) -> Cluster {
        let key = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new()).unwrap();
        let key = TokenKey::from_pkcs8(key.as_ref()).unwrap();
        let mut authentication = Authentication { public_keys: vec![key.public()], ..Authentication::default() };
        let alice = UserInfo {
            name: "alice".into(),
            uid: "a-1".into(),
            groups: vec!["dev".into(), "ops".into()],
            ..UserInfo::default()
        };
        authentication.static_tokens.insert("admin-token", User::Admin);
        authentication.static_tokens.insert("alice-token", User::known(alice));
        authentication
            .static_tokens
            .insert("bob-token", User::known(UserInfo { name: "bob".into(), ..UserInfo::default() }));
        let admission =
            Admission::choose(&["OwnerReferencesPermissionEnforcement".into()], &["ServiceAccount".into()]).unwrap();
        let config = Config { authentication, admission, token_key: Some(Arc::new(key)), ..config };

        let seconds = Arc::new(AtomicI64::new(1_800_000_000));
        let read = seconds.clone();
        let clock = move || Timestamp::from_second(read.load(Ordering::Relaxed)).unwrap();
        let api =
            finish(Api::start(Arc::new(InMemory { store: Arc::new(Store::new(history)), clock }), config, Seed(1)))
                .unwrap();
        finish(api.create_default_roles()).unwrap();
        Cluster { api, seconds, requests_sent: AtomicU64::new(0) }
    }

    fn send(&self, line: &str) -> (u16, Value) {
        let (head, body) = line.split_at(line.find(" {").unwrap_or(line.len()));
        let [user, method, path, headers @ ..] = &head.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let mut request = http::Request::builder().method(*method).uri(*path);
        if *user != "nobody" {
            let suffix = if user.contains('.') { "" } else { "-token" };
            request = request.header("authorization", format!("Bearer {user}{suffix}"));
        }
        for (name, value) in headers.iter().filter_map(|header| header.split_once(':')) {
            request = request.header(name, value);
        }
        if *method != "PATCH" {
            request = request.header("content-type", "application/yaml");
        }
        let (head, ()) = request.body(()).unwrap().into_parts();
        let (user, seed) =
            (self.api.authenticate(User::Anonymous, &head.headers), self.requests_sent.fetch_add(1, Ordering::Relaxed));
        let caller = Caller { user, address: None, seed: Seed(seed), other_paths: &() };
        let (reply, _) = finish(self.api.handle(&head, async { Ok(body.trim().to_owned().into()) }, &caller));
        (reply.status().as_u16(), json::decode(&bytes(reply)).map(|read| read.value).unwrap_or_default())
    }

    fn succeed(&self, line: &str) -> Value {
        let (code, answer) = self.send(line);
        assert!(code < 300, "{line}: {answer}");
        answer
    }

    fn bind(&self, name: &str, subject: &str) {
        let role = "{kind: ClusterRole, name: cluster-admin}";
        self.succeed(&format!("admin PUT {RBAC}/clusterrolebindings/{name} {{metadata: {{name: {name}}}, roleRef: {role}, subjects: [{subject}]}}"));
    }
}

fn summary(mut answer: Value) -> String {
    if answer["status"] == "Failure" {
        return answer["message"].text().into();
    }
    if !answer["kind"].text().ends_with("Review") {
        return String::new();
    }
    // Kubernetes lists rules in no fixed order.
    for rules in ["resourceRules", "nonResourceRules"] {
        answer["status"].get_mut(rules).into_iter().for_each(|rules| rules.items_mut().sort_by_key(Value::to_string));
    }
    let is_part_of_uid = |character: char| character.is_ascii_hexdigit() || character == '-';
    let status = answer["status"].to_string();
    let uids = status.split(|character| !is_part_of_uid(character)).filter(|word| word.len() == 36);
    uids.fold(status.clone(), |status, uid| status.replace(uid, "UID"))
}

#[test]
fn answers_are_those_of_kubernetes() {
    let (cluster, mut token) = (Cluster::new(), String::new());
    let mut lines =
        include_str!("access.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    let mut differences = Vec::new();
    while let Some(line) = lines.next() {
        let expected: Vec<&str> =
            std::iter::from_fn(|| lines.next_if(|next| next.starts_with("  "))).map(str::trim).collect();
        let (code, answer) = cluster.send(&line.replace("$TOKEN", &token));
        token = answer["status"]["token"].as_str().map_or(token, String::from);
        let found = match summary(answer) {
            summary if summary.is_empty() && code < 300 => summary,
            summary => format!("{code} {summary}"),
        };
        if found != expected.join("\n") {
            differences.push(format!("{line}\n  expected {}\n  found    {found}", expected.join("\n")));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_token_ends_a_minute_after_its_expiry_or_its_accounts_deletion() {
    let cluster = Cluster::new();
    let token_of = |name: &str| {
        cluster.succeed(&format!("admin POST {ACCOUNTS} {{metadata: {{name: {name}, finalizers: [a/b]}}}}"));
        let issued =
            cluster.succeed(&format!("admin POST {ACCOUNTS}/{name}/token {{spec: {{expirationSeconds: 600}}}}"));
        issued["status"]["token"].to_str()
    };
    let tokens = [token_of("staying"), token_of("leaving")];
    cluster.succeed(&format!("admin DELETE {ACCOUNTS}/leaving"));
    let start = cluster.seconds.load(Ordering::Relaxed);
    for (later, codes) in [(-61, [401, 401]), (60, [200, 200]), (61, [200, 401]), (660, [200, 401]), (661, [401, 401])]
    {
        cluster.seconds.store(start + later, Ordering::Relaxed);
        assert_eq!(
            tokens.each_ref().map(|token| cluster.send(&format!("{token} GET /api")).0),
            codes,
            "after {later} s"
        );
    }
}

#[test]
fn another_clusters_token_is_refused() {
    let [own, other] = [(); 2].map(|()| Cluster::new());
    let [own_token, other_token] = [&own, &other].map(|cluster| {
        cluster.succeed(&format!("admin POST {ACCOUNTS} {{metadata: {{name: twin}}}}"));
        cluster.succeed(&format!("admin POST {ACCOUNTS}/twin/token {{}}"))["status"]["token"].to_str()
    });
    let unsigned = &own_token[..=own_token.rfind('.').unwrap()];
    assert_eq!(
        [&own_token, &other_token, unsigned].map(|token| own.send(&format!("{token} GET /api")).0),
        [200, 401, 401]
    );
}

#[test]
fn rights_follow_the_bindings_with_or_without_history() {
    for history in [HistoryLimit::default(), HistoryLimit::NONE] {
        let cluster = Cluster::configured(history, Config::default());
        let codes = || ["alice", "bob"].map(|user| cluster.send(&format!("{user} GET /api/v1/secrets")).0);
        assert_eq!(codes(), [403, 403]);
        cluster.bind("one", "{kind: Group, name: dev}, {kind: Group, name: bob}, {kind: User, name: ops}");
        assert_eq!(codes(), [200, 403]);
        cluster.bind("one", "{kind: User, name: bob}, {kind: User, name: bob}, {kind: User, name: ops}");
        cluster.bind("two", "{kind: User, name: bob}");
        assert_eq!(codes(), [403, 200]);
        cluster.succeed(&format!("admin DELETE {RBAC}/clusterrolebindings/one"));
        assert_eq!(codes(), [403, 200]);
        cluster.succeed(&format!("admin DELETE {RBAC}/clusterrolebindings/two"));
        assert_eq!(codes(), [403, 403]);
    }
}

#[test]
fn any_mode_can_allow_and_masters_need_none() {
    for (authorization, codes) in [
        (vec![Mode::AlwaysDeny], [403, 403, 200]),
        (vec![Mode::AlwaysDeny, Mode::Rbac], [200, 403, 200]),
        (vec![Mode::Rbac, Mode::AlwaysAllow], [200, 200, 200]),
    ] {
        let cluster = Cluster::configured(HistoryLimit::default(), Config { authorization, ..Config::default() });
        assert_eq!(
            ["bob GET /api", "bob GET /api/v1/pods", "admin GET /api/v1/pods"].map(|line| cluster.send(line).0),
            codes
        );
    }
}

#[test]
fn the_default_roles_are_what_the_pipeline_would_have_stored() {
    let cluster = Cluster::new();
    let mut count = 0;
    for resource in ["clusterroles", "clusterrolebindings", "roles", "rolebindings"] {
        for stored in cluster.succeed(&format!("admin GET {RBAC}/{resource}"))["items"].items() {
            let (metadata, mut fresh) = (&stored["metadata"], stored.clone());
            let scope = metadata["namespace"].as_str().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
            cluster.succeed(&format!("admin DELETE {RBAC}{scope}/{resource}/{}", metadata["name"].text()));
            fresh.set("metadata", value!({"name": &metadata["name"], "labels": &metadata["labels"], "annotations": &metadata["annotations"]}));
            let mut created =
                cluster.succeed(&format!("admin POST {RBAC}{scope}/{resource}?fieldManager=kube-apiserver {fresh}"));
            for field in ["uid", "resourceVersion"] {
                created["metadata"].set(field, &metadata[field]);
            }
            for field in ["apiVersion", "kind"] {
                created.set(field, &stored[field]);
            }
            assert_eq!(created, *stored);
            count += 1;
        }
    }
    assert_eq!(count, 131);
}

#[test]
fn a_role_of_too_many_rights_is_refused_unread() {
    let cluster = Cluster::new();
    let rule = "{verbs: [create], apiGroups: ['*'], resources: [roles]}";
    cluster.succeed(&format!("admin POST {RBAC}/clusterroles {{metadata: {{name: a}}, rules: [{rule}]}}"));
    let binding = "roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: User, name: bob}]";
    cluster.succeed(&format!("admin POST {RBAC}/clusterrolebindings {{metadata: {{name: a}}, {binding}}}"));
    let many: Value = (0..5000).map(|number| format!("n{number}")).collect();
    let role = value!({"metadata": {"name": "b"}, "rules": [{"verbs": &many, "apiGroups": &many, "resources": &many}]});
    let (code, refusal) = cluster.send(&format!("bob POST {RBAC}/namespaces/default/roles {role}"));
    assert!(code == 403 && refusal["message"].text().contains("at most 1000000 rights"), "{refusal}");
}

#[test]
fn the_audit_log_has_the_decision_and_both_users() {
    let sink = Arc::new(Collector::default());
    let policy = Arc::new(Policy { rules: vec![Rule { level: Level::Metadata, ..Rule::default() }] });
    let config = Config { audit: Some(Audit { policy, sink: sink.clone() }), ..Config::default() };
    let cluster = Cluster::configured(HistoryLimit::default(), config);
    let logged = |line: &str| {
        cluster.send(line);
        let event = sink.events.lock().pop().unwrap();
        let annotation = |key: &str| event["annotations"][format!("authorization.k8s.io/{key}").as_str()].clone();
        value!([&event["user"]["username"], &event["impersonatedUser"], annotation("decision"), annotation("reason")])
    };
    let carol = value!({"username": "carol", "groups": ["system:authenticated"]});
    let reason = r#"RBAC: allowed by ClusterRoleBinding "system:discovery" of ClusterRole "system:discovery" to Group "system:authenticated""#;
    assert_eq!(logged("admin GET /api impersonate-user:carol"), value!(["admin", &carol, "allow", reason]));
    assert_eq!(logged("admin GET /metrics impersonate-user:carol"), value!(["admin", &carol, "forbid", ""]));
    assert_eq!(logged("bob GET /api impersonate-user:carol"), value!(["bob", Value::Null, Value::Null, Value::Null]));
}
