//! What each parser must do with any bytes. `main.rs` tries these on seeded inputs, and `fuzz/` under libFuzzer.
//!
//! Each panics if its property fails, and returns whether the parser accepted the input.

use towtank_model::codec::{json, protobuf as wire};
use towtank_model::cron::{Schedule, Zone};
use towtank_model::json_path::JsonPath;
use towtank_model::ownership::{Owns, Writer, apply, record_update};
use towtank_model::schema::{Type, conform, facts};
use towtank_model::selector::{FieldSelector, LabelSelector};
use towtank_model::{Duration, Quantity, Timestamp, Value, value};

/// Between them they have every type of field, and a definition contains itself.
pub const PROTOBUF_KINDS: [&str; 5] = [
    "api.core.v1.Pod",
    "api.core.v1.Secret",
    "api.events.v1.Event",
    "api.apps.v1.ControllerRevision",
    "apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinition",
];

pub fn encoded(object: &Value, ty: &Type) -> Vec<u8> {
    let mut message = Vec::new();
    wire::encode_message(object, 0, ty, &mut message);
    message
}

/// The first byte picks the kind. What the server could store of the message, it writes and reads again unchanged.
pub fn protobuf(input: &[u8]) -> bool {
    let Some((choice, body)) = input.split_first() else { return false };
    let ty = facts().named(PROTOBUF_KINDS[usize::from(*choice) % PROTOBUF_KINDS.len()]);
    let read = |message: &[u8]| {
        let mut object = wire::decode(message, &ty).ok()?;
        conform(&mut object, &ty, &Value::Null).ok().map(|_| object)
    };
    let Some(object) = read(wire::open(body).map_or(body, |envelope| envelope.message)) else { return false };
    let again = read(&encoded(&object, &ty)).expect("what was written can be read");
    assert_eq!(read(&encoded(&again, &ty)), Some(again));
    true
}

/// Printing keeps the amount, and the stored spelling is stored as it is.
pub fn quantity(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Ok(quantity) = text.parse::<Quantity>() else { return false };
    assert_eq!(quantity.to_string().parse(), Ok(quantity), "{text} was printed as {quantity}");
    if let Some(stored) = Quantity::canonical(&text).expect("it was read before") {
        assert_eq!(stored.parse(), Ok(quantity), "{text} was stored as {stored}");
    }
    assert_eq!(quantity.millis().signum(), quantity.units().signum());
    assert_eq!(quantity - Quantity::default(), quantity);
    true
}

/// The text is read as both kinds of selector, and each is the same when it has been printed and read again.
pub fn selectors(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let labels = text.parse::<LabelSelector>().map(|mut selector| {
        selector.0.iter_mut().for_each(|requirement| requirement.values.sort());
        assert_eq!(selector.to_string().parse(), Ok(selector));
    });
    let fields = text.parse::<FieldSelector>().map(|selector| {
        let terms = selector.0.iter().map(|term| {
            let value = term.value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
            format!("{}{}={value}", term.field, if term.wants_equal { '=' } else { '!' })
        });
        assert_eq!(terms.collect::<Vec<_>>().join(",").parse(), Ok(selector));
    });
    labels.is_ok() || fields.is_ok()
}

/// A search ends, and finds nothing but a part of the object.
pub fn json_path(input: &[u8]) -> bool {
    fn holds(whole: &Value, part: &Value) -> bool {
        std::ptr::eq(whole, part)
            || whole.items().iter().chain(whole.entries().values()).any(|child| holds(child, part))
    }
    let Some(path) = JsonPath::parse(&String::from_utf8_lossy(input)) else { return false };
    let object = value!({"a": [{"a": "x", "b": 1}, {"a": [[1.5, true], []], "b": 2}, null], "b": {"a.b": {"a": []}}});
    assert!(path.first(&object).is_none_or(|found| holds(&object, found)));
    true
}

/// A firing is later than the time asked about, and a search backwards from it finds it too.
pub fn cron(input: &[u8]) -> bool {
    let Ok(schedule) = Schedule::parse(&String::from_utf8_lossy(input), Zone::UTC) else { return false };
    // Within a day of it, the clocks of the United States go forward.
    let start: Timestamp = "2024-03-09T12:00:00Z".parse().expect("a time");
    if let Some(firing) = schedule.next(start) {
        assert!(firing > start);
        assert_eq!(schedule.last_between(start, firing), Some(firing));
        assert_eq!(schedule.last_between(start, firing - Duration::from_secs(1)), None);
    }
    true
}

/// A client's `fieldsV1` is respelled once and for all, and whatever it claims can be taken by force.
pub fn field_set(input: &[u8]) -> bool {
    let Ok(fields) = json::decode(input) else { return false };
    let ty = facts().named("api.core.v1.Pod");
    let (now, owns) = (Timestamp::UNIX_EPOCH, Owns::Everything);
    let writer = Writer { manager: "writer", api_version: "v1", subresource: "", now, ty: &ty, owns };
    let pod = |image: &str| {
        let spec = value!({"containers": [{"name": "a", "image": image, "ports": [{"containerPort": 80}]}]});
        value!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "finalizers": [image]}, "spec": spec})
    };
    let claiming = |fields: &Value| {
        let mut entry =
            value!({"manager": "other", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1"});
        entry.set("fieldsV1", fields.clone());
        let mut object = pod("old");
        object["metadata"].set("managedFields", value!([entry]));
        record_update(Some(&pod("old")), &mut object, &writer);
        object
    };
    let stored = claiming(&fields.value);
    let Some(entry) = stored["metadata"]["managedFields"].items().first() else { return false };
    assert_eq!(claiming(&entry["fieldsV1"]), stored);
    let forced = apply(Some(&stored), &pod("new"), &writer, true).expect("force meets no conflict");
    match apply(Some(&stored), &pod("new"), &writer, false) {
        Ok(applied) => assert_eq!(applied, forced),
        Err(conflict) => assert!(conflict.to_string().contains("\"other\""), "{conflict}"),
    }
    true
}
