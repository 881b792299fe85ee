//! F_Mul2P (DKL+23, Functionality A.5): Alice and Bob get additive shares of the product of their
//! inputs. Bob speaks first. The members of every session are Alice and then Bob.

mod attacks;
mod dkls18;
mod ideal;
mod standalone;

use std::rc::Rc;

pub use attacks::HonestInput;
pub use ideal::{CorruptShare, hosted_input};
pub use standalone::OneMultiplier;
use uclab_primitives::WideField;
use uclab_primitives::gilboa::{Gadget, HARDENED_TRANSFERS, PAPER_TRANSFERS};
use uclab_runtime::registry::{Parameter, Settings, Spec};
use uclab_runtime::{Ctx, Env, Pending};

use crate::ot;
use crate::wire::{Scalar, WireField};

/// The party's side of the functionality: the setup, once per ordered pair.
pub trait Multiplier<F> {
    /// Sets up Alice.
    fn alice(&self, ctx: Ctx) -> Pending<'_, Box<dyn Alice<F>>>;

    /// Sets up Bob.
    fn bob(&self, ctx: Ctx) -> Pending<'_, Box<dyn Bob<F>>>;
}

/// An Alice who is set up. Each product needs a session of its own.
pub trait Alice<F> {
    /// Waits until Bob's input is fixed, answers with `a`, and returns her share.
    fn multiply(&self, ctx: Ctx, a: F) -> Pending<'_, F>;
}

/// A Bob who is set up. Each product needs a session of its own.
pub trait Bob<F> {
    /// Fixes his input without waiting for Alice. What it returns resolves to his share.
    fn input(&self, ctx: Ctx, b: F) -> Pending<'_, Pending<'_, F>>;
}

/// Declares `realize.mul` and `params.profile`, and the OT under them.
pub fn declare<F: WireField>(spec: Spec) -> Spec {
    let summary = "Two-party multiplication; `dkls18` takes two messages, over OT";
    let profile = "OTs per multiplication: 1792, or the paper's 672, whose proof has a gap";
    spec.functionality("mul", &["dkls18", "ideal"], summary)
        .parameter(Parameter::choice("profile", &["hardened", "paper"], profile))
        .atom::<Scalar<F>>()
        .with(dkls18::declare::<F>)
        .with(ideal::declare::<F>)
        .with(ot::declare)
}

/// What must be said beside results that use the chosen implementation.
pub fn caveats(settings: &Settings) -> Vec<String> {
    let applies = settings.choice("realize.mul") != "ideal" && is_paper(settings);
    Vec::from_iter(
        applies.then(|| "the paper's multiplier parameters, whose proof has a gap".into()),
    )
}

fn is_paper(settings: &Settings) -> bool {
    settings.choice("params.profile") == "paper"
}

/// The number of OTs in one real multiplication.
pub fn transfers(settings: &Settings) -> usize {
    if is_paper(settings) { PAPER_TRANSFERS } else { HARDENED_TRANSFERS }
}

/// Builds the chosen implementation.
pub fn realize<F: WireField + WideField>(
    env: &mut Env,
    settings: &Settings,
) -> Rc<dyn Multiplier<F>> {
    match settings.choice("realize.mul") {
        "ideal" => Rc::new(ideal::IdealMul(env.trusted("mul", ideal::serve::<F>))),
        _ => {
            let gadget = Rc::new(Gadget::new(transfers(settings)));
            Rc::new(dkls18::Dkls18 { ot: ot::realize(env, settings), gadget })
        }
    }
}
