//! The checks that these kinds share.

use towtank_model::{Value, names};

use crate::kinds::check::{Field, Seen, formats};
use crate::kinds::pod::storage_drivers::check_driver_name;

/// The limit of most lists.
pub(super) const MOST_ITEMS: usize = 32;
const MOST_OPAQUE_BYTES: usize = 10 << 10;

pub(super) fn check_list(list: Field, most: usize, check: impl FnMut(Field)) {
    list.each_item().for_each(check);
    list.at_most_items(most);
}

/// The items must differ in their field `key`, or in themselves if there is none.
pub(super) fn check_set(list: Field, most: usize, key: Option<&str>, check: impl FnMut(Field)) {
    check_list(list, most, check);
    let mut seen = Seen::default();
    for item in list.each_item() {
        key.map_or(item, |key| item.at(key)).or_empty().unique_in(&mut seen);
    }
}

pub(super) fn check_label(name: Field) {
    name.or_empty().must_be(names::dns_label);
}

pub(super) fn check_pool_name(name: Field) {
    for part in name.require().at_most_bytes(253).as_str().into_iter().flat_map(|text| text.split('/')) {
        name.holding(&part.into()).must_be(names::dns_subdomain);
    }
}

/// Of an attribute or a capacity.
pub(super) fn check_property_name(name: Field) {
    let check_identifier = |text: &str| _ = name.holding(&text.into()).at_most_bytes(32).must_be(formats::c_identifier);
    match name.text().split_once('/') {
        None if name.is_zero() => name.required("name required"),
        None => check_identifier(name.text()),
        // Kubernetes lets these through.
        Some((_, rest)) if rest.contains('/') => {}
        Some((domain, identifier)) => {
            match domain {
                "" => name.required("the domain must not be empty"),
                _ => check_driver_name(name.holding(&domain.into())),
            }
            match identifier {
                "" => name.required("the name must not be empty"),
                _ => check_identifier(identifier),
            }
        }
    }
}

pub(super) fn check_configuration(configuration: Field) {
    configuration.at("opaque").require();
    configuration.with("opaque", |opaque| {
        check_driver_name(opaque.at("driver").or_empty());
        check_opaque(opaque.at("parameters"));
    });
}

pub(super) fn check_opaque(data: Field) {
    if data.is_null() {
        data.required("");
    } else if data.value.to_string().len() > MOST_OPAQUE_BYTES {
        data.too_long(MOST_OPAQUE_BYTES);
    } else {
        data.holding(&Value::from("<value omitted>")).must(data.as_map().is_some(), "must be a valid JSON object");
    }
}
