use super::*;
use crate::schema::conform;
use crate::{MAX_DEPTH, STACK_BYTES, Seed, Value, value};

/// A value with every field set. Only a CRD's schema contains itself; `schemas` says how often it still may.
fn filled(ty: &Type, seed: Seed, schemas: u8) -> Value {
    let several = |ty: &Type| [1, 2].map(|place| filled(ty, seed.with_number(place), schemas));
    let is_first_choice = seed.below(2) == 0;
    match ty {
        Type::String => seed.suffix(1 + seed.below(200)).into(),
        Type::Bool => true.into(),
        Type::Int32 => (seed.0 as i32).into(),
        Type::Int64 => seed.0.cast_signed().into(),
        Type::Float => (seed.below(1000) as f64 - 500.25).into(),
        Type::Bytes => seed.suffix(8).into(),
        Type::Time => format!("{}-03-04T05:06:07Z", 1900 + seed.below(200)).into(),
        Type::MicroTime => format!("{}-03-04T05:06:07.000089Z", 1900 + seed.below(200)).into(),
        Type::Quantity => format!("{}Mi", 1 + seed.below(999)).into(),
        Type::IntOrString => filled(if is_first_choice { &Type::Int32 } else { &Type::String }, seed, schemas),
        Type::Raw | Type::Json | Type::Any => value!({"f:a": [1.5, null, (seed.suffix(3))]}),
        Type::SchemaOrBool if is_first_choice => false.into(),
        Type::SchemaOrArray if is_first_choice => value!([{"type": "string"}, {"minimum": 0}]),
        Type::SchemaOrStrings if is_first_choice => value!(["a", "b"]),
        Type::SchemaOrBool | Type::SchemaOrArray | Type::SchemaOrStrings => filled(&schema_type(), seed, schemas),
        Type::List(list) => several(&list.item).into_iter().collect(),
        Type::Map(map) => Value::Map(["a".into(), "b".into()].into_iter().zip(several(&map.value)).collect()),
        Type::Struct(definition) => {
            let Some(schemas) = schemas.checked_sub((definition.short_name() == "JSONSchemaProps").into()) else {
                return value!({});
            };
            let numbered = definition.fields.iter().filter(|field| !field.numbers.is_empty());
            let entry = |field: &crate::schema::Field| filled(&field.ty, seed.with(&field.name), schemas);
            Value::Map(numbered.map(|field| (field.name.clone(), entry(field))).collect())
        }
    }
}

fn encoded(value: &Value, revision: u64, ty: &Type) -> Vec<u8> {
    let mut message = Vec::new();
    encode_message(value, revision, ty, &mut message);
    message
}

/// A new thread remembers nothing.
#[test]
fn a_pod_is_written_and_read_alike_whatever_came_before() {
    let round_trip = |(image, field): (&str, &str)| {
        let ty = facts().named("api.core.v1.Pod");
        let metadata = value!({"managedFields": [{"fieldsV1": {field: {}}}]});
        let pod = value!({"metadata": metadata, "spec": {"containers": [{"image": image}]}});
        let mut message = Vec::new();
        encode_message(&pod, 0, &ty, &mut message);
        assert_eq!(decode(&message, &ty).unwrap(), pod);
        message
    };
    for case in [("a", "f:a"), ("a", "f:a"), ("b", "f:a"), ("a", "f:b"), ("b", "f:b")] {
        assert_eq!(round_trip(case), std::thread::spawn(move || round_trip(case)).join().unwrap());
    }
}

#[test]
fn a_filled_object_of_every_kind_comes_back_the_same() {
    let resources = facts().group_versions.iter().flat_map(|version| &version.resources);
    let served = resources.filter(|resource| !resource.name.ends_with("/status")).map(|resource| resource.ty.clone());
    let others = ["Status", "DeleteOptions", "PartialObjectMetadataList", "APIResourceList"];
    for ty in served.chain(others.map(|name| facts().named(&format!("apimachinery.pkg.apis.meta.v1.{name}")))) {
        let name = ty.as_struct().unwrap().name;
        let object = filled(&ty, Seed(1).with(name), 2);
        assert!(decode(&encoded(&object, 0, &ty), &ty).unwrap() == object, "{name}");
    }
}

#[test]
fn every_list_has_its_items_under_one_number() {
    let resources = facts().group_versions.iter().flat_map(|version| &version.resources);
    for list in resources.filter_map(|resource| resource.list_type.as_ref()?.as_struct()) {
        assert_eq!(list.field("items").unwrap().numbers, [ITEMS], "{}", list.name);
    }
}

