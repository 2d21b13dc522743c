//! Groups and their versions, in the order by which clients choose between them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use towtank_model::names::split_api_version;

use crate::catalog::{Catalog, GroupVersion, maturity};

pub struct Group<'a> {
    pub name: &'a str,
    /// Never empty. The first is the preferred one.
    pub versions: Vec<&'a GroupVersion>,
}

impl<'a> Group<'a> {
    fn new(name: &'a str, mut versions: Vec<&'a GroupVersion>) -> Group<'a> {
        versions.sort_by_key(|version| {
            let name = split_api_version(&version.api_version).1;
            (Reverse(maturity(name)), name)
        });
        Group { name, versions }
    }

    pub fn named(catalog: &'a Catalog, name: &'a str) -> Option<Group<'a>> {
        let is_ours = |version: &&GroupVersion| split_api_version(&version.api_version).0 == name;
        let versions: Vec<_> = catalog.group_versions.iter().filter(is_ours).collect();
        (!versions.is_empty()).then(|| Group::new(name, versions))
    }

    /// Built-in groups in the catalog's order, then custom ones by name.
    pub fn all_but_core(catalog: &'a Catalog) -> Vec<Group<'a>> {
        let mut by_name: BTreeMap<&str, (usize, Vec<&GroupVersion>)> = BTreeMap::new();
        for (place, version) in catalog.group_versions.iter().enumerate() {
            let is_custom = version.resources.iter().all(|served| served.custom.is_some());
            let rank = if is_custom { usize::MAX } else { place };
            by_name.entry(split_api_version(&version.api_version).0).or_insert((rank, Vec::new())).1.push(version);
        }
        by_name.remove("");
        let mut ranked: Vec<_> = by_name.into_iter().collect();
        ranked.sort_by_key(|(_, (rank, _))| *rank);
        ranked.into_iter().map(|(name, (_, versions))| Group::new(name, versions)).collect()
    }
}
