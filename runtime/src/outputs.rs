use crate::abort::{Abort, STATE_MISSING};
use crate::ctx::context::Ctx;
use crate::ending::{Ending, Endings};
use crate::party::PartyId;

/// How each member ended a phase.
///
/// In a live run, a process holds the output of its own party alone. What the environment does
/// next may then depend only on [`Self::complete`] and on [`Env::announce`](crate::Env::announce). The
/// [`Referee`](crate::deployment::Referee) of a deployment has all outputs in any run.
#[derive(Clone)]
pub struct Outputs<T> {
    pub(crate) endings: Endings<T>,
    pub(crate) honest: Vec<PartyId>,
    /// The members that have an output, be it in another process.
    pub(crate) finished: Vec<PartyId>,
    /// The members whose session a fault has ended.
    pub(crate) interrupted: Vec<PartyId>,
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

    /// Whether `party` is a member, and was honest throughout the phase.
    pub fn is_honest(&self, party: PartyId) -> bool {
        self.honest.contains(&party)
    }

    /// The same with `change` made to each output.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Outputs<U> {
        self.filter_map(|_, output| Some(change(output)))
    }

    /// The same with `change` made to each party's output. One for which it gives `None` counts as
    /// silent.
    pub fn filter_map<U>(self, mut change: impl FnMut(PartyId, T) -> Option<U>) -> Outputs<U> {
        let Self { endings, honest, finished, interrupted } = self;
        let endings = endings.into_iter().map(|(party, ending)| {
            let changed = |output| change(party, output).map_or(Ending::Silent, Ending::Output);
            (party, ending.and_then(changed))
        });
        Outputs { endings: endings.collect(), honest, finished, interrupted }
    }

    /// A `part` of each output, for those `members` alone. One whose output has no such part counts
    /// as silent.
    pub fn select<U>(&self, members: &[PartyId], part: impl Fn(&T) -> Option<U>) -> Outputs<U> {
        let flatten = |part: Option<U>| part.map_or(Ending::Silent, Ending::Output);
        let endings = self.endings(part).into_iter().filter(|(party, _)| members.contains(party));
        let among =
            |all: &[PartyId]| all.iter().copied().filter(|party| members.contains(party)).collect();
        Outputs {
            endings: endings.map(|(party, ending)| (party, ending.and_then(flatten))).collect(),
            honest: among(&self.honest),
            finished: among(&self.finished),
            interrupted: among(&self.interrupted),
        }
    }

    /// Whether a fault has ended the session of `party`. It has no output then, but it may have sent
    /// all that it had to.
    pub fn was_interrupted(&self, party: PartyId) -> bool {
        self.interrupted.contains(&party)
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
        self.endings.iter().map(|(&party, ending)| (party, ending.view(&view))).collect()
    }
}

impl Outputs<()> {
    /// For `parties` that need no state.
    pub fn stateless(parties: &[PartyId]) -> Self {
        let endings: Endings<()> =
            parties.iter().map(|&party| (party, Ending::Output(()))).collect();
        let finished = endings.keys().copied().collect();
        Self { endings, honest: parties.to_vec(), finished, interrupted: Vec::new() }
    }
}
