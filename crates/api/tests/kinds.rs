//! Plays the scripts in `kinds/`, whose indented lines are kube-apiserver's answers.
//!
//! | Step | What it does |
//! | --- | --- |
//! | `at PATH BASE` | chooses a collection, and the object that each `create` starts from |
//! | `create PATCH` | posts the base with a merge patch applied, under a fresh name unless it has one |
//! | `rehearse PATCH` | the same as a dry run |
//! | `ranges CIDRS PORTS` | starts again with these ranges for Services |
//! | `import OBJECT` | stores an object as it is; the answers that follow are towtank's own |
//! | `use NAME` | turns to another object than the one last created |
//! | `update PATCH`, `status PATCH`, `get`, `delete` | sends that request for the object |
//! | `patch SUBRESOURCE PATCH`, `post SUBRESOURCE BODY` | sends that request to one of its subresources |
//! | `show PATH` | prints a part of the last answer |
//! | `row` | prints the object's row in `kubectl get -o wide`, without its age |
//! | `select FIELDS` | says whether a field selector finds the object |

use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use towtank_api::admission::Admission;
use towtank_api::kinds::{NodePortRange, ServiceRanges};
use towtank_api::rest::{Body, Caller, User};
use towtank_api::{Api, Config, InMemory, Request, TokenKey};
use towtank_model::codec::{json, yaml};
use towtank_model::patch::merge_patch;
use towtank_model::{Seed, Timestamp, Value, value};
use towtank_store::{HistoryLimit, Store};

const ANSWER: &str = "  ";

fn finish<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("memory answers at once"),
    }
}

fn parse(text: &str) -> Value {
    yaml::decode_text(text).unwrap().value
}

struct Player {
    api: Api,
    script: String,
    collection: String,
    base: Value,
    created: u64,
    name: String,
    last: Value,
    warnings: Vec<String>,
}

impl Player {
    fn new(script: &str, config: Config) -> Player {
        let store = Arc::new(Store::new(HistoryLimit::default()));
        let effects = Arc::new(InMemory { store, clock: || Timestamp::constant(1_800_000_000, 0) });
        let key = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new()).unwrap();
        let token_key = Some(Arc::new(TokenKey::from_pkcs8(key.as_ref()).unwrap()));
        let api = finish(Api::start(effects, Config { token_key, ..config }, Seed(1))).unwrap();
        let (collection, base, name, last, warnings) = Default::default();
        Player { api, script: script.into(), collection, base, created: 0, name, last, warnings }
    }

    fn send(&mut self, method: &str, suffix: &str, body: &Value, accept: &str) {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(format!("{}{suffix}", self.collection));
        let (head, ()) =
            request.header("content-type", content_type).header("accept", accept).body(()).unwrap().into_parts();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let caller = Caller { user: User::Admin, address: None, seed: Seed(self.created), other_paths: &() };
        let (head, body) = finish(self.api.handle(&head, async { Ok(body.into()) }, &caller)).0.into_parts();
        let bytes = match body {
            Body::Whole(bytes) => bytes.to_vec(),
            Body::Chunks(chunks) => chunks.flatten().collect(),
            Body::Watch(_) => panic!("no step watches"),
        };
        self.last = json::decode(&bytes).unwrap().value;
        let quoted =
            head.headers.get_all("warning").into_iter().map(|header| &header.to_str().unwrap()["299 - ".len()..]);
        self.warnings = quoted.map(|text| parse(text).text().into()).collect();
    }

    fn import(&mut self, tree: Value) {
        let served = self.api.catalog().by_name(self.collection.rsplit('/').next().unwrap()).unwrap().clone();
        let target = self.api.target(served.resource.key_of(&tree)).unwrap();
        let object = finish(self.api.restore(&mut Request::by_component("import", Seed(0)), &target, tree)).unwrap();
        (self.name, self.last) = (object.name().to_string(), object.to_value());
    }

    fn play(&mut self, step: &str) -> Vec<String> {
        const JSON: &str = "application/json";
        let (verb, argument) = step.split_once(' ').unwrap_or((step, ""));
        let own = format!("/{}", self.name);
        match verb {
            "at" => {
                let (collection, base) = argument.split_once(' ').unwrap();
                (self.collection, self.base) = (collection.into(), parse(base));
                return Vec::new();
            }
            "ranges" => {
                let (networks, ports) = argument.split_once(' ').unwrap();
                let service_ranges = networks.parse::<ServiceRanges>().unwrap().with_node_ports(ports.parse().unwrap());
                *self = Player::new(&self.script, Config { service_ranges, ..Config::default() });
                return Vec::new();
            }
            "use" => {
                self.name = argument.into();
                return Vec::new();
            }
            "import" => {
                self.import(parse(argument));
                return Vec::new();
            }
            "show" => {
                let descend =
                    |value: Value, key: &str| key.parse().map_or(&value[key], |index: usize| &value[index]).clone();
                return vec![argument.split('.').fold(self.last.clone(), descend).to_string()];
            }
            "create" | "rehearse" => {
                self.created += 1;
                let named = value!({"metadata": {"name": format!("{}-{}", self.script, self.created)}});
                let object = merge_patch(&merge_patch(&named, &self.base), &parse(argument));
                self.name = object["metadata"]["name"].text().into();
                self.send("POST", if verb == "create" { "" } else { "?dryRun=All" }, &object, JSON);
            }
            "update" => self.send("PATCH", &own, &parse(argument), JSON),
            "status" => self.send("PATCH", &format!("{own}/status"), &parse(argument), JSON),
            "patch" | "post" => {
                let (subresource, body) = argument.split_once(' ').unwrap();
                self.send(&verb.to_uppercase(), &format!("{own}/{subresource}"), &parse(body), JSON);
            }
            "get" | "delete" => self.send(&verb.to_uppercase(), &own, &Value::Null, JSON),
            "row" => self.send("GET", &own, &Value::Null, "application/json;as=Table;v=v1;g=meta.k8s.io"),
            "select" => {
                self.send("GET", &format!("?fieldSelector=metadata.name={},{argument}", self.name), &Value::Null, JSON)
            }
            _ => panic!("unknown step: {step}"),
        }
        let real_warnings = self.warnings.iter().filter(|warning| !warning.starts_with("towtank "));
        describe(verb, &self.last)
            .into_iter()
            .chain(real_warnings.map(|warning| format!("warning: {warning}")))
            .collect()
    }
}

