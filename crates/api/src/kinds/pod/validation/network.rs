//! A Pod's ports on its Node, and how it resolves names.

use rustc_hash::FxHashSet;
use towtank_model::names;

use crate::kinds::check::{Field, formats};

/// Among containers that run at the same time.
pub(super) fn check_host_ports<'v, 'p>(containers: impl Iterator<Item = Field<'v, 'p>>) {
    let mut seen = FxHashSet::default();
    for container in containers {
        container.each("ports", |port| {
            let Some(number) = port["hostPort"].as_int() else { return };
            let (protocol, address) = (port.at("protocol").text(), port.at("hostIP").text());
            if !seen.insert((protocol, address, number)) {
                port.at("hostPort").holding(&format!("{protocol}/{address}/{number}").into()).duplicate("");
            }
        });
    }
}

pub(super) fn check_host_network(spec: Field) {
    for container in spec.at("containers").only_if(!spec["hostNetwork"].is_zero()).each_item() {
        container.each("ports", |port| {
            let is_same = port["hostPort"] == port["containerPort"];
            port.at("hostPort").must(is_same, "must match `containerPort` when `hostNetwork` is true");
        });
    }
}

pub(super) fn check_dns(spec: Field) {
    let config = spec.at("dnsConfig");
    let (servers, searches) = (config.at("nameservers"), config.at("searches"));
    if spec["dnsPolicy"] == "None" && config.is_null() {
        return config.required("must provide `dnsConfig` when `dnsPolicy` is None");
    }
    if spec["dnsPolicy"] == "None" && servers.is_null() {
        return servers.required("must provide at least one DNS nameserver when `dnsPolicy` is None");
    }
    servers.must(servers.items().len() <= 3, "must not have more than 3 nameservers");
    servers.each_item().for_each(|server| _ = server.ip_address());
    searches.must(searches.items().len() <= 32, "must not have more than 32 search paths");
    let with_spaces: usize = searches.items().iter().map(|domain| domain.text().len() + 1).sum();
    searches.must(with_spaces <= 2049, "must not have more than 2048 characters (including spaces) in the search list");
    for search in searches.each_item().filter(|search| **search != ".") {
        let domain = search.text();
        search.holding(&domain.strip_suffix('.').unwrap_or(domain).into()).must_be(formats::search_domain);
    }
    config.each("options", |option| _ = option.holding(&option["name"]).require_because("must not be empty"));
}

pub(super) fn check_host_alias(alias: Field) {
    alias.at("ip").ip_address();
    alias.each("hostnames", |name| _ = name.must_be(names::dns_subdomain));
}
