//! NetworkPolicies.

use towtank_model::addresses::network_of;
use towtank_model::selector::LabelSelector;
use towtank_model::{Timestamp, Value, value};

use super::check::{Field, parse_network};
use super::defaults::Defaults;
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("Pod-Selector"), Column::AGE];

/// Each list of rules, and the field in which its rules name their peers.
const DIRECTIONS: [(&str, &str); 2] = [("ingress", "from"), ("egress", "to")];

pub(super) struct NetworkPolicies;

impl Rules for NetworkPolicies {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| {
            let types = if spec["egress"].is_null() { value!(["Ingress"]) } else { value!(["Ingress", "Egress"]) };
            spec.fill("policyTypes", types);
            for (direction, _) in DIRECTIONS {
                spec.edit_each(direction, |rule| rule.edit_each("ports", |port| port.fill("protocol", "TCP")));
            }
        });
    }

    fn check(&self, object: Field, _: &Value) {
        let spec = object.at("spec");
        spec.at("podSelector").label_selector();
        for (direction, peers) in DIRECTIONS {
            spec.each(direction, |rule| {
                rule.each("ports", check_port);
                rule.each(peers, check_peer);
            });
        }
        let types = spec.at("policyTypes");
        if types.items().len() > 2 {
            return types.invalid("may not specify more than two policyTypes");
        }
        types.each_item().for_each(|each| _ = each.one_of(&["Ingress", "Egress"]));
    }

    fn warn(&self, object: Field, _: &Value) {
        for (direction, peers) in DIRECTIONS {
            object.at("spec").each(direction, |rule| rule.each(peers, |peer| peer.with("ipBlock", warn_of_block)));
        }
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let selector = LabelSelector::from_value(&tree["spec"]["podSelector"])
            .map_or("<error>".into(), |selector| selector.to_string());
        value!({"cells": [table::name(tree), table::or_none(&selector), table::age(tree, now)]})
    }
}

fn check_port(entry: Field) {
    entry.at("protocol").one_of(&["TCP", "UDP", "SCTP"]);
    let (port, end) = (entry.at("port"), entry.at("endPort"));
    if port.as_int().is_some() {
        port.port_number();
        let is_ordered = end.is_null() || end.number() >= port.number();
        end.holding(&port).must(is_ordered, "must be greater than or equal to `port`");
        end.port_number();
    } else {
        let state = if port.is_null() { "not specified" } else { "non-numeric" };
        end.must(false, format_args!("may not be specified when `port` is {state}"));
        port.port_number_or_name();
    }
}

fn check_peer(peer: Field) {
    let selectors = peer.any_of(&[
        ("podSelector", |selector| selector.label_selector()),
        ("namespaceSelector", |selector| selector.label_selector()),
    ]);
    match (selectors, peer.any_of(&[("ipBlock", check_block)])) {
        (0, 0) => peer.required("must specify a peer"),
        (1.., 1..) => peer.forbidden("may not specify both ipBlock and another peer"),
        _ => {}
    }
}

fn check_block(block: Field) {
    let Some((address, length)) = parse_network(block.at("cidr").require().ip_network().text()) else { return };
    block.each("except", |exception| {
        if let Some((inner, inner_length)) = parse_network(exception.ip_network().text()) {
            let is_within = inner_length > length && network_of(inner, length) == network_of(address, length);
            exception.must(is_within, "must be a strict subset of `cidr`");
        }
    });
}

fn warn_of_block(block: Field) {
    block.at("cidr").warn_of_odd_network();
    block.each("except", |exception| exception.warn_of_odd_network());
}
