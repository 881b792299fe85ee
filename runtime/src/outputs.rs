use std::collections::BTreeMap;

use crate::abort::STATE_MISSING;
use crate::uc::{Ending, Endings};
use crate::{Abort, Ctx, PartyId};

/// How each member ended a phase.
pub struct Outputs<T> {
    pub(crate) endings: Endings<T>,
    pub(crate) honest: Vec<PartyId>,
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
        self.honest.iter().all(|&party| self.get(party).is_some())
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
        let seen = |ending: &Ending<T>| match ending {
            Ending::Output(output) => Ending::Output(view(output)),
            Ending::Abort => Ending::Abort,
            Ending::Silent => Ending::Silent,
        };
        BTreeMap::from_iter(self.endings.iter().map(|(&party, ending)| (party, seen(ending))))
    }
}
