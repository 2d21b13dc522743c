//! Tries each parser's property on examples that a seed has cut, spliced and garbled.

mod properties;

use towtank_model::Seed;
use towtank_model::codec::yaml;
use towtank_model::schema::facts;

const TRIES: u64 = 10_000;

fn garbled(examples: &[impl AsRef<[u8]>], seed: Seed) -> Vec<u8> {
    let below = |seed: Seed, purpose: &str, bound: usize| seed.with(purpose).below(bound as u64) as usize;
    let example = |seed: Seed| examples[below(seed, "example", examples.len())].as_ref();
    let mut input = example(seed).to_vec();
    for edit in (0..seed.with("edits").below(4)).map(|edit| seed.with_number(edit)) {
        let start = below(edit, "start", input.len() + 1);
        let end = input.len().min(start + below(edit, "cut", 3));
        let piece = example(edit).iter().copied().skip(below(edit, "from", example(edit).len()));
        let piece: Vec<u8> = match below(edit, "way", 4) {
            0 => vec![below(edit, "byte", 256) as u8],
            1 => piece.take(1).cycle().take(below(edit, "run", 50)).collect(),
            _ => piece.take(below(edit, "length", 6)).collect(),
        };
        input.splice(start..end, piece);
    }
    input
}

fn check(property: fn(&[u8]) -> bool, examples: &[impl AsRef<[u8]>]) {
    let is_accepted = |input: &[u8]| {
        std::panic::catch_unwind(|| property(input)).unwrap_or_else(|_| panic!("failed on {}", input.escape_ascii()))
    };
    for example in examples.iter().map(AsRef::as_ref) {
        assert!(is_accepted(example), "refused {}", example.escape_ascii());
    }
    let accepted = (0..TRIES).filter(|number| is_accepted(&garbled(examples, Seed(*number)))).count() as u64;
    assert!((TRIES / 4..TRIES).contains(&accepted), "{accepted} were accepted, so one side is hardly tried");
}

#[test]
fn protobuf() {
    let objects = [
        "{metadata: {name: a, labels: {k: v}, creationTimestamp: '2024-01-02T03:04:05Z', managedFields: [{fieldsV1: {'f:a': {}}}]},
          spec: {hostPID: true, priority: -1, securityContext: {supplementalGroups: [1, 2]},
                 containers: [{resources: {limits: {cpu: 5m}}, livenessProbe: {tcpSocket: {port: web}}}]}}",
        "{data: {k: dg==}, immutable: false}",
        "{eventTime: '2024-01-02T03:04:05.000006Z', series: {count: 2}}",
        "{data: {a: [1.5, null]}, revision: 3}",
        "{spec: {versions: [{schema: {openAPIV3Schema: {maximum: 1.5, default: {a: 1}, items: [{}], additionalProperties: true,
          dependencies: {a: [b]}, not: {items: {enum: [1]}}}}}]}}",
    ];
    let examples = (0_u8..).zip(properties::PROTOBUF_KINDS).zip(objects).map(|((choice, kind), object)| {
        [vec![choice], properties::encoded(&yaml::decode_text(object).unwrap().value, &facts().named(kind))].concat()
    });
    check(properties::protobuf, &examples.collect::<Vec<_>>());
}

#[test]
fn quantity() {
    check(
        properties::quantity,
        &["100m", "-1.5Gi", "+12e-3", "9223372036854775807", ".5E", "0.0000000001Ki", "7Ei", "1E9"],
    );
}

#[test]
fn selectors() {
    check(
        properties::selectors,
        &["a=b,c!=d", "x.io/a in (b, c,),!d", "a notin (),b>1,c<2", r"a.b==x\,y\=\\,c!=", "in"],
    );
}

#[test]
fn json_path() {
    let examples = [".a[0].b", "$..a..b", ".a[?(@.b>=2)].a[-1:]", r".b['a\.b'].*", ".a[0,1:3:2]", r#".a[?(@.a=="x")]"#];
    check(properties::json_path, &examples);
}

#[test]
fn cron() {
    let examples =
        ["*/5 1-3,7 ? JAN-mar sun", "TZ=America/New_York 30 2 * * *", "@every 1h30m", "0 0 30 2 *", "@daily"];
    check(properties::cron, &examples);
}

#[test]
fn field_set() {
    let examples = [
        r#"{"f:spec":{"f:containers":{"k:{\"name\":\"a\"}":{".":{},"f:image":{}}}}}"#,
        r#"{"f:metadata":{"f:finalizers":{"v:\"old\"":{},"v:1.0":{},"i:0":{},"x:y":{}}}}"#,
        r#"{"f:spec":{"f:nodeSelector":{"f:a":{}},"k:{ \"b\":1,\"a\":[null]}":null}}"#,
    ];
    check(properties::field_set, &examples);
}
