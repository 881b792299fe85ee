use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A server, the client, or an ideal functionality. Servers sort first, by number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartyId(u32);

const FIRST_TRUSTED: u32 = 1 << 24;

impl PartyId {
    /// The party that asks for signatures.
    pub const CLIENT: Self = Self(1 << 16);

    /// Server `number`. They count from 1.
    pub const fn server(number: u16) -> Self {
        Self(number as u32)
    }

    /// Servers `1..=n`.
    pub fn servers(n: u16) -> Vec<Self> {
        (1..=n).map(Self::server).collect()
    }

    /// The number of a server.
    pub fn number(self) -> Option<u16> {
        self.0.try_into().ok()
    }

    /// A value unique to this party, to bind it into hashes.
    pub fn code(self) -> u64 {
        self.0.into()
    }

    pub(crate) fn trusted(index: usize) -> Self {
        Self(FIRST_TRUSTED + index as u32)
    }

    pub(crate) fn trusted_index(self) -> Option<u32> {
        self.0.checked_sub(FIRST_TRUSTED)
    }

    pub(crate) fn is_trusted(self) -> bool {
        self.0 >= FIRST_TRUSTED
    }
}

impl fmt::Display for PartyId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.number() {
            Some(number) => write!(f, "{number}"),
            None if self.is_trusted() => write!(f, "functionality-{}", self.0 - FIRST_TRUSTED),
            None => f.write_str("client"),
        }
    }
}

impl fmt::Debug for PartyId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for PartyId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "client" { Ok(Self::CLIENT) } else { text.parse().map(Self::server) }
    }
}

impl Serialize for PartyId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PartyId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
