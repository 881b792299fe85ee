//! How a party ends a phase.

use crate::party::PartyId;

/// How a party's part in an activation ends.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending<T> {
    /// With an output.
    Output(T),
    /// With an abort. The ideal world has no checks, so it has no name.
    Abort,
    /// It does not end.
    Silent,
}

impl<T> Ending<T> {
    /// The output, if there is one.
    pub fn output(&self) -> Option<&T> {
        if let Self::Output(output) = self { Some(output) } else { None }
    }

    /// The output, if there is one, to change.
    pub fn output_mut(&mut self) -> Option<&mut T> {
        if let Self::Output(output) = self { Some(output) } else { None }
    }

    /// The same with `change` made to its output.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Ending<U> {
        self.and_then(|output| Ending::Output(change(output)))
    }

    /// The same with `view` of its output. With `|_| ()`, that is all that a simulator tells a
    /// functionality about a party that it hosts.
    pub fn view<U>(&self, view: impl FnOnce(&T) -> U) -> Ending<U> {
        match self {
            Self::Output(output) => Ending::Output(view(output)),
            Self::Abort => Ending::Abort,
            Self::Silent => Ending::Silent,
        }
    }

    /// Replaces an output by another ending.
    pub fn and_then<U>(self, change: impl FnOnce(T) -> Ending<U>) -> Ending<U> {
        match self {
            Self::Output(output) => change(output),
            Self::Abort => Ending::Abort,
            Self::Silent => Ending::Silent,
        }
    }
}

/// Each party's ending.
pub type Endings<T> = std::collections::BTreeMap<PartyId, Ending<T>>;
