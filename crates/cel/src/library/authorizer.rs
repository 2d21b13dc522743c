//! Asking whether someone may do something. The host answers.

use towtank_model::{Str, names};

use super::{Function, Work};
use crate::Datum::{Bool, Text};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Outcome};

/// About a path, or else about a resource.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The namespace and name of the account that is asked about, in place of the request's user.
    pub service_account: Option<(Str, Str)>,
    pub verb: Str,
    pub path: Str,
    pub group: Str,
    pub resource: Str,
    pub subresource: Str,
    pub namespace: Str,
    pub name: Str,
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub is_allowed: bool,
    pub reason: Str,
}

const NARROWING: &str = "resourceCheck.(string) resourceCheck";

macro_rules! setter {
    ($field:ident, $signatures:expr $(, $needed:literal)?) => {
        function!(stringify!($field), $signatures, UNIT,
            $([Datum::Question(_), Text(text)] if text.trim().is_empty() => Err($needed.into()),)?
            [Datum::Question(question), Text(text)] =>
                asking(Question { $field: text.clone(), ..Question::clone(question) }))
    };
}

pub const FUNCTIONS: &[Function] = &[
    setter!(path, "authorizer.(string) pathCheck", "path must not be empty"),
    setter!(group, "authorizer.(string) groupCheck"),
    setter!(resource, "groupCheck.(string) resourceCheck", "resource must not be empty"),
    setter!(subresource, NARROWING),
    setter!(namespace, NARROWING),
    setter!(name, NARROWING),
    // RBAC, the only authorizer, overlooks selectors.
    function!("fieldSelector", NARROWING, Cost::Selector, [question, Text(_)] => Ok(question.clone())),
    function!("labelSelector", NARROWING, Cost::Selector, [question, Text(_)] => Ok(question.clone())),
    function!("serviceAccount", "authorizer.(string, string) authorizer", UNIT,
        [_, _, Text(name)] if !names::dns_subdomain(name).is_empty() => Err("Invalid service account name".into()),
        [_, Text(space), _] if !names::dns_label(space).is_empty() => Err("Invalid service account namespace".into()),
        [Datum::Question(_), Text(namespace), Text(name)] =>
            asking(Question { service_account: Some((namespace.clone(), name.clone())), ..Question::default() })),
    Function {
        name: "check",
        signatures: "X.(string) decision | pathCheck resourceCheck",
        cost: Cost::Flat(350_000),
        work: Work::Authorize,
    },
    function!("allowed", "decision.() bool", UNIT, [Datum::Decision(decision)] => Ok(Bool(decision.is_allowed))),
    function!("reason", "decision.() string", UNIT, [Datum::Decision(decision)] => Ok(Datum::text(&decision.reason))),
    // An authorizer that only reads memory cannot fail.
    function!("errored", "decision.() bool", UNIT, [Datum::Decision(_)] => Ok(Bool(false))),
    function!("error", "decision.() string", UNIT, [Datum::Decision(_)] => Ok(Datum::text(""))),
];

fn asking<'a>(question: Question) -> Outcome<'a> {
    Ok(Datum::Question(question.into()))
}
