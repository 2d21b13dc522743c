use std::fmt;

use crate::{Map, Str, Value};

/// Requirements that must all hold. With none, everything matches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LabelSelector(pub Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub key: Str,
    pub operator: Operator,
    pub values: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Equals,
    NotEquals,
    In,
    NotIn,
    Exists,
    DoesNotExist,
    GreaterThan,
    LessThan,
}

impl Requirement {
    /// Reads one of `matchExpressions`. `None` for an operator that does not exist.
    pub fn from_expression(expression: &Value) -> Option<Requirement> {
        let operator = match expression["operator"].text() {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            "Gt" => Operator::GreaterThan,
            "Lt" => Operator::LessThan,
            _ => return None,
        };
        let values = expression["values"].items().iter().map(Value::to_str).collect();
        Some(Requirement { key: expression["key"].to_str(), operator, values })
    }

    pub fn matches(&self, labels: &Map) -> bool {
        self.accepts(labels.text(&self.key))
    }

    /// Whether the label's value, or its absence, satisfies the requirement.
    pub fn accepts(&self, label: Option<&str>) -> bool {
        let is_listed = || label.is_some_and(|label| self.values.iter().any(|value| value == label));
        let order = || Some(label?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::Equals | Operator::In => is_listed(),
            Operator::NotEquals | Operator::NotIn => !is_listed(),
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::GreaterThan => order().is_some_and(|order| order.is_gt()),
            Operator::LessThan => order().is_some_and(|order| order.is_lt()),
        }
    }
}

impl LabelSelector {
    /// Reads `matchLabels` and `matchExpressions`. `None`, which matches nothing, for null or an unknown operator.
    pub fn from_value(selector: &Value) -> Option<LabelSelector> {
        let LabelSelector(mut requirements) =
            LabelSelector::from_labels(selector.as_map()?.get("matchLabels").unwrap_or(&Value::Null).entries());
        for expression in selector["matchExpressions"].items() {
            requirements.push(Requirement::from_expression(expression)?);
        }
        requirements.sort_by(|left, right| left.key.cmp(&right.key));
        Some(LabelSelector(requirements))
    }

    /// A selector in the plain form that Services and `nodeSelector` use.
    pub fn from_labels(labels: &Map) -> LabelSelector {
        let equals = |(key, value): (&Str, &Value)| Requirement {
            key: key.clone(),
            operator: Operator::Equals,
            values: vec![value.to_str()],
        };
        LabelSelector(labels.iter().map(equals).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &Map) -> bool {
        self.0.iter().all(|requirement| requirement.matches(labels))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut values = self.values.clone();
        values.sort();
        let (key, values) = (&self.key, values.join(","));
        match self.operator {
            Operator::Equals => write!(formatter, "{key}={values}"),
            Operator::NotEquals => write!(formatter, "{key}!={values}"),
            Operator::In => write!(formatter, "{key} in ({values})"),
            Operator::NotIn => write!(formatter, "{key} notin ({values})"),
            Operator::Exists => write!(formatter, "{key}"),
            Operator::DoesNotExist => write!(formatter, "!{key}"),
            Operator::GreaterThan => write!(formatter, "{key}>{values}"),
            Operator::LessThan => write!(formatter, "{key}<{values}"),
        }
    }
}

/// The syntax of `kubectl -l`.
impl fmt::Display for LabelSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(Requirement::to_string).collect::<Vec<_>>().join(","))
    }
}
