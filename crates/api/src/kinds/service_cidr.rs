//! ServiceCIDRs.

use towtank_model::{Timestamp, Value, value};

use super::check::{Field, parse_network, standard_network};
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("CIDRs"), Column::AGE];

pub(super) struct ServiceCidrs;

impl Rules for ServiceCidrs {
    fn keeps_status_on_create(&self) -> bool {
        true
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let (ranges, before) = (object.down("spec.cidrs"), &old["spec"]["cidrs"]);
        if old.is_null() {
            return check_ranges(ranges);
        }
        let counts = (before.items().len(), ranges.items().len());
        let is_upgrade = counts == (1, 2);
        if counts.0 != counts.1 && !is_upgrade {
            return ranges.invalid("field is immutable");
        }
        ranges.each_item().zip(before.items()).for_each(|(range, earlier)| _ = range.immutable(earlier));
        if is_upgrade {
            check_ranges(ranges);
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let ranges = table::joined(tree["spec"]["cidrs"].items().iter().map(Value::text));
        value!({"cells": [table::name(tree), ranges, table::age(tree, now)]})
    }
}

fn check_ranges(ranges: Field) {
    if ranges.require_because("at least one CIDR required").items().len() > 2 {
        return ranges.holding(&value!({"CIDRs": ranges.value})).invalid("may only hold up to 2 values");
    }
    ranges.each_item().for_each(|range| _ = range.must_be(standard_network));
    let [first, second] = [0, 1].map(|index| parse_network(ranges[index].text()).map(|(address, _)| address.is_ipv4()));
    let rule = "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64";
    ranges.must(first.is_none() || first != second, rule);
}
