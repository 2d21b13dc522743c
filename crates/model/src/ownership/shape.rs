//! A type as ownership sees it: something owned whole, or a container whose parts have owners of their own.

use super::element;
use crate::schema::{ListKind, ListType, Type};
use crate::{Str, Value};

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Whole,
    /// A struct, a map, or a value without a schema, which has parts only if it is a map.
    Fields(&'a Type),
    /// A set, or a list with keys.
    Items(&'a ListType),
}

/// The items of a list that go by one element. There is more than one only where an update repeated a key.
pub type Namesakes<'v> = Vec<&'v Value>;

impl<'a> Shape<'a> {
    pub fn of(ty: &'a Type) -> Shape<'a> {
        Shape::overridden(ty, None)
    }

    fn overridden(ty: &'a Type, is_atomic: Option<bool>) -> Shape<'a> {
        match ty {
            _ if is_atomic == Some(true) => Shape::Whole,
            Type::Struct(definition) if is_atomic.is_none() && definition.is_atomic => Shape::Whole,
            Type::Struct(_) | Type::Map(_) | Type::Any => Shape::Fields(ty),
            Type::List(list) if matches!(list.kind, Some(ListKind::Set | ListKind::Map { .. })) => Shape::Items(list),
            _ => Shape::Whole,
        }
    }

    /// The shape of a field that a struct declares.
    pub fn declared(self, name: &str) -> Option<Shape<'a>> {
        let Shape::Fields(Type::Struct(definition)) = self else { return None };
        definition.field(name).map(|field| Shape::overridden(&field.ty, field.is_atomic))
    }

    pub fn field(self, name: &str) -> Shape<'a> {
        match self {
            Shape::Fields(Type::Map(map)) => Shape::of(&map.value),
            _ => self.declared(name).unwrap_or(Shape::Fields(&Type::Any)),
        }
    }

    pub fn item(self) -> Shape<'a> {
        if let Shape::Items(list) = self { Shape::of(&list.item) } else { Shape::Whole }
    }

    /// The shape under an element of a field set.
    pub fn under(self, element: &str) -> Shape<'a> {
        element.strip_prefix("f:").map_or_else(|| self.item(), |name| self.field(name))
    }

    /// Whether `value` is owned whole. Under a container's shape, a null counts as a container with nothing in it.
    pub fn is_whole(self, value: &Value) -> bool {
        !matches!(
            (self, value),
            (Shape::Fields(_), Value::Map(_) | Value::Null) | (Shape::Items(_), Value::List(_) | Value::Null)
        )
    }

    pub fn has_parts(self, value: &Value) -> bool {
        !self.is_whole(value) && !value.is_zero()
    }
}

/// A list's items, sorted by element.
pub fn by_element<'v>(items: &'v [Value], list: &ListType) -> Vec<(Str, Namesakes<'v>)> {
    let mut groups: Vec<_> = items.iter().map(|item| (element::item(item, list), vec![item])).collect();
    groups.sort_by(|left, right| left.0.cmp(&right.0));
    groups.dedup_by(|later, earlier| {
        let is_repeat = later.0 == earlier.0;
        if is_repeat {
            earlier.1.append(&mut later.1);
        }
        is_repeat
    });
    groups
}
