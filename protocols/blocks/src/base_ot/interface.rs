//! What the code above sees of the functionality, whatever realizes it.

use uclab_runtime::registry::Interface;
use uclab_runtime::{Ctx, Pending};
use zeroize::Zeroizing;

/// The functionality, for `Settings::resolve` and `Registry::with_realization`.
pub struct FBaseOt;

impl Interface for FBaseOt {
    const KEY: &'static str = "base_ot";
    const SUMMARY: &'static str = "128 base OTs per pair and direction";
    type Handle = dyn BaseOt;
    type Args = Setups;
}

/// Roughly how many ordered pairs of parties set up at the same time, for the estimate of memory.
#[derive(Clone, Copy)]
pub struct Setups(pub u64);

/// The party's side of the functionality.
pub trait BaseOt {
    /// Both keys of each transfer.
    fn send(&self, ctx: Ctx) -> Pending<'_, Zeroizing<Vec<[u128; 2]>>>;

    /// For each transfer `i`, the key that bit `i` of `choices` selects.
    fn receive(&self, ctx: Ctx, choices: u128) -> Pending<'_, Zeroizing<Vec<u128>>>;
}
