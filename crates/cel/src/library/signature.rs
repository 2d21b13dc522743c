//! The notation of signatures: `(int) bool` has no receiver, and `string.(int) bool` has one. `A` and `B` are any
//! types, `;` separates signatures, and `| int uint` after one stands for a copy with each of those in place of `X`.

use super::Function;
use crate::Type;

pub struct Overload {
    pub function: &'static Function,
    pub has_receiver: bool,
    /// The receiver is the first. `A` and `B` are the unknowns 0 and 1.
    pub parameters: Vec<Type>,
    pub result: Type,
}

pub fn read(function: &'static Function) -> impl Iterator<Item = Overload> {
    function.signatures.split(';').flat_map(move |family| {
        let (signature, members) = family.split_once('|').unwrap_or((family, "X"));
        members.split_whitespace().map(move |member| {
            let signature = signature.trim().replace('X', member);
            let mut words = signature.split(['(', ')', ',', '.', ' ']).filter(|word| !word.is_empty());
            let mut parameters: Vec<Type> = std::iter::from_fn(|| next_type(&mut words)).collect();
            let result = parameters.pop().expect("a signature ends with its result");
            Overload { function, has_receiver: !signature.starts_with('('), parameters, result }
        })
    })
}

fn next_type<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Type> {
    Some(match words.next()? {
        "A" => Type::Unknown(0),
        "B" => Type::Unknown(1),
        "dyn" => Type::Dynamic,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "uint" => Type::Uint,
        "double" => Type::Double,
        "string" => Type::Text,
        "bytes" => Type::Bytes,
        "duration" => Type::Duration,
        "timestamp" => Type::Time,
        "type" => Type::Kind,
        "list" => Type::list(next_type(words)?),
        "map" => Type::map(next_type(words)?, next_type(words)?),
        "optional" => Type::optional(next_type(words)?),
        "url" => Type::Opaque("kubernetes.URL"),
        "ip" => Type::Opaque("net.IP"),
        "cidr" => Type::Opaque("net.CIDR"),
        "quantity" => Type::QUANTITY,
        "semver" => Type::Opaque("kubernetes.Semver"),
        "format" => Type::Opaque("kubernetes.NamedFormat"),
        "authorizer" => Type::AUTHORIZER,
        "resourceCheck" => Type::RESOURCE_CHECK,
        "groupCheck" => Type::Opaque("kubernetes.authorization.GroupCheck"),
        "pathCheck" => Type::Opaque("kubernetes.authorization.PathCheck"),
        "decision" => Type::Opaque("kubernetes.authorization.Decision"),
        word => unreachable!("no type is written {word:?}"),
    })
}
