//! Volumes whose drivers are gone, or whose files hide each other.

use std::fmt;

use towtank_model::Value;

use super::{MOST_COMPARED, warn_of_fraction};
use crate::kinds::check::Field;

/// The field, as the warning spells it, and what became of it.
const RETIRED: [(&str, &str); 9] = [
    ("photonPersistentDisk", "v1.11, non-functional in v1.16+"),
    ("gitRepo", "v1.11, and disabled by default in v1.33+"),
    ("scaleIO", "v1.16, non-functional in v1.22+"),
    ("flocker", "v1.22, non-functional in v1.25+"),
    ("storageOS", "v1.22, non-functional in v1.25+"),
    ("quobyte", "v1.22, non-functional in v1.25+"),
    ("glusterfs", "v1.25, non-functional in v1.26+"),
    ("cephfs", "v1.28, non-functional in v1.31+"),
    ("rbd", "v1.28, non-functional in v1.31+"),
];

pub(super) fn warn(volumes: Field) {
    for volume in volumes.each_item() {
        warn_of_retired_sources(volume, &[]);
        volume.with("ephemeral", |source| warn_of_claim_spec(source.down("volumeClaimTemplate.spec")));
    }
    volumes.each_item().for_each(|volume| warn_of_overlaps(volume.unplaced()));
}

pub(crate) fn warn_of_retired_sources(volume: Field, spared: &[&str]) {
    for (source, fate) in RETIRED.into_iter().filter(|(source, _)| !spared.contains(source)) {
        if volume.entries().keys().any(|key| key.eq_ignore_ascii_case(source)) {
            volume.at(source).warn(format_args!("deprecated in {fate}"));
        }
    }
}

pub(crate) fn warn_of_claim_spec(spec: Field) {
    let resources = spec.at("resources");
    ["requests", "limits"].iter().for_each(|side| warn_of_fraction(resources.at(side).key("storage")));
}

/// Something that puts files in a volume.
#[derive(Clone, Copy)]
struct Source<'a> {
    title: &'static str,
    value: &'a Value,
}

impl<'a> Source<'a> {
    /// That of a volume, or of one of a projected volume's sources.
    fn of(holder: &'a Value) -> Option<Source<'a>> {
        let kinds = [
            ("configMap", "ConfigMap"),
            ("secret", "Secret"),
            ("downwardAPI", "DownwardAPI"),
            ("serviceAccountToken", "ServiceAccountToken"),
        ];
        kinds.into_iter().find_map(|(field, title)| Some(Source { title, value: holder.get(field)? }))
    }

    fn paths(self) -> impl Iterator<Item = &'a str> {
        let files = self.value["items"].items().iter().chain([self.value]);
        files.map(|file| file["path"].text().trim_end_matches('/')).filter(|path| !path.is_empty())
    }
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.value.get("name").or(self.value.get("secretName")) {
            Some(name) => write!(formatter, "{} {name}", self.title),
            None => formatter.write_str(self.title),
        }
    }
}

fn warn_of_overlaps(volume: Field) {
    let (name, only) = (&volume["name"], Source::of(&volume));
    let projections = volume["projected"]["sources"].items();
    for _ in projections.iter().filter(|projection| projection.is_zero()) {
        volume.warn(format_args!("volume {name} (Projected) has no sources provided"));
    }
    let sources = only.into_iter().chain(projections.iter().filter_map(Source::of));
    let files: Vec<_> = sources.flat_map(|source| source.paths().map(move |path| (path, source))).collect();
    let contains = |outer: &str, inner: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    for (index, (path, source)) in files.iter().enumerate() {
        let earlier = files[..index.min(MOST_COMPARED)].iter();
        for (other, other_source) in earlier.filter(|(other, _)| contains(path, other) || contains(other, path)) {
            if only.is_some() {
                volume.warn(format_args!("volume {name} ({source}): overlapping paths: {path:?} with {other:?}"));
            } else {
                volume.warn(format_args!(
                    "volume {name} (Projected): overlapping paths: {path:?} ({source}) with {other:?} ({other_source})"
                ));
            }
        }
    }
}
