//! Tries each rule in `rules.txt` on the schema and object in `rules.yaml`. The indented lines are what kube-apiserver
//! made of it: its refusal, or else its estimated cost and its outcome.

use towtank_cel::{COST_OF_A_RUN, Datum, Fault, Program, Shape, Type};
use towtank_model::codec::yaml;
use towtank_model::{Value, value};

/// Kubernetes refuses a rule from ten million on, and then does not say how costly it is.
const MOST_COST: u64 = 10_000_000;

fn outcome(program: &Program, object: &Value, shape: &Shape) -> Result<bool, Fault> {
    let outcome = program.run(&|_: &str| Datum::of(object, shape)).outcome?;
    Ok(matches!(outcome, Datum::Bool(true)))
}

fn answer(rule: &str, object: &Value, shape: &Shape) -> String {
    let program = match Program::compile(rule, &[("self", shape.ty())]) {
        Ok(program) if *program.result_type() == Type::Bool => program,
        Ok(_) => return "not a bool".into(),
        Err(faults) => return faults,
    };
    match (program.estimated_cost(shape), outcome(&program, object, shape)) {
        (MOST_COST.., _) => "too costly".into(),
        (cost, Ok(holds)) => format!("cost {cost}: {holds}"),
        (cost, Err(fault)) => format!("cost {cost}: {fault}"),
    }
}

#[test]
fn rules_are_judged_as_by_kube_apiserver() {
    let given = yaml::decode_text(include_str!("rules.yaml")).unwrap().value;
    let shape = Shape::of_schema(&given["schema"]).unwrap();
    let cases = include_str!("rules.txt").replace("\n  ", "\r");
    let differences = cases.lines().filter_map(|case| case.split_once('\r')).filter_map(|(rule, expected)| {
        let (expected, found) = (expected.replace('\r', "\n"), answer(rule, &given["object"], &shape));
        (expected != found).then(|| format!("{rule}\nexpected {expected}\n   found {found}\n"))
    });
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn on_any(rule: &str, object: &Value) -> Result<bool, Fault> {
    outcome(&Program::compile(rule, &[("self", Type::Dynamic)]).unwrap(), object, Shape::any())
}

#[test]
fn runaway_rules_are_stopped() {
    let object = value!({"items": vec![Value::Int(1); 2_000], "text": "a".repeat(100_000)});
    let doubling = format!("[self.text]{}.size() == 1", ".map(text, text + text)".repeat(40));
    let sharing = format!("'%s'.format([self.items]{}) != ''", ".map(list, [list, list])".repeat(40));
    let comparing = format!("[self.items]{}.all(list, list == list)", ".map(list, [list, list])".repeat(40));
    for rule in [
        "self.items.all(a, self.items.all(b, a == b)) || true",
        "self.text.replace('a', self.text) != ''",
        &doubling,
        &sharing,
        &comparing,
    ] {
        assert_eq!(on_any(rule, &object), Err(Fault::TooCostly), "{rule}");
    }
}

#[test]
fn a_long_list_is_mapped_within_the_limit() {
    let object = Value::from(vec![Value::Int(1); COST_OF_A_RUN as usize / 20]);
    assert_eq!(on_any("self.map(n, n + 1).size() == self.size()", &object), Ok(true));
}

#[test]
fn sources_past_the_limits_are_refused() {
    let refusal = |source: String| Program::compile(&source, &[]).err().unwrap();
    assert!(refusal(" ".repeat(100_001)).contains("size exceeds limit"));
    let deep = std::thread::Builder::new().stack_size(towtank_model::STACK_BYTES);
    assert!(deep.spawn(move || refusal("(".repeat(50_000))).unwrap().join().unwrap().starts_with("ERROR"));
}
