use std::ops::Deref;

use crate::abort::{ADVERSARY_ABORTED, Abort};
use crate::ctx::context::Ctx;
use crate::party::PartyId;

/// The context of an ideal functionality in one session: a [`Ctx`] whose work and messages are
/// free, and which knows who is corrupt.
///
/// If the functionality aborts, members that wait for it end with the same check and culprit.
pub struct Trusted(pub(crate) Ctx);

impl Trusted {
    /// Whether the adversary controls `party`.
    pub fn is_corrupt(&self, party: PartyId) -> bool {
        self.0.host.run.is_corrupt(party)
    }

    /// The adversary's interface: shows it `value`, which it may change, or answer with an abort.
    /// What is passed in is what a benign adversary would choose.
    pub fn consult<T: 'static>(&self, mut value: T) -> Result<T, Abort> {
        let goes_on = self.0.host.consult(&self.0.session, &mut value);
        if goes_on { Ok(value) } else { Err(self.stopped()) }
    }

    /// The abort that stands for the adversary's stopping this functionality.
    pub fn stopped(&self) -> Abort {
        Abort::new(&ADVERSARY_ABORTED, None)
    }
}

impl Deref for Trusted {
    type Target = Ctx;

    fn deref(&self) -> &Ctx {
        &self.0
    }
}
