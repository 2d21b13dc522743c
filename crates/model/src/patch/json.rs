//! JSON patch, RFC 6902, with the real server's leniencies: an index may count from the end, and a key that is missing
//! from its map can still be replaced, and reads as null.

use super::{rejected, undecodable};
use crate::{ApiError, MAX_DEPTH, Reason, Value};

const MOST_OPERATIONS: usize = 10_000;

/// Each `copy` can double the document, so their total is held to the size of a request.
const MOST_BYTES_COPIED: usize = 3 << 20;

/// Applies every operation or none. The result nests no deeper than [`MAX_DEPTH`].
pub fn json_patch(target: &Value, patch: &Value) -> Result<Value, ApiError> {
    apply(target, operations(patch)?).map_err(|_| rejected())
}

/// The same, for a webhook's patch, whose refusal names the operation that failed.
pub fn explained_json_patch(target: &Value, patch: &Value) -> Result<Value, String> {
    apply(target, operations(patch).map_err(|error| error.message)?).map_err(|operation| {
        let (name, path) = (operation["op"].text(), operation["path"].text());
        match name {
            "add" | "remove" => {
                format!("{name} operation does not apply: doc is missing path: {path:?}: missing value")
            }
            "replace" | "move" | "copy" => {
                format!("{name} operation does not apply: doc is missing path: {path}: missing value")
            }
            "test" => format!("testing value {path} failed: test failed"),
            _ => format!("Unexpected kind: {}", operation["op"].as_str().unwrap_or("unknown")),
        }
    })
}

/// The error is the operation that failed.
fn apply<'a>(target: &Value, operations: &'a [Value]) -> Result<Value, &'a Value> {
    let mut document = Document { root: target.clone(), bytes_copied: 0, unmeasured_levels: 0 };
    for operation in operations {
        document.perform(operation).ok_or(operation)?;
    }
    document.check_depth().ok_or(operations.last().unwrap_or(&Value::Null))?;
    Ok(document.root)
}

fn operations(patch: &Value) -> Result<&[Value], ApiError> {
    if !matches!(patch, Value::List(_) | Value::Null) {
        return Err(undecodable(patch, "jsonpatch.Patch"));
    }
    let operations = patch.items();
    if let Some(stray) = operations.iter().find(|item| !matches!(item, Value::Map(_) | Value::Null)) {
        return Err(undecodable(stray, "jsonpatch.Operation"));
    }
    if operations.len() > MOST_OPERATIONS {
        let count = operations.len();
        let message = format!(
            "Request entity too large: The allowed maximum operations in a JSON patch is {MOST_OPERATIONS}, got {count}"
        );
        return Err(ApiError::new(Reason::RequestEntityTooLarge, message));
    }
    Ok(operations)
}

struct Document {
    root: Value,
    bytes_copied: usize,
    /// The most that the nesting can have grown since it was measured. Measuring at each step would be quadratic.
    unmeasured_levels: usize,
}

impl Document {
    fn perform(&mut self, operation: &Value) -> Option<()> {
        let (path, value) = (operation["path"].as_str()?, &operation["value"]);
        match operation["op"].as_str()? {
            "add" => self.add(path, value.clone())?,
            "remove" => drop(self.remove(path)?),
            "replace" => self.replace(path, value)?,
            "test" if path.is_empty() => (self.root == *value).then_some(())?,
            "test" => (self.get(path)? == value).then_some(())?,
            "move" => {
                let moved = self.remove(operation["from"].as_str()?)?;
                self.add(path, moved)?;
            }
            "copy" => {
                let copy = self.get(operation["from"].as_str()?)?.clone();
                self.bytes_copied += copy.weight();
                (self.bytes_copied <= MOST_BYTES_COPIED).then_some(())?;
                self.add(path, copy)?;
            }
            _ => return None,
        }
        self.unmeasured_levels += path.matches('/').count();
        if self.unmeasured_levels > MAX_DEPTH { self.check_depth() } else { Some(()) }
    }

    fn check_depth(&mut self) -> Option<()> {
        self.unmeasured_levels = 0;
        nests_within(&self.root, MAX_DEPTH).then_some(())
    }

    fn get(&self, path: &str) -> Option<&Value> {
        path.contains('/').then_some(())?;
        steps(path).try_fold(&self.root, |parent, step| match parent {
            Value::Map(_) => Some(&parent[step.as_str()]),
            Value::List(items) => Some(&items[index(&step, items.len())?]),
            _ => None,
        })
    }

    /// What holds the place that `path` names, and the last step.
    fn parent(&mut self, path: &str) -> Option<(&mut Value, String)> {
        let (way, last) = path.rsplit_once('/')?;
        let parent = steps(way).try_fold(&mut self.root, |parent, step| match parent {
            Value::List(items) => index(&step, items.len()).map(|index| &mut items.to_mut()[index]),
            _ => parent.get_mut(&step),
        })?;
        Some((parent, unescape(last)))
    }

    fn add(&mut self, path: &str, value: Value) -> Option<()> {
        match self.parent(path)? {
            (Value::Map(entries), key) => entries.insert(&key, value),
            (Value::List(items), step) => {
                let index = if step == "-" { items.len() } else { index(&step, items.len() + 1)? };
                items.to_mut().insert(index, value);
            }
            _ => return None,
        }
        Some(())
    }

    fn remove(&mut self, path: &str) -> Option<Value> {
        match self.parent(path)? {
            (Value::List(items), step) => index(&step, items.len()).map(|index| items.to_mut().remove(index)),
            (parent, key) => parent.remove(&key),
        }
    }

    fn replace(&mut self, path: &str, value: &Value) -> Option<()> {
        let place = if path.is_empty() {
            &mut self.root
        } else {
            match self.parent(path)? {
                (Value::Map(entries), key) => entries.entry(&key),
                (Value::List(items), step) => index(&step, items.len()).map(|index| &mut items.to_mut()[index])?,
                _ => return None,
            }
        };
        *place = value.clone();
        Some(())
    }
}

fn steps(path: &str) -> impl Iterator<Item = String> {
    path.split('/').skip(1).map(unescape)
}

fn unescape(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

fn index(step: &str, length: usize) -> Option<usize> {
    let number: isize = step.parse().ok()?;
    let origin = if number < 0 { length } else { 0 };
    origin.checked_add_signed(number).filter(|index| *index < length)
}

fn nests_within(value: &Value, levels: usize) -> bool {
    match value {
        Value::List(items) => levels > 0 && items.iter().all(|item| nests_within(item, levels - 1)),
        Value::Map(entries) => levels > 0 && entries.values().all(|item| nests_within(item, levels - 1)),
        _ => true,
    }
}
