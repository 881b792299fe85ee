//! F_Setup without a dealer, and against servers that cheat in any way.
//!
//! Every pair generates its seeds over OT, as in Doerner and shelat, "Scaling ORAM for Secure
//! Computation". Nothing in that is checked but the result, once, at a random point. The key shares
//! come in only after that check. [`protocol`] has the steps.
//!
//! **The design is uclab's own, and is unproved.** A cheater can make the check depend on the
//! honest servers' noise, so it assumes Ring-LPN with the leakage of one predicate.

mod attacks;
mod attempts;
mod evaluations;
mod pairs;
mod points;
mod protocol;
mod realization;
#[cfg(test)]
mod tests;
mod toss;
mod transfers;
mod worlds;

pub(super) use realization::OverOt;
