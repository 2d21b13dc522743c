//! What each verb looks like as an operation.

use towtank_model::{Map, Value, value};

use super::Dialect;

/// A query parameter's name and type.
type Parameter = (&'static str, &'static str);

const DRY_RUN: &[Parameter] = &[("dryRun", "string")];
const WRITING: &[Parameter] = &[("fieldManager", "string"), ("fieldValidation", "string")];
const FORCING: &[Parameter] = &[("force", "boolean")];
const WATCHING: &[Parameter] = &[("allowWatchBookmarks", "boolean"), ("watch", "boolean")];
const SELECTING: &[Parameter] = &[
    ("continue", "string"),
    ("fieldSelector", "string"),
    ("labelSelector", "string"),
    ("limit", "integer"),
    ("resourceVersion", "string"),
    ("resourceVersionMatch", "string"),
    ("sendInitialEvents", "boolean"),
    ("timeoutSeconds", "integer"),
];
const DELETING: &[Parameter] =
    &[("gracePeriodSeconds", "integer"), ("orphanDependents", "boolean"), ("propagationPolicy", "string")];

pub struct Verb {
    /// As discovery lists it.
    pub name: &'static str,
    pub method: &'static str,
    /// `x-kubernetes-action`.
    pub action: &'static str,
    /// How an `operationId` starts.
    pub prefix: &'static str,
    pub is_for_collection: bool,
    parameters: &'static [&'static [Parameter]],
    codes: &'static [u16],
}

const fn verb(
    [name, method, action, prefix]: [&'static str; 4],
    is_for_collection: bool,
    parameters: &'static [&'static [Parameter]],
    codes: &'static [u16],
) -> Verb {
    Verb { name, method, action, prefix, is_for_collection, parameters, codes }
}

pub const VERBS: [Verb; 7] = [
    verb(["list", "get", "list", "list"], true, &[SELECTING, WATCHING], &[200]),
    verb(["create", "post", "post", "create"], true, &[DRY_RUN, WRITING], &[200, 201, 202]),
    verb(["deletecollection", "delete", "deletecollection", "delete"], true, &[DRY_RUN, SELECTING, DELETING], &[200]),
    verb(["get", "get", "get", "read"], false, &[], &[200]),
    verb(["update", "put", "put", "replace"], false, &[DRY_RUN, WRITING], &[200, 201]),
    verb(["patch", "patch", "patch", "patch"], false, &[DRY_RUN, WRITING, FORCING], &[200, 201]),
    verb(["delete", "delete", "delete", "delete"], false, &[DRY_RUN, DELETING], &[200, 202]),
];

/// A request's or a reply's body.
pub struct Body<'a> {
    pub media_types: &'a [&'static str],
    pub schema: Value,
}

impl Body<'_> {
    fn content(&self) -> Map {
        let entry = value!({"schema": &self.schema});
        self.media_types.iter().map(|name| ((*name).into(), entry.clone())).collect()
    }
}

impl Verb {
    /// The operation's parameters, request and replies.
    pub fn operation(&self, dialect: Dialect, request: Option<Body>, reply: &Body) -> Value {
        let query = self.parameters.iter().copied().flatten();
        let mut parameters: Vec<Value> = query.map(|(name, ty)| parameter(dialect, "query", name, ty)).collect();
        let mut operation = value!({"responses": self.responses(dialect, reply), "x-kubernetes-action": self.action});
        let is_required = self.method != "delete";
        match (dialect, request) {
            (Dialect::V2, Some(body)) => {
                operation.set("consumes", body.media_types.to_vec());
                parameters.push(value!({"name": "body", "in": "body", "required": is_required, "schema": body.schema}));
            }
            (Dialect::V3, Some(body)) => {
                operation.set("requestBody", value!({"content": body.content(), "required": is_required}));
            }
            (_, None) => {}
        }
        operation.set("produces", (dialect == Dialect::V2).then(|| reply.media_types.to_vec()));
        operation.set("parameters", Some(parameters).filter(|parameters| !parameters.is_empty()));
        operation
    }

    fn responses(&self, dialect: Dialect, reply: &Body) -> Value {
        let success = match dialect {
            Dialect::V2 => value!({"description": "OK", "schema": &reply.schema}),
            Dialect::V3 => value!({"description": "OK", "content": reply.content()}),
        };
        let mut responses = value!({"401": {"description": "Unauthorized"}});
        self.codes.iter().for_each(|code| responses.set(&code.to_string(), &success));
        responses
    }
}

/// `place` is `query` or `path`.
pub fn parameter(dialect: Dialect, place: &str, name: &str, ty: &str) -> Value {
    let mut parameter = match dialect {
        Dialect::V2 => value!({"name": name, "in": place, "type": ty}),
        Dialect::V3 => value!({"name": name, "in": place, "schema": {"type": ty}}),
    };
    parameter.set("required", (place == "path").then_some(true));
    parameter
}
