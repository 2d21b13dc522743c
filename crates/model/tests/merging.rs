//! Plays recorded requests through patches and field ownership, and expects the answers of kube-apiserver 1.34.3.
//!
//! In a script, `= API_VERSION KIND` starts on a new object named `x`. A request is `VERB MANAGER[/SUBRESOURCE] BODY`,
//! and the indented line after it is the answer: the object less its identity, or a `Status`. The nth request of an
//! object is made at second n.

use towtank_model::codec::json;
use towtank_model::ownership::{
    Owns, Writer, apply, project_from_scale, project_onto_scale, record_update, spell_out_reset,
};
use towtank_model::patch::{json_patch, merge_patch, strategic_patch};
use towtank_model::schema::{Type, conform, facts};
use towtank_model::{ApiError, Duration, Map, Value, time, value};

/// Fields of the scripts' kinds that the server fills in, which is no job of this crate.
const DEFAULTED: &str = "dnsPolicy imagePullPolicy maxSurge maxUnavailable progressDeadlineSeconds protocol replicas \
    restartPolicy revisionHistoryLimit rollingUpdate schedulerName securityContext terminationGracePeriodSeconds \
    terminationMessagePath terminationMessagePolicy type";

const REPLICAS: &[&str] = &["spec", "replicas"];

/// Every patch is a dry run against the object as it was created, and answers leave out `managedFields`.
#[test]
fn patches() {
    play(include_str!("merging/patches.txt"), false);
}

#[test]
fn ownership() {
    play(include_str!("merging/ownership.txt"), true);
}

fn play(script: &str, tracks_owners: bool) {
    let mut lines = script.lines().zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let mut subject = None;
    let mut failures = Vec::new();
    while let Some((line, number)) = lines.next() {
        if let Some(heading) = line.strip_prefix("= ") {
            subject = Some(Subject::new(heading));
            continue;
        }
        let subject = subject.as_mut().expect("a heading comes first");
        let expected = parse(lines.next().expect("an answer follows each request").0);
        let mut actual = subject.answer(line, &expected).unwrap_or_else(|error| refusal(&error));
        if !tracks_owners {
            actual.edit("metadata", |metadata| drop(metadata.remove("managedFields")));
        }
        if actual != expected {
            failures.push(format!("line {number}: {line}\n  expected {expected}\n  actual   {actual}"));
        }
        if expected["code"].is_null() && (tracks_owners || subject.live.is_none()) {
            subject.live = Some(subject.identified(&expected));
        }
    }
    assert!(failures.is_empty(), "{} wrong answers\n{}", failures.len(), failures.join("\n"));
}

struct Subject<'a> {
    api_version: &'a str,
    kind: &'a str,
    ty: Type,
    live: Option<Value>,
    requests: i64,
}

impl<'a> Subject<'a> {
    fn new(heading: &'a str) -> Subject<'a> {
        let (api_version, kind) = heading.split_once(' ').expect("a version and a kind");
        let mut resources = facts().group_versions.iter().flat_map(|version| &version.resources);
        let known = resources.find(|resource| resource.api_version == api_version && resource.kind == kind);
        let ty = known.map_or_else(Type::schemaless_object, |resource| resource.ty.clone());
        Subject { api_version, kind, ty, live: None, requests: 0 }
    }

    fn identified(&self, object: &Value) -> Value {
        identified(object, self.api_version, self.kind)
    }

    fn answer(&mut self, request: &str, expected: &Value) -> Result<Value, ApiError> {
        self.requests += 1;
        let [verb, who, body] = request.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("bad request {request}") };
        let (manager, subresource) = who.split_once('/').unwrap_or((who, ""));
        let owns = match subresource {
            "status" => Owns::OnlyStatus,
            "" if self.kind == "Deployment" => Owns::AllButStatus,
            _ => Owns::Everything,
        };
        let now = time::parse("2026-01-01T00:00:00Z").unwrap() + Duration::from_secs(self.requests);
        let writer = Writer { manager, api_version: self.api_version, subresource, now, ty: &self.ty, owns };
        let mut object = if subresource == "scale" {
            self.scale(verb, &parse(body), &writer)?
        } else {
            write(self.live.as_ref(), verb, &parse(body), &writer, self.kind, expected)?
        };
        let unwritable = match owns {
            Owns::Everything => "",
            Owns::AllButStatus => "status",
            Owns::OnlyStatus => "spec",
        };
        object.set(unwritable, &self.live.as_ref().unwrap_or(expected)[unwritable]);
        object.entries_mut().retain(|key, _| key != "apiVersion" && key != "kind");
        object["metadata"].remove("name");
        Ok(object)
    }

    fn scale(&self, verb: &str, body: &Value, writer: &Writer) -> Result<Value, ApiError> {
        let mut parent = self.live.clone().expect("an object to scale");
        let ty = facts().named("api.autoscaling.v1.Scale");
        let writer = Writer { api_version: "autoscaling/v1", ty: &ty, ..*writer };
        let mut scale =
            identified(&value!({"spec": {"replicas": &parent["spec"]["replicas"]}}), "autoscaling/v1", "Scale");
        conform(&mut scale, &ty, &Value::Null).unwrap();
        project_onto_scale(&parent, REPLICAS, &mut scale);
        let scale = write(Some(&scale), verb, body, &writer, "Scale", &Value::Null)?;
        parent["spec"].set("replicas", scale["spec"]["replicas"].as_int().unwrap_or(0));
        project_from_scale(&scale, REPLICAS, &mut parent);
        Ok(parent)
    }
}

fn write(
    live: Option<&Value>,
    verb: &str,
    body: &Value,
    writer: &Writer,
    kind: &str,
    expected: &Value,
) -> Result<Value, ApiError> {
    let mut object = match verb {
        "create" => identified(body, writer.api_version, kind),
        "apply" | "force" => apply(live, &identified(body, writer.api_version, kind), writer, verb == "force")?,
        "json" => json_patch(live.unwrap(), body)?,
        "merge" => merge_patch(live.unwrap(), body),
        "strategic" => strategic_patch(live.unwrap(), body, writer.ty)?,
        _ => panic!("unknown verb {verb}"),
    };
    spell_out_reset(&mut object);
    conform(&mut object, writer.ty, &Value::Null).map_err(ApiError::internal)?;
    copy_defaults(&mut object, expected);
    if !matches!(verb, "apply" | "force") {
        record_update(live, &mut object, writer);
    }
    Ok(object)
}

fn identified(object: &Value, api_version: &str, kind: &str) -> Value {
    let mut object = object.clone();
    object.set("apiVersion", api_version);
    object.set("kind", kind);
    object["metadata"].set("name", "x");
    object
}

fn copy_defaults(object: &mut Value, expected: &Value) {
    for (key, value) in expected.entries() {
        match object.get_mut(key) {
            Some(present) => copy_defaults(present, value),
            None if DEFAULTED.split(' ').any(|name| name == key) => object.set(key, value),
            None => {}
        }
    }
    if let Value::List(items) = object {
        items.to_mut().iter_mut().zip(expected.items()).for_each(|(item, expected)| copy_defaults(item, expected));
    }
}

/// The real server gives the causes of several managers in no fixed order.
fn refusal(error: &ApiError) -> Value {
    let mut causes = error.details["causes"].items().to_vec();
    causes.sort_by_key(Value::to_string);
    let status = value!({"code": error.reason.code(), "message": &error.message, "causes": causes});
    Value::Map(status.entries().iter().filter(|(_, value)| !value.is_zero()).collect::<Map>())
}

fn parse(text: &str) -> Value {
    json::decode(text.as_bytes()).expect("JSON").value
}
