//! LimitRanges.

use std::collections::BTreeSet;

use towtank_model::resources::can_overcommit;
use towtank_model::views::Read;
use towtank_model::{ApiError, Quantity, Value, names};

use super::check::{Field, Seen};
use super::defaults::Defaults;
use super::resource_names::{check_container_resource, check_resource};
use super::{Rules, Surroundings};

const LISTS: [&str; 5] = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"];

/// A list that may not exceed another, the list that is blamed, the one whose amount is shown, and the words for both.
const ORDER: [[&str; 6]; 6] = [
    ["min", "max", "min", "min", "min", "max"],
    ["min", "defaultRequest", "defaultRequest", "defaultRequest", "min", "default request"],
    ["defaultRequest", "max", "defaultRequest", "defaultRequest", "default request", "max"],
    ["defaultRequest", "default", "defaultRequest", "defaultRequest", "default request", "default limit"],
    ["min", "default", "default", "min", "min", "default"],
    ["default", "max", "default", "max", "default", "max"],
];

pub(super) struct LimitRanges;

impl Rules for LimitRanges {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| spec.edit_each("limits", default_limit));
    }

    /// Alone among the kinds, it may come without a name.
    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        tree["metadata"].fill("name", surroundings.seed.with("name").uid());
        Ok(())
    }

    fn check(&self, object: Field, _: &Value) {
        let mut types = Seen::default();
        for limit in object.down("spec.limits").each_item() {
            let ty = limit.at("type").must_be(names::qualified_name);
            let is_standard = matches!(ty.text(), "Pod" | "Container" | "PersistentVolumeClaim");
            let is_named = is_standard || ty.text().contains('/') || !names::qualified_name(ty.text()).is_empty();
            ty.must(is_named, "must be a standard limit type or fully qualified").unique_in(&mut types);
            check_limit(limit);
        }
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }
}

fn default_limit(limit: &mut Value) {
    if limit["type"] == "Container" {
        for (source, list) in [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")] {
            for (name, amount) in limit[source].entries().clone().iter() {
                limit[list].fill(name, amount);
            }
        }
    }
    LISTS.iter().for_each(|list| limit.round_quantities(list));
}

fn check_limit(limit: Field) {
    let (ty, mut checked) = (limit.value["type"].text(), limit.value.clone());
    for list in LISTS {
        if ty == "Pod" && list.starts_with("default") {
            limit.at(list).forbid("may not be specified when `type` is 'Pod'");
            checked.remove(list);
            continue;
        }
        if list == "maxLimitRequestRatio" && ty == "PersistentVolumeClaim" {
            check_storage_is_bounded(limit);
        }
        for (name, amount) in limit.at(list).each_entry() {
            match ty {
                "Pod" | "Container" => check_container_resource(amount.holding(&name.into())),
                _ => _ = check_resource(amount.holding(&name.into())),
            }
        }
    }
    let names: BTreeSet<_> = LISTS.iter().flat_map(|list| checked[*list].entries().keys()).collect();
    names.into_iter().for_each(|name| check_amounts_agree(limit.holding(&checked), name));
}

fn check_storage_is_bounded(limit: Field) {
    if limit["min"]["storage"].is_null() && limit["max"]["storage"].is_null() {
        limit.at("limits").required("either minimum or maximum storage value is required, but neither was provided");
    }
}

fn check_amounts_agree(limit: Field, name: &str) {
    let amount = |list: &str| limit[list].get(name).map(Quantity::read);
    for [lower, upper, blamed, shown, lower_words, upper_words] in ORDER {
        if let Some((low, high)) = amount(lower).zip(amount(upper)).filter(|(low, high)| low > high) {
            let complaint = format_args!("{lower_words} value {low} is greater than {upper_words} value {high}");
            limit.at(blamed).key(name).holding(&limit[shown][name]).invalid(complaint);
        }
    }
    if let Some(ratio) = amount("maxLimitRequestRatio") {
        let (ratios, one) = (limit.at("maxLimitRequestRatio"), Quantity::from_units(1));
        ratios.key(name).must(ratio >= one, format_args!("ratio {ratio} is less than 1"));
        let widest = amount("max").zip(amount("min")).map(|(most, least)| most.ratio_to(least));
        if let Some(widest) = widest.filter(|widest| ratio.ratio_to(one) > *widest) {
            ratios.key(name).invalid(format_args!("ratio {ratio} is greater than max/min = {widest:.6}"));
        }
    }
    if let Some((most, request)) = amount("default").zip(amount("defaultRequest")) {
        let complaint = format_args!("default value {most} must equal to defaultRequest value {request} in {name}");
        limit.at("defaultRequest").key(name).must(most == request || can_overcommit(name), complaint);
    }
}
