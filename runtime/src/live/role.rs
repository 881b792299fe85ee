//! The processes of a live run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::party::PartyId;

/// What a process does in a live run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Role {
    /// It runs one party.
    Party(PartyId),
    /// It runs the functionalities for which the protocol allows a dealer.
    Dealer,
    /// It keeps the others in step.
    Coordinator,
}

impl Role {
    pub(crate) fn party(self) -> Option<PartyId> {
        if let Self::Party(party) = self { Some(party) } else { None }
    }

    pub(crate) fn of(host: PartyId) -> Self {
        if host.is_trusted() { Self::Dealer } else { Self::Party(host) }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Party(party) => party.fmt(f),
            Self::Dealer => f.write_str("dealer"),
            Self::Coordinator => f.write_str("coordinator"),
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let party = text.parse().ok().filter(|&party| party != PartyId::server(0));
        match text {
            "dealer" => Ok(Self::Dealer),
            "coordinator" => Ok(Self::Coordinator),
            _ => party.map(Self::Party).ok_or("give a server's number, client or dealer".into()),
        }
    }
}

impl From<Role> for String {
    fn from(role: Role) -> Self {
        role.to_string()
    }
}

impl TryFrom<String> for Role {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
