//! Encodes a subtree once for all the objects that hold it, so that a list of one template's Pods is mostly copying.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Value;

/// For each thread. Beyond this all is let go.
const MOST_BYTES: usize = 1 << 20;
const LARGEST_SUBTREE_BYTES: usize = 16 << 10;

/// More than the revisions of one object that a history usually has.
const FEWEST_HOLDERS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Json,
    /// The inside of a protobuf message, by its struct's place in the table of facts.
    Message(usize),
    /// One field of such a message, by its place in the struct.
    Field(usize, usize),
}

#[derive(Default)]
struct Encodings {
    /// Holding the subtree keeps its address from being given to another.
    places: FxHashMap<(usize, Form), (Value, Range<usize>)>,
    bytes: Vec<u8>,
}

thread_local!(static ENCODINGS: RefCell<Encodings> = RefCell::default());

/// Appends what `encode` would, which must depend on `value` and `form` alone. The value's parent stands for `parents` maps.
#[inline]
pub(super) fn reuse(value: &Value, parents: usize, form: Form, into: &mut Vec<u8>, encode: impl FnOnce(&mut Vec<u8>)) {
    let Some((address, _)) = value.identity().filter(|(_, holders)| parents.max(*holders) >= FEWEST_HOLDERS) else {
        return encode(into);
    };
    if !ENCODINGS.with_borrow(|known| known.copy((address, form), into)) {
        let start = into.len();
        encode(into);
        ENCODINGS.with_borrow_mut(|known| known.keep((address, form), value, &into[start..]));
    }
}

impl Encodings {
    fn copy(&self, key: (usize, Form), into: &mut Vec<u8>) -> bool {
        self.places.get(&key).map(|(_, range)| into.extend_from_slice(&self.bytes[range.clone()])).is_some()
    }

    fn keep(&mut self, key: (usize, Form), value: &Value, encoded: &[u8]) {
        if value.weight() > LARGEST_SUBTREE_BYTES {
            return;
        }
        if self.bytes.len() + encoded.len() + self.places.len() * size_of::<Value>() > MOST_BYTES {
            self.places.clear();
            self.bytes.clear();
        }
        self.places.insert(key, (value.clone(), self.bytes.len()..self.bytes.len() + encoded.len()));
        self.bytes.extend_from_slice(encoded);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value;

    fn written(value: &Value, form: Form, text: &str) -> String {
        let mut bytes = b"<".to_vec();
        reuse(value, 1, form, &mut bytes, |into| into.extend_from_slice(text.as_bytes()));
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn only_the_same_common_subtree_in_the_same_form_is_copied() {
        let mut common = value!({"a": 1});
        common.share();
        assert_eq!(["one", "two"].map(|text| written(&common, Form::Json, text)), ["<one", "<two"]);
        let mut holders = vec![common.clone(); 10];
        assert_eq!(["one", "two"].map(|text| written(&common, Form::Json, text)), ["<one", "<one"]);
        assert_eq!(written(&common, Form::Message(0), "three"), "<three");
        holders[0].set("a", 2);
        assert_eq!(written(&holders[0], Form::Json, "four"), "<four");
    }
}
