use std::collections::BTreeMap;

use crate::abort::STATE_MISSING;
use crate::uc::{Ending, Endings};
use crate::{Abort, Ctx, PartyId};

/// How each member ended a phase.
///
/// In a live run, a process holds the output of its own party alone. What the environment does
/// next may then depend only on [`Self::complete`] and on [`Env::announce`](crate::Env::announce).
pub struct Outputs<T> {
    pub(crate) endings: Endings<T>,
    pub(crate) honest: Vec<PartyId>,
    /// The members that have an output, be it in another process.
    pub(crate) finished: Vec<PartyId>,
}

impl<T> Outputs<T> {
    /// The output of `party`.
    pub fn get(&self, party: PartyId) -> Option<&T> {
        self.endings.get(&party)?.output()
    }

    /// A party's own output, as its input to a later phase. Without one it aborts.
    pub fn own(&self, ctx: &Ctx) -> Result<&T, Abort> {
        ctx.require(&STATE_MISSING, self.get(ctx.me()), None)
    }

    /// Whether every honest member finished.
    pub fn complete(&self) -> bool {
        self.honest.iter().all(|party| self.finished.binary_search(party).is_ok())
    }

    /// The honest parties' outputs.
    pub fn honest(&self) -> impl Iterator<Item = (PartyId, &T)> {
        self.honest.iter().filter_map(|&party| Some((party, self.get(party)?)))
    }

    /// All outputs, those of honest parties first.
    pub fn iter(&self) -> impl Iterator<Item = (PartyId, &T)> {
        let corrupt = self.endings.keys().filter(|party| !self.honest.contains(party));
        self.honest().chain(corrupt.filter_map(|&party| Some((party, self.get(party)?))))
    }

    /// Every member's ending, with `view` of its output.
    pub fn endings<U>(&self, view: impl Fn(&T) -> U) -> Endings<U> {
        map(&self.endings, view)
    }
}

pub(crate) fn map<T, U>(endings: &Endings<T>, view: impl Fn(&T) -> U) -> Endings<U> {
    let seen = |ending: &Ending<T>| match ending {
        Ending::Output(output) => Ending::Output(view(output)),
        Ending::Abort => Ending::Abort,
        Ending::Silent => Ending::Silent,
    };
    BTreeMap::from_iter(endings.iter().map(|(&party, ending)| (party, seen(ending))))
}
