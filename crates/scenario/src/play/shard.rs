//! Which of a scenario's runs one of several machines plays.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::file::MOST_RUNS;

/// Written `I/N`, with I from 1 to N.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(crate) number: usize,
    pub(crate) of: usize,
}

impl Shard {
    pub(crate) const WHOLE: Shard = Shard { number: 1, of: 1 };

    /// Its runs among `total`. They are dealt out in turn, as neighbours in a sweep cost about the same.
    pub fn runs(self, total: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.number - 1..total).step_by(self.of)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        match numbers.ok_or("expected I/N, such as 1/4")? {
            (_, of) if !(1..=MOST_RUNS).contains(&of) => Err(format!("there can be 1 to {MOST_RUNS} shards")),
            (0, of) => Err(format!("shards count from 1/{of} to {of}/{of}: add 1 to an index that counts from 0")),
            (number, of) if number > of => Err(format!("the last shard is {of}/{of}")),
            (number, of) => Ok(Shard { number, of }),
        }
    }
}

impl Display for Shard {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Shard, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}
