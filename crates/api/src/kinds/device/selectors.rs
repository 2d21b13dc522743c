//! The CEL that selects devices.

use std::sync::{Arc, LazyLock};

use towtank_cel::{Program, Shape, Type};
use towtank_model::{Value, value};

use super::fields::{MOST_ITEMS, check_list};
use crate::kinds::check::Field;

const LONGEST_SOURCE: usize = 10 << 10;
const MOST_COST: u64 = 1_000_000;

static DEVICE: LazyLock<Type> = LazyLock::new(|| {
    let by_domain = |value| Type::map(Type::Text, Type::map(Type::Text, value));
    Type::object([
        ("driver", Type::Text),
        ("attributes", by_domain(Type::Dynamic)),
        ("capacity", by_domain(Type::QUANTITY)),
    ])
});

/// How large a device's parts can be. A schema's character is four bytes.
static SIZES: LazyLock<Option<Arc<Shape>>> = LazyLock::new(|| {
    let text = value!({"type": "string", "maxLength": 16});
    let map = |values: &Value| value!({"type": "object", "maxProperties": 32, "additionalProperties": values});
    let properties = value!({"driver": &text, "attributes": map(&map(&text)), "capacity": map(&map(&text))});
    Shape::of_schema(&value!({"type": "object", "properties": properties}))
});

pub(super) fn check_selectors(selectors: Field) {
    check_list(selectors, MOST_ITEMS, |selector| {
        selector.at("cel").require();
        selector.with("cel", |cel| check_expression(cel.at("expression").or_empty()));
    });
}

fn check_expression(source: Field) {
    if source.text().len() > LONGEST_SOURCE {
        return source.too_long(LONGEST_SOURCE);
    }
    match Program::compile_for_devices(source.text(), &[("device", DEVICE.clone())]) {
        Err(faults) => source.invalid(format_args!("compilation failed: {faults}")),
        Ok(program) => match program.result_type() {
            Type::Bool | Type::Dynamic => {
                if SIZES.as_ref().is_some_and(|sizes| program.estimated_cost(sizes) > MOST_COST) {
                    source.forbidden("too complex, exceeds cost limit");
                }
            }
            other => {
                source.invalid(format_args!("must evaluate to bool or the unknown type, not {}", other.full_name()))
            }
        },
    }
}
