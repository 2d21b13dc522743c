//! Webhooks and policies, against what kube-apiserver did with the same mock webhook.
//!
//! In `webhooks/*.txt`, a request is followed by its reply (`=`), warnings (`!`), the webhooks called (`>`, with the
//! review for those named `see…`) and audit annotations (`@`). `mutating`, `validating`, `policy` and `bindings` replace
//! the objects of that kind, `##` deletes them all, and `converter` says what the conversion webhook does wrong.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Poll, Waker};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use towtank_api::Config;
use towtank_api::admission::Admission;
use towtank_api::audit::Level;
use towtank_api::rest::Body;
use towtank_model::codec::json;
use towtank_model::outbound::Response;
use towtank_model::patch::merge_patch;
use towtank_model::{Value, value};
use towtank_store::HistoryLimit;

use crate::audit::Collector;
use crate::client::{Client, document, in_memory};
use crate::mock_webhook::{CONFIGURATIONS, WithWebhook, config_map_rules, respond, webhook};

const KINDS: [(&str, &str); 4] = [
    ("mutating", "mutatingwebhookconfigurations"),
    ("validating", "validatingwebhookconfigurations"),
    ("policy", "validatingadmissionpolicies"),
    ("bindings", "validatingadmissionpolicybindings"),
];
const CONVERSION: &str = include_str!("webhooks/conversion.txt");

#[derive(Default)]
struct Mock {
    answers: BTreeMap<String, Value>,
    calls: Vec<String>,
    /// How many objects each conversion review held.
    conversions: Vec<usize>,
    last_uid: String,
}

impl Mock {
    fn answer(&mut self, path: &str, review: &Value) -> Response {
        let (name, request) = (path[1..].split('?').next().unwrap(), &review["request"]);
        let mut answer = self.answers.get(name).cloned().unwrap_or(value!({}));
        self.last_uid = request["uid"].text().into();
        let mut usual = value!({"allowed": true});
        if name == "convert" {
            self.conversions.push(request["objects"].items().len());
            usual = value!({"result": {"status": "Success"}, "convertedObjects": convert(request, &answer["each"])});
        } else if name.starts_with("see") {
            self.calls.push(format!("> {path} {} {}", review["apiVersion"].text(), plain(request, false)));
        } else {
            self.calls.push(format!("> {path}"));
        }
        if let Some(operations) = answer.remove("patch") {
            usual.set("patchType", "JSONPatch");
            usual.set("patch", BASE64_STANDARD.encode(operations.to_string()));
        }
        match (answer["http"].as_int(), answer.remove("review")) {
            (Some(code), _) => Response { status: code as u16, body: answer["body"].text().into() },
            (_, changes) => {
                let mut response = merge_patch(&usual, &answer);
                response.set("review", changes);
                respond(review, response)
            }
        }
    }
}

fn convert(request: &Value, changes: &Value) -> Value {
    let version = &request["desiredAPIVersion"];
    let (from, to) = if *version == "example.com/v2" { ("size", "replicas") } else { ("replicas", "size") };
    let converted = |object: &Value| {
        let mut object = object.clone();
        object.set("apiVersion", version);
        let count = object["spec"].remove(from);
        object["spec"].set(to, count);
        if changes.is_null() { object } else { merge_patch(&object, changes) }
    };
    request["objects"].items().iter().map(converted).collect()
}

/// Without what differs between clusters.
fn plain(value: &Value, keeps_owners: bool) -> Value {
    let owner =
        |entry: &Value| format!("{} {} {}", entry["manager"].text(), entry["apiVersion"].text(), entry["fieldsV1"]);
    let field = |key: &str, inner: &Value| match key {
        "managedFields" => {
            let owners: std::collections::BTreeSet<String> = inner.items().iter().map(owner).collect();
            keeps_owners.then(|| owners.into_iter().collect())
        }
        "uid" | "resourceVersion" | "creationTimestamp" | "deletionTimestamp" => Some("*".into()),
        _ => Some(plain(inner, keeps_owners)),
    };
    match value {
        Value::List(items) => items.iter().map(|item| plain(item, keeps_owners)).collect(),
        Value::Map(entries) => {
            Value::Map(entries.iter().filter_map(|(key, inner)| Some((key.clone(), field(key, inner)?))).collect())
        }
        _ => value.clone(),
    }
}

