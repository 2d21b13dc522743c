//! Label and field selectors.

use crate::Value;

mod fields;
mod labels;
mod syntax;

pub use fields::{FieldSelector, FieldTerm};
pub use labels::{LabelSelector, Operator, Requirement};

/// Why a selector cannot be read, in the real server's words.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectorError(pub String);

/// A `LabelSelector` object as Go prints one, which a few messages and columns show.
pub fn as_go_prints(selector: &Value) -> String {
    let labels = selector["matchLabels"].entries().iter().map(|(key, value)| format!("{key}: {},", value.text()));
    let requirements = selector["matchExpressions"].items().iter().map(|requirement| {
        let values = Vec::from_iter(requirement["values"].items().iter().map(Value::text)).join(" ");
        let (key, operator) = (requirement["key"].text(), requirement["operator"].text());
        format!("LabelSelectorRequirement{{Key:{key},Operator:{operator},Values:[{values}],}},")
    });
    format!(
        "&LabelSelector{{MatchLabels:map[string]string{{{}}},MatchExpressions:[]LabelSelectorRequirement{{{}}},}}",
        String::from_iter(labels),
        String::from_iter(requirements)
    )
}