#[test]
fn a_list_is_built_from_its_parts_with_revisions() {
    let (item_type, list_type) = (facts().named("api.core.v1.ConfigMap"), facts().named("api.core.v1.ConfigMapList"));
    let mut list = encoded(&value!({}), 9, &list_type);
    append_list_item(&encoded(&value!({"metadata": {"name": "a"}, "data": {"k": ""}}), 7, &item_type), &mut list);
    let item = value!({"metadata": {"name": "a", "resourceVersion": "7"}, "data": {"k": ""}});
    assert_eq!(decode(&list, &list_type).unwrap(), value!({"metadata": {"resourceVersion": "9"}, "items": [item]}));
}

#[test]
fn what_kubectl_sends_is_read() {
    let body = b"k8s\0\n\x0f\n\x02v1\x12\tNamespace\x12\x1c\n\x14\n\x04demo\x12\0\x1a\0\"\0*\x002\x008\0B\0\x12\0\x1a\x02\n\0\x1a\0\"\0";
    let envelope = open(body).unwrap();
    assert_eq!((envelope.api_version, envelope.kind), ("v1", "Namespace"));
    let ty = facts().named("api.core.v1.Namespace");
    let mut namespace = decode(envelope.message, &ty).unwrap();
    conform(&mut namespace, &ty, &Value::Null).unwrap();
    assert_eq!(namespace, value!({"metadata": {"name": "demo"}, "spec": {}, "status": {}}));
}

#[test]
fn a_watch_frame_is_a_length_and_an_event() {
    let (mut sealed, mut frame) = (Vec::new(), Vec::new());
    seal("v1", "Pod", b"xy", &mut sealed);
    frame_event("ADDED", &sealed, &mut frame);
    assert_eq!(frame, b"\0\0\0\x1e\n\x05ADDED\x12\x15\n\x13k8s\0\n\t\n\x02v1\x12\x03Pod\x12\x02xy");
}

#[test]
fn other_encoders_may_pack_split_and_add_fields() {
    let context = decode(b"\x22\x02\x01\x02\xf8\x7f\x01\x20\x03", &facts().named("api.core.v1.PodSecurityContext"));
    assert_eq!(context.unwrap(), value!({"supplementalGroups": [1, 2, 3]}));
    let split = decode(b"\n\x03\n\x01a\n\x03\x1a\x01b", &facts().named("api.core.v1.ConfigMap"));
    assert_eq!(split.unwrap(), value!({"metadata": {"name": "a", "namespace": "b"}}));
}

#[test]
fn a_broken_message_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 7] = [
        (b"\n\x05\n\x01a", "unexpected EOF"),
        (b"\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "unexpected EOF"),
        (b"\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "proto: integer overflow"),
        (b"\x08\x01", "proto: wrong wireType = 0 for field 1"),
        (b"\0\0", "proto: illegal tag 0"),
        (b"\n\x0cB\n\x08\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "proto: a time is out of range"),
        (b"\n\x08\x8a\x01\x05:\x03\n\x01{", "proto: embedded JSON: EOF while parsing an object at line 1 column 1"),
    ];
    for (message, cause) in cases {
        assert_eq!(decode(message, &facts().named("api.core.v1.Pod")).unwrap_err().to_string(), cause);
    }
    assert!(matches!((open(b"{}"), open(MAGIC)), (Err(ProtobufError::NoMagic), Err(ProtobufError::Empty))));
}

#[test]
fn a_message_cut_inside_its_only_field_is_always_refused() {
    let ty = facts().named("api.core.v1.Pod");
    let message = encoded(&value!({"metadata": (filled(&ty, Seed(2), 0).remove("metadata"))}), 0, &ty);
    assert!((1..message.len()).all(|length| decode(&message[..length], &ty).is_err()));
}

#[test]
fn nesting_passes_up_to_the_limit() {
    let check = || {
        let nested = |depth| (1..depth).fold(value!({}), |inner, _| value!({"not": inner}));
        let read = |depth| decode(&encoded(&nested(depth), 0, &schema_type()), &schema_type());
        assert!(read(MAX_DEPTH).unwrap() == nested(MAX_DEPTH));
        assert!(matches!(read(MAX_DEPTH + 1), Err(ProtobufError::TooDeep)));
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check).unwrap().join().unwrap();
}
