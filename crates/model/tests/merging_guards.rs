//! What patches and field ownership promise beyond the recorded answers: limits, and leaving shared subtrees alone.

use towtank_model::ownership::{
    Owns, Writer, apply, project_from_scale, project_onto_scale, record_update, same_but_for_times,
};
use towtank_model::patch::{json_patch, merge_patch};
use towtank_model::schema::Type;
use towtank_model::{MAX_DEPTH, Map, Reason, STACK_BYTES, Str, Timestamp, Value, value};

fn writer<'a>(manager: &'a str, second: i64, ty: &'a Type) -> Writer<'a> {
    let now = Timestamp::from_second(second).unwrap();
    Writer { manager, api_version: "example.com/v1", subresource: "", now, ty, owns: Owns::Everything }
}

fn widget(spec: Value) -> Value {
    value!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "x"}, "spec": spec})
}

fn nested(levels: usize, innermost: Value) -> Value {
    (0..levels).fold(innermost, |inner, _| value!({"a": inner}))
}

fn with_full_stack(test: fn()) {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

fn refusal(target: &Value, operations: Vec<Value>) -> Option<Reason> {
    json_patch(target, &operations.into()).err().map(|error| error.reason)
}

#[test]
fn a_json_patch_has_at_most_ten_thousand_operations() {
    let operations = |count| vec![value!({"op": "add", "path": "/a", "value": 1}); count];
    assert_eq!(refusal(&value!({}), operations(10_000)), None);
    assert_eq!(refusal(&value!({}), operations(10_001)), Some(Reason::RequestEntityTooLarge));
}

#[test]
fn copies_count_against_the_limit_even_if_undone() {
    let target = value!({"a": "x".repeat(1_000_000)});
    let round = [value!({"op": "copy", "from": "/a", "path": "/b"}), value!({"op": "remove", "path": "/b"})];
    let operations = |rounds: usize| round.iter().cycle().take(2 * rounds).cloned().collect();
    assert_eq!(refusal(&target, operations(3)), None);
    assert_eq!(refusal(&target, operations(4)), Some(Reason::Invalid));
}

#[test]
fn a_json_patch_cannot_nest_beyond_the_limit() {
    with_full_stack(|| {
        let half = MAX_DEPTH / 2;
        let target =
            value!({"a": nested(half - 1, 1.into()), "b": nested(half, 1.into()), "c": nested(half + 1, 1.into())});
        let bury = |from: &str| vec![value!({"op": "move", "from": from, "path": "/a".repeat(half)})];
        assert_eq!(refusal(&target, bury("/b")), None);
        assert_eq!(refusal(&target, bury("/c")), Some(Reason::Invalid));
    });
}

#[test]
fn the_deepest_object_can_be_applied_contested_and_pruned() {
    with_full_stack(|| {
        let ty = Type::schemaless_object();
        let deep = |leaf: i32| widget(nested(MAX_DEPTH - 1, leaf.into()));
        let live = apply(None, &deep(1), &writer("alice", 1, &ty), false).unwrap();
        let conflict = apply(Some(&live), &deep(2), &writer("bob", 2, &ty), false).unwrap_err();
        assert_eq!(conflict.details["causes"][0]["field"].text(), format!(".spec{}", ".a".repeat(MAX_DEPTH - 1)));
        let pruned = apply(Some(&live), &widget(value!({"b": 1})), &writer("alice", 3, &ty), false).unwrap();
        assert_eq!(pruned["spec"], value!({"b": 1}));
    });
}

#[test]
fn conflicts_under_a_huge_key_make_a_reply_of_bounded_size() {
    let ty = Type::schemaless_object();
    let config = |leaf: i32| {
        let fields: Map = (0..1_000).map(|index| (Str::from(index.to_string()), leaf.into())).collect();
        widget(value!({(&"k".repeat(100_000)): fields}))
    };
    let live = apply(None, &config(1), &writer("alice", 1, &ty), false).unwrap();
    let conflict = apply(Some(&live), &config(2), &writer("bob", 2, &ty), false).unwrap_err();
    assert_eq!(conflict.reason, Reason::Conflict);
    assert!(conflict.message.len() < 4 << 20);
}

#[test]
fn a_write_copies_only_the_entries_that_it_changes() {
    let ty = Type::schemaless_object();
    let mut old = widget(value!({"size": 1}));
    record_update(None, &mut old, &writer("alice", 1, &ty));

    let mut unchanged = old.clone();
    record_update(Some(&old), &mut unchanged, &writer("bob", 2, &ty));
    assert!(unchanged.is_same(&old));

    let mut new = merge_patch(&old, &value!({"status": {"ready": true}}));
    record_update(Some(&old), &mut new, &writer("bob", 2, &ty));
    assert!(new["spec"].is_same(&old["spec"]));
    assert!(new["metadata"]["managedFields"][0].is_same(&old["metadata"]["managedFields"][0]));
    assert_eq!(new["metadata"]["managedFields"][1]["manager"], "bob");
}

#[test]
fn a_precondition_in_a_configuration_is_no_change() {
    let ty = Type::schemaless_object();
    let mut config = widget(value!({"size": 1}));
    let live = apply(None, &config, &writer("alice", 1, &ty), false).unwrap();
    config["metadata"].set("resourceVersion", "7");
    assert_eq!(apply(Some(&live), &config, &writer("alice", 2, &ty), false).unwrap(), live);
}

#[test]
fn only_the_times_of_entries_are_overlooked() {
    let ty = Type::schemaless_object();
    let applied = |manager, second, size: i32| {
        apply(None, &widget(value!({"size": size})), &writer(manager, second, &ty), false).unwrap()
    };
    let old = applied("alice", 1, 1);
    assert_ne!(old, applied("alice", 2, 1));
    assert!(same_but_for_times(&old, &applied("alice", 2, 1)));
    assert!(!same_but_for_times(&old, &applied("alice", 1, 2)));
    assert!(!same_but_for_times(&old, &applied("bob", 1, 1)));
    assert!(!same_but_for_times(&old, &widget(value!({"size": 1}))));
    assert!(!same_but_for_times(&old, &merge_patch(&old, &value!({"metadata": {"labels": {"a": "b"}}}))));
}

/// The real server splits the updater's entry in two, and loses one half at the next write.
#[test]
fn scaling_to_the_present_size_leaves_the_owners_alone() {
    let ty = Type::schemaless_object();
    let mut old = widget(value!({"size": 1, "color": "red"}));
    record_update(None, &mut old, &writer("alice", 1, &ty));
    let (mut scale, mut new) = (value!({"spec": {"replicas": 1}}), old.clone());
    project_onto_scale(&old, &["spec", "size"], &mut scale);
    assert_eq!(scale["metadata"]["managedFields"][0]["fieldsV1"], value!({"f:spec": {"f:replicas": {}}}));
    project_from_scale(&scale, &["spec", "size"], &mut new);
    assert_eq!(new, old);
}
