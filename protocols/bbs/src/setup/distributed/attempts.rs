//! The cap on spoilt attempts.
//!
//! A cheater can read the honest openings, see that its guess at the noise was wrong, and fall
//! silent before anyone has caught it. Q attempts then buy log2(Q) bits of the noise that is used in
//! the end. So a server durably counts the attempts in which it has opened, and that gave no seeds.

use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, Requirement};

pub(super) const MOST_SPOILT: usize = 8;

const OPENED: &str = "setups that were opened";
const FINISHED: &str = "setups that were finished";

const FEW_SETUPS_SPOILT: Requirement = Requirement::new(
    "few-setups-spoilt",
    "Fewer than 8 setups in a row have failed after the server had opened its evaluations",
);

pub(super) fn declare(spec: Spec) -> Spec {
    spec.requirement(&FEW_SETUPS_SPOILT)
}

/// An attempt that counts as spoilt unless it is finished.
#[must_use]
pub(super) struct Attempt(u64);

/// The number of the next attempt, unless too many before it were spoilt.
pub(super) fn admit(ctx: &Ctx) -> Result<u64, Abort> {
    let store = ctx.store();
    let next = (0..).take_while(|&attempt| store.is_marked(OPENED, attempt)).count() as u64;
    let spoilt = (0..next).rev().take_while(|&attempt| !store.is_marked(FINISHED, attempt));
    ctx.require(&FEW_SETUPS_SPOILT, (spoilt.count() < MOST_SPOILT).then_some(next), None)
}

impl Attempt {
    /// Call it before the server opens.
    pub(super) fn record(ctx: &Ctx) -> Result<Self, Abort> {
        let number = admit(ctx)?;
        ctx.store().mark(OPENED, number);
        Ok(Self(number))
    }

    /// Call it only when there are seeds. If passing the checks were enough, a cheater could clear
    /// the count with an honest attempt, and still withhold its last message to force another.
    pub(super) fn finish(self, ctx: &Ctx) {
        ctx.store().mark(FINISHED, self.0);
    }
}
