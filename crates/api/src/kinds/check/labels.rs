//! Labels, annotations and the selectors that match them.

use std::borrow::Cow;

use towtank_model::{Value, names};

use super::Field;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

impl Field<'_, '_> {
    pub fn labels(self) {
        for (key, value) in self.entries() {
            self.holding(&key.into()).must_be(names::qualified_name);
            self.holding(value).must_be(names::label_value);
        }
    }

    pub fn annotations(self) {
        for key in self.entries().keys() {
            self.holding(&Value::from(key)).must_be(annotation_key);
        }
        self.entries_at_most_bytes(MOST_ANNOTATION_BYTES);
    }

    pub fn entries_at_most_bytes(self, most: usize) {
        if self.entries().iter().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > most {
            self.too_long(most);
        }
    }

    pub fn claim_template_metadata(self) {
        self.at("annotations").annotations();
        self.at("labels").labels();
        for name in self.entries().keys().filter(|name| !matches!(name.as_str(), "annotations" | "labels")) {
            // Kubernetes lowers only the first letter of Go's name.
            self.at(if name == "uid" { "uID" } else { name }).holding(&self[name.as_str()]).forbid("cannot be set");
        }
    }

    pub fn label_selector(self) {
        self.at("matchLabels").labels();
        self.each("matchExpressions", |requirement| {
            requirement.set_operator();
            requirement.at("key").must_be(names::qualified_name);
            requirement.at("values").label_values();
        });
    }

    pub fn label_values(self) {
        for value in self.each_item() {
            value.must_be(names::label_value);
        }
    }

    /// A requirement's operator is one of the four on sets, and has values if it needs them.
    pub fn set_operator(self) {
        let (operator, values) = (self.at("operator"), self.at("values"));
        match operator.text() {
            "In" | "NotIn" => _ = values.require_because("must be specified when `operator` is 'In' or 'NotIn'"),
            "Exists" | "DoesNotExist" => {
                values.forbid("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
            }
            _ => operator.invalid("not a valid selector operator"),
        }
    }
}

/// Unlike a label's, its domain may have capitals.
fn annotation_key(key: &str) -> Vec<String> {
    let key = if key.contains(char::is_uppercase) { Cow::from(key.to_lowercase()) } else { key.into() };
    names::qualified_name(&key)
}
