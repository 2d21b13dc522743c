//! Written lists and maps, whose elements Kubernetes wants to be of one type.

use cel::common::ast::{EntryExpr, IdedExpr, ListExpr, MapExpr};

use super::Checker;
use crate::Type;
use crate::library::printing;
use crate::tree::{Element, Node, Step};

impl Checker<'_> {
    pub(super) fn list(&mut self, list: ListExpr) -> Node {
        let mut common = None;
        let is_optional = |place| list.optional_indices.binary_search(&place).is_ok();
        let items = list.elements.into_iter().enumerate();
        let items = items.map(|(place, item)| self.element(item, is_optional(place), &mut common)).collect();
        Node { ty: Type::list(common.unwrap_or_else(|| self.unknowns.fresh())), step: Step::List(items) }
    }

    pub(super) fn map(&mut self, map: MapExpr) -> Node {
        let (mut keys, mut values, mut entries) = (None, None, Vec::new());
        for entry in map.entries {
            if let EntryExpr::MapEntry(entry) = entry.expr {
                let key = self.element(entry.key, false, &mut keys).node;
                entries.push((key, self.element(entry.value, entry.optional, &mut values)));
            }
        }
        let [key, value] = [keys, values].map(|common| common.unwrap_or_else(|| self.unknowns.fresh()));
        Node { ty: Type::map(key, value), step: Step::Map(entries) }
    }

    fn element(&mut self, expression: IdedExpr, is_optional: bool, common: &mut Option<Type>) -> Element {
        let (id, node) = (expression.id, self.check(expression));
        let mut ty = node.ty.clone();
        if is_optional {
            let inner = self.unknowns.fresh();
            self.expect(id, &Type::optional(inner.clone()), &ty);
            ty = if ty == Type::Dynamic { ty } else { self.unknowns.known(&inner) };
        }
        let earlier = common.get_or_insert_with(|| ty.clone());
        self.unknowns.unify([(&*earlier, &ty)]);
        let (expected, found) = (self.unknowns.known(earlier), self.unknowns.known(&ty));
        if expected != found && self.allows_mixed_literals {
            *earlier = Type::Dynamic;
        } else if expected != found && expected != Type::Faulty && found != Type::Faulty {
            self.mismatch(id, &expected, &found);
        }
        Element { node, is_optional }
    }

    /// A written template of `format` must fit a written list of operands.
    pub(super) fn check_template(&self, template: &str, operands: &[Element]) -> Result<(), String> {
        let (clauses, _) = printing::clauses(template)?;
        let verbs: Vec<char> = clauses.iter().map(|clause| clause.verb).filter(|verb| *verb != '%').collect();
        for (place, verb) in verbs.iter().enumerate() {
            let operand = operands.get(place).ok_or_else(|| format!("index {place} out of range"))?;
            let ty = self.unknowns.known(&operand.node.ty);
            let fits = match ty {
                Type::Dynamic | Type::Unknown(_) | Type::Faulty => true,
                Type::Int | Type::Uint => "sdboxX".contains(*verb),
                Type::Text => "sxXfe".contains(*verb),
                Type::Double => "sfe".contains(*verb),
                Type::Bytes => "sxX".contains(*verb),
                Type::Bool => "sb".contains(*verb),
                Type::Optional(_) | Type::Object(_) | Type::Opaque(_) => false,
                _ => *verb == 's',
            };
            if !fits {
                return Err(format!("error during formatting: %{verb} cannot print a {ty}"));
            }
        }
        match (verbs.len(), operands.len()) {
            (wanted, given) if wanted < given => {
                Err(format!("too many arguments supplied to string.format (expected {wanted}, got {given})"))
            }
            _ => Ok(()),
        }
    }
}