fn describe(verb: &str, answer: &Value) -> Vec<String> {
    let describe_cause = |cause: &Value| {
        let reason = cause["reason"].text().trim_start_matches("FieldValue");
        format!("{reason} {}: {}", cause["field"].text(), cause["message"].text().lines().next().unwrap())
    };
    match verb {
        _ if answer["reason"] == "Invalid" => answer["details"]["causes"].items().iter().map(describe_cause).collect(),
        _ if answer["status"] == "Failure" => vec![format!("{} {}", answer["code"], answer["message"].text())],
        "delete" => vec![format!("answered with {}", answer["kind"].text())],
        "select" => vec![format!("{} found", answer["items"].items().len())],
        "row" => {
            let cells = answer["columnDefinitions"].items().iter().zip(answer["rows"][0]["cells"].items());
            let timeless = cells.filter(|(column, _)| column["name"] != "Age");
            vec![
                timeless
                    .map(|(column, cell)| format!("{}={cell}", column["name"].text()))
                    .collect::<Vec<_>>()
                    .join(", "),
            ]
        }
        _ => Vec::new(),
    }
}

/// `{…}` stands for an internal Go struct, which towtank prints with the API's field names.
fn fits(line: &str, wanted: &str) -> bool {
    wanted.split_once('…').map_or(line == wanted, |(start, end)| line.starts_with(start) && line.ends_with(end))
}

fn differences(path: &Path) -> Vec<String> {
    let script = std::fs::read_to_string(path).unwrap();
    let mut player = Player::new(path.file_stem().unwrap().to_str().unwrap(), Config::default());
    let mut lines = (1..).zip(script.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).peekable();
    let mut differences = Vec::new();
    while let Some((number, step)) = lines.next() {
        let answers = std::iter::from_fn(|| lines.next_if(|(_, line)| line.starts_with(ANSWER)));
        let expected: Vec<&str> = answers.map(|(_, line)| &line[ANSWER.len()..]).collect();
        let actual = player.play(step);
        if actual.len() != expected.len() || !actual.iter().zip(&expected).all(|(line, wanted)| fits(line, wanted)) {
            differences.push(format!(
                "{}:{number}\n- {}\n+ {}",
                path.display(),
                expected.join("\n- "),
                actual.join("\n+ ")
            ));
        }
    }
    differences
}

#[test]
fn each_kind_answers_as_the_real_server_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kinds");
    let scripts: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let differences: Vec<String> = scripts.iter().flat_map(|path| differences(path)).collect();
    assert!(!scripts.is_empty() && differences.is_empty(), "\n{}", differences.join("\n\n"));
}

#[test]
fn admission_plugins_go_by_their_real_names() {
    let without = |name: &str| Admission::without(&[name.into()]).map(drop);
    assert_eq!((without("NodeRestriction"), without("LimitRanger")), (Ok(()), Ok(())));
    assert!(without("serviceaccounts").unwrap_err().ends_with(r#"did you mean "ServiceAccount"?"#));
}

#[test]
fn service_ranges_are_one_network_or_one_of_each_family() {
    let first = |text: &str| text.parse::<ServiceRanges>().map(|ranges| ranges.first_address().to_string());
    assert_eq!(first("172.20.9.9/20").unwrap(), "172.20.0.1");
    assert_eq!(first("fd00::/64,10.96.0.0/16").unwrap(), "fd00::1");
    for (text, cause) in [
        ("10.96.0.0/16,10.97.0.0/16", "one IPv4 and one IPv6"),
        ("10.96.0.0/16,fd00::/108,fd01::/108", "one IPv4 and one IPv6"),
        ("fd00::/48", "too large"),
        ("10.96.0.0/30", "too small"),
        ("10.96.0.0/33", "not a range"),
        ("10.96.0.0", "not a range"),
    ] {
        assert!(first(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn a_node_port_range_has_three_spellings() {
    let read = |text: &str| text.parse::<NodePortRange>().ok().map(|range| range.to_string());
    assert_eq!(["80-90", "80+10", "80"].map(|text| read(text).unwrap()), ["80-90", "80-90", "80-80"]);
    assert_eq!(["", "90-80", "0-10", "65535+1", "1-65536", "1-2+3x"].map(read), [const { None }; 6]);
}
