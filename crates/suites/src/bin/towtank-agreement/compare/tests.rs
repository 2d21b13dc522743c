use super::*;
use crate::case::parse_requests;
use crate::documents::from_yaml;

/// What the masks hide and what they must not: a verdict, the reference's body, and towtank's.
const PAIRS: &str = "
same | {uid: 0a1b2c3d-0000-4000-8000-000000000001} | {uid: 0a1b2c3d-0000-4000-8000-000000000002}
differs | {uid: 0a1b2c3d-0000-4000-8000-000000000001} | {}
same | {at: '2030-01-01T00:00:00Z'} | {at: '2031-01-01T00:00:00Z'}
differs | {at: '2020-01-02T03:04:05Z'} | {at: '2031-01-01T00:00:00Z'}
same | {name: made-bcdfg} | {name: made-xz245}
differs | {name: other-bcdfg} | {name: other-xz245}
same | {nodePort: 31000, ip: 10.96.3.4} | {nodePort: 32000, ip: 10.96.9.9}
differs | {nodePort: 30010} | {nodePort: 32000}
differs | {list: [1, 2]} | {list: [2, 1]}
differs | {a: null} | {}
same | {managedFields: [{manager: a}, {manager: b}]} | {managedFields: [{manager: b}, {manager: a}]}
differs | [{metadata: {uid: u, resourceVersion: '1'}}, {metadata: {uid: u, resourceVersion: '1'}}] \
  | [{metadata: {uid: u, resourceVersion: '5'}}, {metadata: {uid: u, resourceVersion: '6'}}]
wording | {kind: Status, message: a} | {kind: Status, message: b}
differs | {kind: Status, reason: Invalid} | {kind: Status, reason: Forbidden}
same | {kind: Status, details: {causes: [{field: a}, {field: b}]}} | {kind: Status, details: {causes: [{field: b}, {field: a}]}}
differs | {kind: Status, details: {causes: [{field: a}, {field: b}]}} | {kind: Status, details: {causes: [{field: a}]}}
wording | {kind: Status, details: {causes: [{field: a}, {field: a}]}} | {kind: Status, details: {causes: [{field: a}]}}
wording | {kind: Status, details: {causes: [{field: a, message: b}]}} | {kind: Status, details: {causes: [{field: a}]}}";

fn verdict(expected: Answer, ours: Answer) -> &'static str {
    let requests = parse_requests("POST /a {generateName: made-, at: 2020-01-02T03:04:05Z, nodePort: 30010}").unwrap();
    match compare(&Case { requests, ..Case::default() }, vec![expected], vec![ours]).as_slice() {
        [] => "same",
        found if found.iter().all(|difference| difference.is_wording) => "wording",
        _ => "differs",
    }
}

#[test]
fn bodies() {
    for line in PAIRS.lines().skip(1) {
        let parts: Vec<_> = line.split(" | ").collect();
        let answer = |body| Answer { body: from_yaml(body).unwrap(), ..Answer::default() };
        assert_eq!(verdict(answer(parts[1]), answer(parts[2])), parts[0], "{line}");
    }
}

#[test]
fn codes_and_warnings() {
    let answer = |code, warnings: &[&str]| Answer {
        code,
        warnings: warnings.iter().map(|text| text.to_string()).collect(),
        ..Answer::default()
    };
    assert_eq!(verdict(answer(200, &["a", "b"]), answer(200, &["b", "a"])), "same");
    assert_eq!(verdict(answer(200, &["a"]), answer(200, &["b"])), "differs");
    assert_eq!(verdict(answer(200, &[]), answer(200, &["towtank proxies no request"])), "wording");
    assert_eq!(verdict(answer(200, &[]), answer(200, &["towtank skips this"])), "differs");
    assert_eq!(verdict(answer(200, &[]), answer(201, &[])), "differs");
}
