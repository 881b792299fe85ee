use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub(crate) const MAX_SHARDS: usize = 100_000;

/// One of several equal parts of a command's runs, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Shard {
    pub(crate) number: usize,
    pub(crate) count: usize,
}

impl Shard {
    /// Runs are dealt out in turn, so that each shard gets small and large points alike.
    pub(crate) fn holds(self, position: usize) -> bool {
        position % self.count == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match parts {
            Some((Ok(number @ 1..), Ok(count @ ..=MAX_SHARDS))) if number <= count => {
                Ok(Self { number, count })
            }
            _ => {
                Err(format!("write I/N, such as 2/8, with I from 1 to N and N up to {MAX_SHARDS}"))
            }
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