struct Player {
    client: Client,
    mock: Arc<Mutex<Mock>>,
    log: Arc<Collector>,
}

impl Player {
    fn new() -> Player {
        let (mock, log) = (Arc::new(Mutex::new(Mock::default())), Arc::new(Collector::default()));
        let called = mock.clone();
        let answer = move |path: &str, review: &Value| called.lock().answer(path, review);
        let effects = Arc::new(WithWebhook { inner: Arc::new(in_memory(HistoryLimit::default())), answer });
        let admission = Admission::without(&["ServiceAccount".into()]).unwrap();
        let config = Config { admission, audit: Some(log.at_level(Level::Request)), ..Config::default() };
        Player { client: Client::configured(effects, config), mock, log }
    }

    /// Returns the lines that follow it.
    fn play(&self, line: &str) -> Vec<String> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let settings = || json::decode(rest.as_bytes()).unwrap().value;
        match (word, KINDS.iter().find(|(short, _)| *short == word)) {
            ("" | "#", _) => {}
            ("##", _) => KINDS.iter().for_each(|(_, resource)| self.replace(resource, [])),
            ("converter", _) => drop(self.mock.lock().answers.insert("convert".into(), settings())),
            (_, Some((_, resource))) => self.replace(resource, self.objects(word, &settings())),
            _ => return self.request(line),
        }
        Vec::new()
    }

    fn objects(&self, word: &str, settings: &Value) -> Vec<Value> {
        let with_spec =
            |name: &str, usual: Value, spec| value!({"metadata": {"name": name}, "spec": merge_patch(&usual, spec)});
        let binding = |(index, spec)| {
            with_spec(&format!("b{index}"), value!({"policyName": "p", "validationActions": ["Deny"]}), spec)
        };
        match word {
            "policy" => {
                vec![with_spec("p", value!({"matchConstraints": {"resourceRules": config_map_rules()}}), settings)]
            }
            "bindings" => settings.items().iter().enumerate().map(binding).collect(),
            _ => {
                for hook in settings.items() {
                    let answer = hook.get("answer").cloned().unwrap_or(value!({}));
                    self.mock.lock().answers.insert(hook["name"].text().into(), answer);
                }
                vec![
                    value!({"metadata": {"name": word}, "webhooks": settings.items().iter().map(webhook).collect::<Value>()}),
                ]
            }
        }
    }

    fn replace(&self, resource: &str, objects: impl IntoIterator<Item = Value>) {
        self.client.succeed(&format!("DELETE {CONFIGURATIONS}/{resource}"));
        objects
            .into_iter()
            .for_each(|object| drop(self.client.succeed(&format!("POST {CONFIGURATIONS}/{resource} {object}"))));
    }

    fn request(&self, line: &str) -> Vec<String> {
        let reply = self.client.send(line);
        let warnings =
            reply.headers().get_all("warning").into_iter().map(|text| format!("! {}", text.to_str().unwrap()));
        let (warnings, code): (Vec<String>, _) = (warnings.collect(), reply.status().as_u16());
        let body = if line.contains("customresourcedefinitions") { value!({}) } else { document(reply) };
        let mut mock = self.mock.lock();
        let mut answer = format!("= {code} {}", plain(&body, line.contains("/s?")));
        if !mock.last_uid.is_empty() {
            answer = answer.replace(&mock.last_uid, "UID");
        }
        let event = self.log.last();
        let annotations = (event["annotations"].entries().iter())
            .filter(|(key, _)| !key.starts_with("authorization.k8s") && !key.starts_with("pod-security"))
            .map(|(key, text)| format!("@ {key} {}", text.text()));
        mock.calls.sort();
        [answer].into_iter().chain(warnings).chain(mock.calls.drain(..)).chain(annotations).collect()
    }
}

