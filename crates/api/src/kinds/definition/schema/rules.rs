//! A schema's rules must compile, and be cheap enough on the largest object that the schema allows.

use std::cmp::Reverse;

use towtank_cel::{Program, Shape};
use towtank_model::Value;

use crate::kinds::check::Field;
use crate::kinds::custom::schema::{LIST_TYPE, RULES, Rule, Schema};

const MOST_FOR_A_RULE: u64 = 10_000_000;
const MOST_FOR_A_SCHEMA: u64 = 100_000_000;
const MOST_BLAMED: usize = 4;

#[derive(Clone, Copy)]
struct Place<'a> {
    /// How many values one object can have here, if the schema bounds that.
    most_values: Option<u64>,
    /// The outermost list around it whose items have no earlier selves.
    without_history: Option<&'a str>,
}

#[derive(Default)]
struct Costs {
    /// Whether some keyword is misused. The rules on and around it are then left alone.
    has_misuse: bool,
    total: u64,
    /// Each that takes a hundredth of the limit, with its path.
    large: Vec<(u64, String)>,
}

pub(super) fn check(root: Field, schema: &Schema, has_misuse: bool) {
    let mut costs = Costs { has_misuse, ..Costs::default() };
    costs.check(root, schema, Place { most_values: Some(1), without_history: None });
    if costs.total > MOST_FOR_A_SCHEMA {
        costs.large.sort_by_key(|(cost, _)| Reverse(*cost));
        for (_, path) in costs.large.iter().take(MOST_BLAMED) {
            let blame = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
            root.unplaced().at(path).forbidden(blame);
        }
        let what = format!("{RULES} estimated rule cost total for entire OpenAPIv3 schema");
        root.forbidden(excess(&what, costs.total, MOST_FOR_A_SCHEMA));
    }
}

impl Costs {
    fn check(&mut self, keywords: Field, schema: &Schema, place: Place) {
        let times = |bound: &str| Some(place.most_values?.saturating_mul(schema[bound].as_int()?.max(0) as u64));
        let forgets = schema.items.is_some() && schema[LIST_TYPE] != "map";
        let path = (forgets && place.without_history.is_none()).then(|| keywords.to_string());
        let without_history = place.without_history.or(path.as_deref());
        if let Some(values) = &schema.others {
            self.check(
                keywords.at("additionalProperties"),
                values,
                Place { most_values: times("maxProperties"), ..place },
            );
        }
        for (name, property) in &schema.properties {
            self.check(keywords.at("properties").key(name), property, place);
        }
        if let Some(items) = &schema.items {
            self.check(keywords.at("items"), items, Place { most_values: times("maxItems"), without_history });
        }
        if self.has_misuse && schema.is(RULES) && super::keywords::has_misuse(keywords.value) {
            return;
        }
        keywords.with(RULES, |fields| match schema.compiled_rules() {
            Some((shape, rules)) => {
                fields.each_item().zip(rules).for_each(|(field, rule)| self.check_rule(field, rule, shape, place))
            }
            None => fields.internal_error(format_args!(
                "internal error: failed to construct type information for {RULES} rules: unable to convert structural \
                 schema to CEL declarations"
            )),
        });
    }

    fn check_rule(&mut self, field: Field, rule: &Rule, shape: &Shape, place: Place) {
        let values = place.most_values.unwrap_or_else(|| shape.most_in_a_request());
        let mut check = |name, program: &Result<Program, String>, times: u64| match program {
            Ok(program) => self.add(field.at(name), name, program.estimated_cost(shape).saturating_mul(times)),
            Err(faults) => field.at(name).invalid_shown_as(as_in_go(field.value), faults),
        };
        check("rule", &rule.test, values);
        rule.message.iter().for_each(|message| check("messageExpression", message, 1));
        match place.without_history {
            _ if !rule.looks_back() => {
                _ = field.at("optionalOldSelf").must(false, "may not be set if oldSelf is not used in rule")
            }
            Some(path) => field.at("rule").invalid(format_args!(
                "oldSelf cannot be used on the uncorrelatable portion of the schema within {path}"
            )),
            None => {}
        }
    }

    fn add(&mut self, expression: Field, name: &str, cost: u64) {
        if cost > MOST_FOR_A_RULE {
            expression.forbidden(excess(&format!("estimated {name} cost"), cost, MOST_FOR_A_RULE));
        }
        self.total = self.total.saturating_add(cost);
        if cost >= MOST_FOR_A_SCHEMA / 100 {
            self.large.push((cost, expression.to_string()));
        }
    }
}

fn excess(what: &str, cost: u64, limit: u64) -> String {
    let factor = match cost as f64 / limit as f64 {
        factor if factor > 100.0 => "more than 100".into(),
        factor if factor < 1.5 => format!("{factor:.6}"),
        factor => format!("{factor:.1}"),
    };
    format!(
        "{what} exceeds budget by factor of {factor}x (try simplifying the rule, or adding maxItems, maxProperties, and \
         maxLength where arrays, maps, and strings are declared)"
    )
}

fn as_in_go(rule: &Value) -> String {
    let [test, message, expression, path] =
        ["rule", "message", "messageExpression", "fieldPath"].map(|name| Value::from(rule[name].text()));
    format!(
        r#"{{"Rule":{test},"Message":{message},"MessageExpression":{expression},"Reason":{},"FieldPath":{path},"OptionalOldSelf":{}}}"#,
        rule["reason"], rule["optionalOldSelf"]
    )
}
