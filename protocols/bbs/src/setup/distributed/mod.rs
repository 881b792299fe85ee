//! F_Setup without a dealer: every pair generates its seeds over OT.
//!
//! **It is secure against semi-honest parties only.** Nothing makes a party use its real key share,
//! or the same noise with every peer, or follow any step.

mod pairs;
mod points;
mod transfers;

pub(super) use pairs::OverOt;
