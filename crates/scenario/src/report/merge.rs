//! Joins the shards' parts into the report that one machine would have given.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::part::{Content, Part};
use super::{Origin, Report};
use crate::file::Identity;
use crate::{Problem, Shard};

const MOST_NAMED: usize = 12;

/// Takes each shard's part once, in any order. Where shards named the scenario by different paths, the first's shows.
pub fn merge_parts(paths: &[PathBuf]) -> Result<(Report, Origin), Problem> {
    let mut parts = BTreeMap::<Shard, (&PathBuf, Content)>::new();
    for path in paths {
        let part = Part::read(path)?.content;
        let refusal = |cause| Err(Problem::in_file(path.display(), cause));
        if let Some((other_path, other)) = parts.values().next()
            && let Some([ours, theirs]) = difference(&part, other)
        {
            return refusal(format!("this part was played {ours}, and {} {theirs}", other_path.display()));
        }
        if let Some((twin, Content { shard, .. })) = parts.insert(part.shard, (path, part)) {
            return refusal(format!("shard {shard} is given twice, here and in {}", twin.display()));
        }
    }
    check_complete(&parts)?;
    let mut played = Vec::new();
    for (shard, (_, part)) in &mut parts {
        played.extend(shard.runs(part.scenario.runs).zip(part.played.drain(..)));
    }
    played.sort_by_key(|(run, _)| *run);
    let (_, first) = parts.into_values().next().ok_or_else(|| Problem::new("there are no parts to merge"))?;
    Ok((Report::of(played.into_iter().map(|(_, entry)| entry.into()), &first.expectations)?, first.origin))
}

/// The first way in which two parts do not belong together, in words for each.
fn difference(one: &Content, other: &Content) -> Option<[String; 2]> {
    let traits = |Content { shard, scenario: Identity { variant, seed, file, named_files, .. }, .. }: &Content| {
        [
            format!("as one of {} shards", shard.of),
            variant.as_ref().map_or("without --variant".into(), |name| format!("with --variant {name}")),
            seed.map_or("without --seed".into(), |seed| format!("with --seed {seed}")),
            format!("from a scenario with the digest {file}"),
            format!("with the scenario's other files at the digest {named_files}"),
        ]
    };
    traits(one).into_iter().zip(traits(other)).find(|(ours, theirs)| ours != theirs).map(Into::into)
}

fn check_complete<Part>(parts: &BTreeMap<Shard, Part>) -> Result<(), Problem> {
    let of = parts.keys().next().map_or(0, |shard| shard.of);
    let missing = (1..=of).map(|number| Shard { number, of }).filter(|shard| !parts.contains_key(shard));
    let missing: Vec<String> = missing.map(String::from).collect();
    let named = missing[..missing.len().min(MOST_NAMED)].join(", ");
    match missing.len() {
        0 => Ok(()),
        1 => Err(Problem::new(format!("the part of shard {named} is missing"))),
        2..=MOST_NAMED => Err(Problem::new(format!("the parts of shards {named} are missing"))),
        many => Err(Problem::new(format!("the parts of shards {named} and {} more are missing", many - MOST_NAMED))),
    }
}
