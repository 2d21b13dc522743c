//! The kinds of API Priority and Fairness. They are checked and stored, and no request is ever queued.

mod initial;
mod level;
mod schema;

pub(crate) use initial::initial_objects;
pub(super) use level::PriorityLevels;
pub(super) use schema::FlowSchemas;

use super::check::{Field, Seen};

const EXEMPT: &str = "exempt";
const CATCH_ALL: &str = "catch-all";
const NOT_ACTED_ON: &str = "towtank never queues or throttles a request, so this is stored and not acted on";

fn check_conditions(object: Field) {
    let mut seen = Seen::default();
    for condition in object.down("status.conditions").each_item() {
        condition.at("type").or_empty().unique_in(&mut seen).require();
    }
}
