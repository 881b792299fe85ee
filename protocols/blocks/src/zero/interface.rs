//! What the code above sees of the functionality, whatever realizes it.

use std::marker::PhantomData;

use uclab_runtime::registry::Interface;
use uclab_runtime::{Ctx, Pending};

use crate::wire::WireField;

/// The functionality over the field `F`, for `Settings::resolve` and `Registry::with_realization`.
pub struct FZero<F>(PhantomData<F>);

impl<F: WireField> Interface for FZero<F> {
    const KEY: &'static str = "zero";
    const SUMMARY: &'static str = "Sharings of zero";
    type Handle = dyn ZeroSharing<F>;
    type Args = ();
}

/// The party's side of the functionality: the setup, once among all servers.
pub trait ZeroSharing<F> {
    /// Sets up this party.
    fn setup(&self, ctx: Ctx) -> Pending<'_, Box<dyn ZeroShares<F>>>;
}

/// A party that is set up.
pub trait ZeroShares<F> {
    /// Its shares of two zeros, among the members of a fresh session.
    fn sample(&self, ctx: Ctx) -> Pending<'_, [F; 2]>;
}
