//! What has been found out about the types that were left open, such as the items' of `[]`.

use crate::Type;

#[derive(Default)]
pub struct Unknowns {
    found: Vec<Option<Type>>,
    /// What the present attempt has replaced, so that it can be put back.
    replaced: Vec<(usize, Option<Type>)>,
}

impl Unknowns {
    pub fn fresh(&mut self) -> Type {
        self.found.push(None);
        Type::Unknown(self.found.len() - 1)
    }

    pub fn known(&self, ty: &Type) -> Type {
        ty.replacing(&|number| self.found[number].as_ref().map_or(Type::Unknown(number), |found| self.known(found)))
    }

    /// What is still open at the end can be anything.
    pub fn settle(&self, ty: &Type) -> Type {
        self.known(ty).replacing(&|_| Type::Dynamic)
    }

    /// Makes each pair agree, or else changes nothing.
    pub fn unify<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a Type, &'a Type)>) -> bool {
        self.replaced.clear();
        let agree = pairs.into_iter().all(|(left, right)| self.agree(left, right));
        while let Some((number, before)) = self.replaced.pop_if(|_| !agree) {
            self.found[number] = before;
        }
        agree
    }

    fn agree(&mut self, left: &Type, right: &Type) -> bool {
        match (left, right) {
            _ if left == right => true,
            (Type::Unknown(number), other) | (other, Type::Unknown(number)) => self.learn(*number, other),
            (Type::Dynamic | Type::Faulty, _) | (_, Type::Dynamic | Type::Faulty) => true,
            (Type::Null, other) | (other, Type::Null) => other.is_nullable(),
            (Type::List(left), Type::List(right)) | (Type::Optional(left), Type::Optional(right)) => {
                self.agree(left, right)
            }
            (Type::Map(left_key, left), Type::Map(right_key, right)) => {
                self.agree(left_key, right_key) && self.agree(left, right)
            }
            _ => false,
        }
    }

    /// An unknown that has met two types that agree takes the wider.
    fn learn(&mut self, number: usize, other: &Type) -> bool {
        let found = match self.found[number].clone() {
            None => self.known(other),
            Some(earlier) if self.agree(&earlier, other) => wider(&self.known(&earlier), &self.known(other)),
            Some(_) => return false,
        };
        if contains(&found, number) {
            return found == Type::Unknown(number);
        }
        self.replaced.push((number, self.found[number].replace(found)));
        true
    }
}

fn wider(left: &Type, right: &Type) -> Type {
    match (left, right) {
        (_, Type::Dynamic) | (Type::Null | Type::Faulty, _) => right.clone(),
        (Type::List(left), Type::List(right)) => Type::list(wider(left, right)),
        (Type::Optional(left), Type::Optional(right)) => Type::optional(wider(left, right)),
        (Type::Map(left_key, left), Type::Map(right_key, right)) => {
            Type::map(wider(left_key, right_key), wider(left, right))
        }
        _ => left.clone(),
    }
}

fn contains(ty: &Type, number: usize) -> bool {
    match ty {
        Type::List(inner) | Type::Optional(inner) => contains(inner, number),
        Type::Map(key, value) => contains(key, number) || contains(value, number),
        _ => *ty == Type::Unknown(number),
    }
}
