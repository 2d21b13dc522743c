//! Compiles the CEL of webhooks and policies: what each kind of expression may read, and what it must give.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use towtank_cel::{Program, Type};
use towtank_model::Str;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// A match condition or a validation.
    Test,
    Message,
    AuditAnnotation,
}

/// What the expressions of one webhook or policy can read beside the request. The default is a webhook's.
#[derive(Default)]
pub(crate) struct Scope {
    has_params: bool,
    /// `None` where `variables` is not declared at all.
    variables: Option<BTreeMap<Str, Type>>,
}

impl Scope {
    /// A policy's match conditions have no variables, even if its other expressions do.
    pub fn of_policy(has_params: bool, has_variables: bool) -> Scope {
        Scope { has_params, variables: has_variables.then(BTreeMap::new) }
    }

    /// The error is the real server's complaint.
    pub fn compile(&self, source: &str, purpose: Purpose) -> Result<Program, String> {
        let program = self.compile_any(source, purpose != Purpose::Message)?;
        let expected = match (purpose, program.result_type()) {
            (Purpose::Test, Type::Bool)
            | (Purpose::Message, Type::Text)
            | (Purpose::AuditAnnotation, Type::Text | Type::Null) => return Ok(program),
            (Purpose::Test, _) => "bool",
            (Purpose::Message, _) => "string",
            (Purpose::AuditAnnotation, _) => "one of [string null_type]",
        };
        Err(format!("must evaluate to {expected} but got {}", program.result_type().full_name()))
    }

    /// Later expressions can read the result as `variables.NAME`, which is also the name that they ask their host for.
    pub fn define(&mut self, name: &str, source: &str) -> Result<Program, String> {
        let program = self.compile_any(source, true);
        let ty = program.as_ref().map_or(Type::Dynamic, |program| as_variable(program.result_type()));
        self.variables.get_or_insert_default().insert(name.into(), ty);
        program
    }

    fn compile_any(&self, source: &str, has_authorizer: bool) -> Result<Program, String> {
        let mut declared = Vec::from(ALWAYS_DECLARED.clone());
        if self.has_params {
            declared.push(("params", Type::Dynamic));
        }
        if has_authorizer {
            declared.extend([("authorizer", Type::AUTHORIZER), ("authorizer.requestResource", Type::RESOURCE_CHECK)]);
        }
        // Declaring every variable for every expression would be quadratic.
        let words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let named: BTreeMap<&str, Type> =
            words.filter_map(|word| Some((word, self.variables.as_ref()?.get(word)?.clone()))).collect();
        let dotted: Vec<String> = named.keys().map(|name| format!("variables.{name}")).collect();
        declared.extend(dotted.iter().map(String::as_str).zip(named.values().cloned()));
        if self.variables.is_some() {
            declared.push(("variables", Type::object(named)));
        }
        Program::compile(source, &declared).map_err(|faults| format!("compilation failed: {faults}"))
    }
}

/// A variable keeps only CEL's own types.
fn as_variable(ty: &Type) -> Type {
    match ty {
        Type::List(item) => Type::list(as_variable(item)),
        Type::Map(key, value) => Type::map(as_variable(key), as_variable(value)),
        Type::Object(_) | Type::Opaque(_) | Type::Optional(_) | Type::Kind => Type::Dynamic,
        _ => ty.clone(),
    }
}

static ALWAYS_DECLARED: LazyLock<[(&str, Type); 4]> = LazyLock::new(|| {
    [("object", Type::Dynamic), ("oldObject", Type::Dynamic), ("request", request()), ("namespaceObject", namespace())]
});

/// An object with the string fields `texts`, and others.
fn object<const COUNT: usize>(texts: &[&'static str], others: [(&'static str, Type); COUNT]) -> Type {
    Type::object(texts.iter().map(|name| (*name, Type::Text)).chain(others))
}

fn request() -> Type {
    let (kind, resource) = (object(&["group", "version", "kind"], []), object(&["group", "version", "resource"], []));
    let texts = Type::list(Type::Text);
    let user = object(&["username", "uid"], [("groups", texts.clone()), ("extra", Type::map(Type::Text, texts))]);
    object(
        &["subResource", "requestSubResource", "name", "namespace", "operation"],
        [
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("userInfo", user),
            ("dryRun", Type::Bool),
            ("options", Type::Dynamic),
        ],
    )
}

fn namespace() -> Type {
    let metadata = object(
        &["name", "generateName", "namespace", "UID", "resourceVersion"],
        [
            ("labels", Type::map(Type::Text, Type::Text)),
            ("annotations", Type::map(Type::Text, Type::Text)),
            ("creationTimestamp", Type::Time),
            ("deletionTimestamp", Type::Time),
            ("deletionGracePeriodSeconds", Type::Int),
            ("generation", Type::Int),
            ("finalizers", Type::list(Type::Text)),
        ],
    );
    let condition = object(&["status", "type", "message", "reason"], [("lastTransitionTime", Type::Time)]);
    Type::object([
        ("metadata", metadata),
        ("spec", Type::object([("finalizers", Type::list(Type::Text))])),
        ("status", object(&["phase"], [("conditions", Type::list(condition))])),
    ])
}
