//! Sets of a Job's completion indexes, written as `1,3-5,7`.

use std::fmt;

/// The first and last index of each run, in order. Runs neither touch nor overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Indexes(Vec<(i64, i64)>);

impl Indexes {
    /// Every index must be below `completions`. An error is in Kubernetes' words.
    pub fn parse(text: &str, completions: i64) -> Result<Indexes, String> {
        let mut runs: Vec<(i64, i64)> = Vec::new();
        for fragment in text.split(',').filter(|_| !text.is_empty()) {
            let run = parse_run(fragment, completions)?;
            if let Some(previous) = runs.last() {
                increasing(previous.1, run.0)?;
            }
            runs.push(run);
        }
        Ok(Indexes::from_runs(runs))
    }

    /// Reads what was valid when it was stored, though the Job may have shrunk since.
    pub fn stored(text: &str, completions: i64) -> Indexes {
        let runs = Indexes::parse(text, i32::MAX.into()).unwrap_or_default().0.into_iter();
        Indexes(runs.filter(|run| run.0 < completions).map(|run| (run.0, run.1.min(completions - 1))).collect())
    }

    fn from_runs(mut runs: Vec<(i64, i64)>) -> Indexes {
        runs.sort();
        runs.dedup_by(|next, run| {
            let joins = next.0 <= run.1 + 1;
            if joins {
                run.1 = run.1.max(next.1);
            }
            joins
        });
        Indexes(runs)
    }

    #[must_use]
    pub fn with(&self, more: impl Iterator<Item = i64>) -> Indexes {
        Indexes::from_runs(self.0.iter().copied().chain(more.map(|index| (index, index))).collect())
    }

    #[must_use]
    pub fn union(&self, other: &Indexes) -> Indexes {
        Indexes::from_runs([&self.0[..], &other.0].concat())
    }

    pub fn count(&self) -> i64 {
        self.0.iter().map(|(first, last)| last - first + 1).sum()
    }

    pub fn contains(&self, index: i64) -> bool {
        self.first_from(index) == Some(index)
    }

    pub fn first_shared_with(&self, other: &Indexes) -> Option<i64> {
        self.0.iter().find_map(|&(first, last)| other.first_from(first).filter(|&index| index <= last))
    }

    fn first_from(&self, least: i64) -> Option<i64> {
        self.0.get(self.0.partition_point(|run| run.1 < least)).map(|run| run.0.max(least))
    }

    /// The indexes below `completions` that are not in the set, in order.
    pub fn missing(&self, completions: i64) -> impl Iterator<Item = i64> {
        let starts = std::iter::once(0).chain(self.0.iter().map(|run| run.1 + 1));
        let ends = self.0.iter().map(|run| run.0).chain([completions]);
        starts.zip(ends).flat_map(move |(start, end)| start..end.min(completions))
    }
}

fn parse_run(fragment: &str, completions: i64) -> Result<(i64, i64), String> {
    let index = |text: &str| match text.parse() {
        Ok(index) if index < completions => Ok(index),
        Ok(_) => Err(format!("too large index: {text:?}")),
        Err(_) => Err(format!("cannot convert string to integer for index: {text:?}")),
    };
    match fragment.split_once('-') {
        None => index(fragment).map(|only| (only, only)),
        Some((_, last)) if last.contains('-') => Err(format!(
            "the fragment {fragment:?} violates the requirement that an index interval can have at most two parts \
             separated by '-'"
        )),
        Some((first, last)) => increasing(index(first)?, index(last)?),
    }
}

fn increasing(previous: i64, current: i64) -> Result<(i64, i64), String> {
    let complaint = || format!("non-increasing order, previous: {previous}, current: {current}");
    (previous < current).then_some((previous, current)).ok_or_else(complaint)
}

impl fmt::Display for Indexes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (place, (first, last)) in self.0.iter().enumerate() {
            formatter.write_str(if place == 0 { "" } else { "," })?;
            match last - first {
                0 => write!(formatter, "{first}")?,
                1 => write!(formatter, "{first},{last}")?,
                _ => write!(formatter, "{first}-{last}")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_and_are_cut_to_the_job() {
        let indexes = Indexes::stored("0,2-4,7,9-20", 11).with([5, 3].into_iter());
        assert_eq!((indexes.to_string().as_str(), indexes.count()), ("0,2-5,7,9,10", 8));
        assert_eq!(indexes.missing(13).collect::<Vec<_>>(), [1, 6, 8, 11, 12]);
        assert_eq!(Indexes::stored("1,6-8", 11).first_shared_with(&indexes), Some(7));
    }
}
