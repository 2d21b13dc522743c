//! A schema's bounds on a number. For an integer, Kubernetes first cuts each of them to an integer too.

use std::cmp::Ordering;

use towtank_model::Value;
use towtank_model::patch::go_text;

use super::Schema;

const BOUNDS: [(&str, &str, &str, Ordering); 2] = [
    ("minimum", "exclusiveMinimum", "greater", Ordering::Less),
    ("maximum", "exclusiveMaximum", "less", Ordering::Greater),
];

/// Beyond 2^53 a float no longer tells one integer from the next.
pub(super) fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < (1_u64 << 53) as f64
}

/// Such as `1` and `1.0`.
pub(super) fn are_equal(left: &Value, right: &Value) -> bool {
    matches!((left, right), (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)))
        && float(left) == float(right)
}

/// Each as what the number "should" do, with the value that the complaint shows.
pub(super) fn broken_rules(number: &Value, schema: &Schema) -> Vec<(Value, String)> {
    let keyword = |name: &str| match (number, &schema[name]) {
        (Value::Int(_), Value::Float(bound)) => Some(Value::Int(*bound as i64)),
        (_, bound @ (Value::Int(_) | Value::Float(_))) => Some(bound.clone()),
        _ => None,
    };
    let mut broken = Vec::new();
    match keyword("multipleOf") {
        Some(factor) if float(&factor) <= 0.0 => broken.push((factor, "have a positive multipleOf".into())),
        Some(factor) if !divides(&factor, number) => {
            broken.push((number.clone(), format!("be a multiple of {}", go_text::plain(&factor))));
        }
        _ => {}
    }
    for (name, exclusion, side, beyond) in BOUNDS {
        let Some(bound) = keyword(name) else { continue };
        let order = match (number, &bound) {
            (Value::Int(number), Value::Int(bound)) => Some(number.cmp(bound)),
            _ => float(number).partial_cmp(&float(&bound)),
        };
        let excludes = schema.is(exclusion);
        if order == Some(beyond) || excludes && order == Some(Ordering::Equal) {
            let equal = if excludes { "" } else { "or equal to " };
            broken.push((number.clone(), format!("be {side} than {equal}{}", go_text::plain(&bound))));
        }
    }
    broken
}

fn float(number: &Value) -> f64 {
    if let Value::Float(number) = number { *number } else { number.as_int().unwrap_or(0) as f64 }
}

fn divides(factor: &Value, number: &Value) -> bool {
    if let (Value::Int(factor), Value::Int(number)) = (factor, number) {
        return number % factor == 0;
    }
    let times = float(number) / float(factor);
    (times.round() - times).abs() < 1e-9
}
