use super::*;
use crate::{MAX_DEPTH, STACK_BYTES, Value, value};

fn read(text: &str) -> String {
    decode(text.as_bytes()).map_or_else(|error| error.to_string(), |decoded| decoded.value.to_string())
}

fn written(value: &Value) -> String {
    let mut bytes = Vec::new();
    encode(value, &mut bytes);
    String::from_utf8(bytes).unwrap()
}

#[test]
fn text_means_what_it_does_to_kubectl() {
    let cases = [
        ("[yes, No, on, OFF, y, n, 'yes', yEs]", r#"[true,false,true,false,true,false,"yes","yEs"]"#),
        ("[~, null, '', Null]", r#"[null,null,"",null]"#),
        ("[0644, 0o17, 0x1F, -0b11, 1_000, +5, 089, 0, 0x, 1-2]", r#"[420,15,31,-3,1000,5,89,0,"0x","1-2"]"#),
        (
            "[2.0, 1e3, .5, 1., 1.2.3, 1e999, +inf, 500m, 1:30]",
            r#"[2,1000,0.5,1,"1.2.3","1e999","+inf","500m","1:30"]"#,
        ),
        ("[2026-01-05, 2026-01-05T00:00:00Z]", r#"["2026-01-05","2026-01-05T00:00:00Z"]"#),
        ("{on: 1, 80: 2, 1.5: 3, 0x10: 4}", r#"{"1.5":3,"16":4,"80":2,"true":1}"#),
        ("[!!str 1, !!int '2', !!float 3, !!binary aGk=, !own 4]", r#"["1",2,3,"hi","4"]"#),
        ("a: &a {x: 1, z: 1}\nb: {z: 0, <<: *a, x: 2}", r#"{"a":{"x":1,"z":1},"b":{"x":2,"z":1}}"#),
        ("<<: [{a: 1}, {a: 2, b: 2}]\n'<<': 3", r#"{"<<":3,"a":1,"b":2}"#),
        ("\u{feff}a: |\r\n  one\r\n  two\r\n", r#"{"a":"one\ntwo\n"}"#),
        ("{\"a\": \"\\ud83d\\ude00\"}", r#"{"a":"😀"}"#),
        ("a: 1\n---\nb: [", r#"{"a":1}"#),
        ("# nothing\n", "null"),
        ("a:\n  b: [\n  x,\n  {c: 1,\n'd': 2}\n]\n  e: 3", r#"{"a":{"b":["x",{"c":1,"d":2}],"e":3}}"#),
        ("a:\n  b: 'x''\ny\n\n'\n  c: \"\\\"\n  z\"", r#"{"a":{"b":"x' y\n","c":"\" z"}}"#),
        ("a: [cat, -]# é", r#"{"a":["cat","-"]}"#),
        ("a: [\nx, *z]", "while parsing node, found unknown anchor at line 2 column 4"),
        ("  a: 1\nb: 2", "did not find expected <document start> at line 2 column 1"),
        ("a: !!int x", "cannot decode `x` as a !!int at line 1 column 10"),
        ("a: .inf", "JSON has no number for .inf at line 1 column 4"),
        ("a: &a [*a]", "an anchor's value contains itself at line 1 column 8"),
        ("<<: 1", "map merge requires map or sequence of maps as the value at line 1 column 5"),
        ("~: 1", "unsupported map key of type null at line 1 column 1"),
    ];
    let misread = cases
        .map(|(text, expected)| (text, read(text), expected))
        .into_iter()
        .filter(|(_, found, expected)| found != expected);
    assert_eq!(misread.collect::<Vec<_>>(), []);
}

#[test]
fn whole_floats_are_integers_in_json_text_too() {
    assert_eq!(decode(br#"{"a": [2.0, 2.5]}"#).unwrap().value, value!({"a": [2, 2.5]}));
}

#[test]
fn repeated_keys_are_reported() {
    assert_eq!(decode(b"spec:\n- a: 1\n  a: 2\nover: {<<: {a: 1}, a: 2}").unwrap().duplicates, ["spec[0].a"]);
}

#[test]
fn invalid_utf8_has_a_place() {
    assert_eq!(decode(b"a: 1\nb: \xff").unwrap_err().to_string(), "invalid UTF-8 at line 2 column 4");
}

#[test]
fn aliases_are_bounded_in_nodes_and_in_bytes() {
    let ninefold = |seed: &str, levels: usize| {
        let level = |level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9));
        format!("l0: &l0 {seed}\n") + &(1..=levels).map(level).collect::<String>()
    };
    assert!(decode(ninefold("x", 2).as_bytes()).is_ok());
    for bomb in [ninefold("x", 8), ninefold(&"x".repeat(1 << 20), 2)] {
        assert_eq!(decode(bomb.as_bytes()).unwrap_err().cause, "document contains excessive aliasing");
    }
}

#[test]
fn nesting_is_bounded_through_aliases_too() {
    let check = || {
        let nested = |depth| "- ".repeat(depth);
        assert!(decode((nested(MAX_DEPTH) + "x").as_bytes()).is_ok());
        let bracketed = |depth| format!("a: {}{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(decode(bracketed(MAX_DEPTH).as_bytes()).is_ok());
        assert!(decode(bracketed(MAX_DEPTH + 1).as_bytes()).is_err());
        let through_alias = format!("- &a\n  {}x\n- {}*a", nested(MAX_DEPTH / 2), nested(MAX_DEPTH / 2));
        for text in [nested(MAX_DEPTH + 1) + "x", through_alias] {
            assert_eq!(decode(text.as_bytes()).unwrap_err().cause, "exceeded max depth of 10000");
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check).unwrap().join().unwrap();
}

#[test]
fn output_looks_like_kubectls() {
    let value =
        value!({"a": {"b": [{"c": 1, "d": [[true]]}, "x\ny\n"], "e": {}, "f": []}, "at": "2026-01-05T00:00:00Z"});
    let expected = "a:\n  b:\n  - c: 1\n    d:\n    - - true\n  - |\n    x\n    y\n  e: {}\n  f: []\nat: \"2026-01-05T00:00:00Z\"\n";
    assert_eq!(written(&value), expected);
}

#[test]
fn every_string_reads_back_as_key_and_as_value() {
    let pieces = ["", "a", " ", "\n", "\t", "\r", ":", "#", "-", "on", "1", "\"", "\\", "é", "\u{85}", "<<", "~", "{"];
    let mut texts = vec!["k".repeat(2000), "---".into(), "a\n---\nb".into()];
    for first in pieces {
        texts.extend(pieces.iter().flat_map(|second| pieces.map(|third| format!("{first}{second}{third}"))));
    }
    for text in texts {
        let mut value = value!({"list": [text.as_str()]});
        value.set(&text, &text);
        assert_eq!(decode(written(&value).as_bytes()).unwrap().value, value, "{text:?}");
    }
}

#[test]
fn fields_are_found_or_else_their_holder() {
    let text = "# note\nspec:\n  other: {name: x}\n  items:\n  - name: a\n  - name: b\n    labels:\n      a.b/c: d\n";
    let cases = [
        ("", (2, 1)),
        ("spec.items[1].name", (6, 5)),
        ("spec.items[1].labels[a.b/c]", (8, 7)),
        ("spec.items[1].labels.a.b/c", (8, 7)),
        ("spec.items[0].image", (5, 5)),
        ("spec.items[7].name", (4, 3)),
    ];
    for (path, (line, column)) in cases {
        assert_eq!(locate(text, path), Position { line, column }, "{path}");
    }
    assert_eq!(locate("{\n  \"a\": [1,\n 2]}", "a[1]"), Position { line: 3, column: 2 });
}
