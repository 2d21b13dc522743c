//! ValidatingAdmissionPolicies.

use towtank_model::{Timestamp, Value, names, value};

use super::expressions::{Purpose, Scope};
use super::{FAILURE_POLICIES, matching};
use crate::kinds::check::{Field, Seen, formats};
use crate::kinds::{Column, Defaults, Rules, table};

const MOST_ANNOTATIONS: usize = 20;
const LONGEST_ANNOTATION_SOURCE: usize = 5 << 10;

pub(crate) struct Policies;

impl Rules for Policies {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| {
            spec.fill("failurePolicy", "Fail");
            spec.edit("matchConstraints", matching::set_defaults);
        });
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        if object["spec"] != old["spec"] {
            check_spec(object.at("spec"), object["metadata"]["name"].text());
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        for warning in object.down("status.typeChecking.expressionWarnings").each_item() {
            warning.at("warning").require();
            require_text(warning.at("fieldRef"), "");
        }
        object.down("status.conditions").conditions();
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::integer("Validations"), Column::text("ParamKind"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let params = match &tree["spec"]["paramKind"] {
            Value::Null => "<unset>".into(),
            kind => format!("{}/{}", kind["apiVersion"].text(), kind["kind"].text()),
        };
        let count = tree["spec"]["validations"].items().len() as i64;
        value!({"cells": [table::name(tree), count, params, table::age(tree, now)]})
    }
}

fn require_text<'v, 'p>(field: Field<'v, 'p>, detail: &str) -> Field<'v, 'p> {
    field.only_if(!field.text().trim().is_empty()).require_because(detail)
}

fn check_spec(spec: Field, name: &str) {
    spec.at("failurePolicy").one_of(FAILURE_POLICIES);
    spec.with("paramKind", check_param_kind);
    spec.at("matchConstraints").require();
    spec.with("matchConstraints", |constraints| {
        matching::check(constraints);
        constraints.at("resourceRules").require();
    });
    let has_params = !spec["paramKind"].is_null();
    matching::check_conditions(spec.at("matchConditions"), &Scope::of_policy(has_params, false));

    let mut scope = Scope::of_policy(has_params, !spec["variables"].is_zero());
    spec.each("variables", |variable| {
        let name = require_text(variable.at("name"), "name is not specified");
        let is_valid = formats::c_identifier(name.text()).is_empty() && !towtank_cel::is_reserved(name.text());
        name.must(is_valid, "must be a valid CEL identifier");
        require_text(variable.at("expression"), "expression is not specified")
            .must_pass(|source| scope.define(name.text(), source));
    });
    let lists = ["validations", "auditAnnotations"].map(|list| spec.at(list));
    if lists.iter().all(|list| list.is_zero()) {
        lists.iter().for_each(|list| list.required("validations or auditAnnotations must contain at least one item"));
    }
    spec.each("validations", |validation| check_validation(validation, &scope));
    check_annotations(spec.at("auditAnnotations"), name, &scope);
}

fn check_param_kind(kind: Field) {
    let whole = kind.at("apiVersion").require();
    let (group, version) = names::split_api_version(whole.text());
    let check_part = |part: &str, format: fn(&str) -> Vec<String>| {
        whole.holding(&part.into()).only_if(!part.is_empty()).must_be(|part| formats::as_one(format(part), ","));
    };
    if version.contains('/') {
        whole.invalid(format_args!("unexpected GroupVersion string: {}", whole.text()));
    } else {
        check_part(group, names::dns_subdomain);
        whole.must(!version.is_empty(), "version must be specified");
        check_part(version, names::dns_1035_label);
    }
    kind.at("kind").require().must_be(formats::kind_name);
}

fn check_validation(validation: Field, scope: &Scope) {
    require_text(validation.at("expression"), "expression is not specified")
        .must_pass(|source| scope.compile(source, Purpose::Test));
    let not_blank = |name: &'static str| {
        let has_text = !validation[name].text().trim().is_empty();
        validation.at(name).must(has_text, "must be non-empty if specified").only_if(has_text)
    };
    not_blank("messageExpression").must_pass(|source| scope.compile(source, Purpose::Message));
    let message = not_blank("message");
    message.must(!message.text().trim().contains(['\n', '\r']), "must not contain line breaks");
    validation.at("reason").one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
}

fn check_annotations(annotations: Field, policy: &str, scope: &Scope) {
    let is_few = annotations.items().len() <= MOST_ANNOTATIONS;
    annotations.must(is_few, format_args!("must not have more than {MOST_ANNOTATIONS} auditAnnotations"));
    let mut seen = Seen::default();
    for annotation in annotations.each_item() {
        let key = annotation.at("key").or_empty().must(!policy.is_empty(), "requires metadata.name be non-empty");
        key.holding(&format!("{policy}/{}", key.text()).into())
            .only_if(!policy.is_empty())
            .must_be(names::qualified_name);
        let source = require_text(annotation.at("valueExpression"), "valueExpression is not specified");
        if source.text().trim().len() > LONGEST_ANNOTATION_SOURCE {
            source.required(format_args!("must not exceed {LONGEST_ANNOTATION_SOURCE} bytes in length"));
        } else {
            source.must_pass(|source| scope.compile(source.trim(), Purpose::AuditAnnotation));
        }
        key.unique_in(&mut seen);
    }
}
