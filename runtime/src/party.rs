use std::fmt;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A server, a client, or an ideal functionality. Servers sort first, by number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartyId(u32);

const FIRST_CLIENT: u32 = 1 << 16;
const FIRST_TRUSTED: u32 = 1 << 24;

impl PartyId {
    /// The party that asks for signatures.
    pub const CLIENT: Self = Self(FIRST_CLIENT);

    /// Server `number`. They count from 1.
    pub const fn server(number: u16) -> Self {
        Self(number as u32)
    }

    /// Servers `1..=n`.
    pub fn servers(n: u16) -> Vec<Self> {
        (1..=n).map(Self::server).collect()
    }

    /// The clients of a workload: [`Self::CLIENT`] if there is one, and else `client-1` and so on.
    pub fn clients(count: u16) -> Vec<Self> {
        let numbered = (1..=count.into()).map(|number: u32| Self(FIRST_CLIENT + number));
        if count == 1 { vec![Self::CLIENT] } else { numbered.collect() }
    }

    /// The position of a client among all, from 0.
    pub fn client_position(self) -> Option<u32> {
        (FIRST_CLIENT..FIRST_TRUSTED)
            .contains(&self.0)
            .then(|| (self.0 - FIRST_CLIENT).saturating_sub(1))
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
            None if *self == Self::CLIENT => f.write_str("client"),
            None => write!(f, "client-{}", self.0 - FIRST_CLIENT),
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
        if let Some(number) = text.strip_prefix("client-") {
            return number
                .parse::<NonZeroU16>()
                .map(|number| Self(FIRST_CLIENT + u32::from(number.get())));
        }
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
