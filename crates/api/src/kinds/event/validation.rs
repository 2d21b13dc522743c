//! What makes an Event valid. core/v1 asks little of one without an `eventTime`; the newer API asks for more.

use towtank_model::{Value, names};

use super::Events;
use crate::kinds::check::Field;

const LONGEST_WORD: usize = 128;
const LONGEST_NOTE: usize = 1_024;

/// In the order of the real server, which names `reason` twice.
const IMMUTABLE: [&str; 14] = [
    "involvedObject",
    "reason",
    "message",
    "source",
    "firstTimestamp",
    "lastTimestamp",
    "count",
    "reason",
    "type",
    "eventTime",
    "action",
    "related",
    "reportingController",
    "reportingInstance",
];

impl Events {
    pub(super) fn check_event(self, event: Field, old: &Value) {
        self.check_namespace(event);
        if !event["eventTime"].is_null() {
            self.check_report(event);
        }
        if self == Events::Core {
            return;
        }
        check_series(event.at("series").if_changed(&old["series"]));
        if old.is_null() {
            return self.check_new(event);
        }
        for name in IMMUTABLE {
            let (field, old) = (self.field(&event, name), &old[self.spell(name)]);
            let field = if name == "count" { field.or_zero() } else { field };
            if event[self.spell(name)] != *old {
                if old.as_str().is_some() { field.or_empty() } else { field }.invalid("field is immutable");
            }
        }
    }

    /// Faults go by core/v1's names in both APIs.
    fn field<'v, 'q>(self, event: &'q Field<'v, '_>, name: &'q str) -> Field<'v, 'q> {
        event.at(name).holding(&event.value[self.spell(name)])
    }

    fn check_namespace(self, event: Field) {
        let (object, own) = (self.field(&event, "involvedObject"), event["metadata"]["namespace"].text());
        let theirs = object.at("namespace").or_empty();
        let fits = match (theirs.text(), event["eventTime"].is_null()) {
            ("", is_timeless) => own == "default" || own == "kube-system" && !is_timeless,
            (theirs, is_timeless) => own == theirs || !is_timeless,
        };
        theirs.must(fits, "does not match event.namespace");
    }

    fn check_report(self, event: Field) {
        let reporter = event.at(self.spell("reportingComponent")).or_empty();
        reporter.require();
        reporter.must_be(names::qualified_name);
        for name in ["reportingInstance", "action", "reason"] {
            at_most(event.at(name).require(), LONGEST_WORD);
        }
        at_most(self.field(&event, "message"), LONGEST_NOTE);
    }

    fn check_new(self, event: Field) {
        event.at("eventTime").require();
        let ty = event.at("type");
        unshown(ty).must(matches!(ty.text(), "Normal" | "Warning"), format_args!("has invalid value: {}", ty.text()));
        for name in ["firstTimestamp", "lastTimestamp", "count", "source"] {
            let field = self.field(&event, name);
            unshown(field).must(field.is_zero(), "needs to be unset");
        }
    }
}

fn check_series(series: Field) {
    if !series.is_null() {
        unshown(series.at("count")).must(series.at("count").number() >= 2, "should be at least 2");
        series.at("lastObservedTime").require();
    }
}

fn at_most(text: Field, bytes: usize) {
    unshown(text).must(text.text().len() <= bytes, format_args!("can have at most {bytes} characters"));
}

/// These faults show an empty string, whatever the value.
fn unshown<'v, 'p>(field: Field<'v, 'p>) -> Field<'v, 'p> {
    field.only_if(false).or_empty()
}
