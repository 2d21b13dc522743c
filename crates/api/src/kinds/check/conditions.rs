//! The conditions of the newer kinds, which all have the same form.

use towtank_model::names;

use super::{Field, Seen, formats};

impl Field<'_, '_> {
    pub fn conditions(self) {
        let mut types = Seen::default();
        for condition in self.each_item() {
            condition.at("type").unique_in(&mut types).must_be(names::qualified_name);
            condition.at("status").one_of(&["False", "True", "Unknown"]);
            condition.at("observedGeneration").not_negative();
            condition.at("lastTransitionTime").require();
            condition.at("reason").require().must_be(reason).at_most_bytes(1 << 10);
            condition.at("message").at_most_bytes(32 << 10);
        }
    }
}

fn reason(text: &str) -> Vec<String> {
    const RULE: &str = "a condition reason must start with alphabetic character, optionally followed by a string of \
        alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'";
    const EXAMPLES: &[&str] = &["my_name", "MY_NAME", "MyName", "ReasonA,ReasonB", "ReasonA:ReasonB"];
    let is_valid =
        formats::is_made_of(text, b"_,:") && text.starts_with(char::is_alphabetic) && !text.ends_with([',', ':']);
    Vec::from_iter(
        (!is_valid).then(|| names::pattern_complaint(RULE, "[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?", EXAMPLES)),
    )
}