fn is_answer(line: &str) -> bool {
    ["= ", "! ", "> ", "@ "].iter().any(|mark| line.starts_with(mark))
}

fn check(transcript: &str) {
    let (player, mut lines, mut differences) = (Player::new(), transcript.lines().zip(1..).peekable(), Vec::new());
    while let Some((line, number)) = lines.next() {
        let expected: Vec<&str> = std::iter::from_fn(|| Some(lines.next_if(|(line, _)| is_answer(line))?.0)).collect();
        let found = player.play(line);
        if found != expected {
            let missing = expected
                .iter()
                .filter(|line| !found.iter().any(|other| other == *line))
                .map(|line| format!("\n  real {line}"));
            let extra =
                found.iter().filter(|line| !expected.contains(&line.as_str())).map(|line| format!("\n  ours {line}"));
            differences.push(format!("line {number}:{}", missing.chain(extra).collect::<String>()));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn admission_webhooks_agree_with_kubernetes() {
    check(include_str!("webhooks/admission.txt"));
}

#[test]
fn policies_agree_with_kubernetes() {
    check(include_str!("webhooks/policies.txt"));
}

#[test]
fn conversion_agrees_with_kubernetes() {
    check(CONVERSION);
}

#[test]
fn a_page_takes_one_review_and_a_watch_converts_before_it_selects() {
    const BOATS: &str = "/apis/example.com/v1/namespaces/default/boats";
    let (player, in_v2) = (Player::new(), BOATS.replace("v1", "v2"));
    player.play(CONVERSION.lines().find(|line| line.starts_with("POST")).unwrap());
    for size in 1..=5 {
        let boat = value!({"apiVersion": "example.com/v1", "kind": "Boat", "metadata": {"name": format!("b{size}")}, "spec": {"size": size}});
        player.client.succeed(&format!("POST {BOATS} {boat}"));
    }
    player.client.succeed(&format!("GET {in_v2}?limit=3"));
    assert_eq!(player.mock.lock().conversions, [3]);

    let reply = player.client.send(&format!("GET {in_v2}?watch=1&fieldSelector=spec.replicas%3D2"));
    let Body::Watch(mut watch) = reply.into_body() else { panic!("not a watch") };
    let resize = |name| {
        player
            .client
            .succeed(&format!(r#"PATCH {BOATS}/{name} type:application/merge-patch+json {{"spec":{{"size":2}}}}"#))
    };
    let mut events = || {
        let Poll::Ready(Some(chunk)) = watch.poll_events(Waker::noop()) else { panic!("no events") };
        let events =
            std::str::from_utf8(&chunk).unwrap().lines().map(|line| json::decode(line.as_bytes()).unwrap().value);
        events.map(|event| format!("{} {}", event["type"].text(), event["object"]["spec"])).collect::<Vec<_>>()
    };
    resize("b4");
    player.client.succeed(&format!("DELETE {BOATS}/b2"));
    assert_eq!(events(), [r#"ADDED {"replicas":2}"#, r#"ADDED {"replicas":2}"#, r#"DELETED {"replicas":2}"#]);
    player.play(r#"converter {"http":500}"#);
    resize("b5");
    assert_eq!(events(), ["ERROR null"]);
}

#[test]
fn a_service_cannot_be_reached_and_an_inert_configuration_is_not_called() {
    let player = Player::new();
    let create =
        || player.play(r#"POST /api/v1/namespaces/default/configmaps?dryRun=All {"metadata":{"name":"a"}}"#).remove(0);
    player.play(
        r#"validating [{"name":"v","clientConfig":{"url":null,"service":{"namespace":"system","name":"hook"}}}]"#,
    );
    assert!(create().contains("the Service system/hook cannot be reached, as towtank runs no containers"));

    let inert = value!({"metadata": {"annotations": {"towtank/inert-webhooks": "true"}}});
    let path = format!("{CONFIGURATIONS}/validatingwebhookconfigurations/validating");
    let lines = player.play(&format!("PATCH {path} type:application/merge-patch+json {inert}"));
    assert!(lines[1].contains("its webhooks are not called"));
    assert!(create().starts_with("= 201"));
}
