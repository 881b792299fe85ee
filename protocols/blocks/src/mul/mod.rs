//! Two-party multiplication (DKL+23, Functionality A.5; DKLs19, Functionality 4): Alice and Bob get
//! additive shares of the products of their inputs. The members of every session are Alice and then
//! Bob, and a session has from 1 to [`MAX_BATCH`] products.

mod attacks;
mod batch;
mod dkls18;
mod dkls19;
mod homomorphic;
mod ideal;
mod standalone;

use std::rc::Rc;

pub use batch::{Batch, Prepared};
pub use ideal::{CorruptShare, hosted_inputs};
pub use standalone::{HonestBits, HonestInput, OneMultiplier};
pub use uclab_homomorphic::MAX_BATCH;
use uclab_primitives::gilboa::{self, Gadget};
use uclab_primitives::{WideField, batched};
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Invalid, Parameter, Settings, Spec};
use uclab_runtime::{Ctx, Env, Pending, Requirement};

use crate::ot;
use crate::wire::{Scalar, WireField};

const MUL_WELL_FORMED: Requirement = Requirement::new(
    "mul-well-formed",
    "A multiplier's message has the agreed number of valid entries",
);

/// The party's side of the functionality: the setup, once per ordered pair.
pub trait Multiplier<F> {
    /// Sets up Alice.
    fn alice(&self, ctx: Ctx) -> Pending<'_, Box<dyn Alice<F>>>;

    /// Sets up Bob.
    fn bob(&self, ctx: Ctx) -> Pending<'_, Box<dyn Bob<F>>>;
}

/// An Alice who is set up.
pub trait Alice<F: WireField> {
    /// Answers Bob with `a`, and returns her shares once his inputs are fixed.
    fn multiply(&self, ctx: Ctx, a: Vec<F>) -> Pending<'_, Vec<F>>;

    /// Like `multiply` for the inputs `first`, which must be uniform and used nowhere else yet. It
    /// also does the costly part of `later` more products.
    fn prepare(&self, ctx: Ctx, first: Vec<F>, later: usize) -> Pending<'_, Prepared<F>> {
        Box::pin(batch::from_products(ctx, first, later, |ctx, inputs| self.multiply(ctx, inputs)))
    }
}

/// Bob has pending. This resolves once he has nothing more to send, and its result to his shares.
pub type BobPending<'a, F> = Pending<'a, Pending<'a, Vec<F>>>;

/// A Bob who is set up.
pub trait Bob<F: WireField> {
    /// Sends his first message, without waiting for Alice.
    fn input(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, BobPending<'_, F>>;

    /// The other side of [`Alice::prepare`].
    fn prepare(&self, ctx: Ctx, first: Vec<F>, later: usize) -> Pending<'_, Prepared<F>> {
        let multiply = async |ctx, inputs| self.input(ctx, inputs).await?.await?.await;
        Box::pin(batch::from_products(ctx, first, later, multiply))
    }
}

/// Declares `realize.mul` with `dkls18` as its default, and all that is under it.
pub fn declare<F: WireField>(spec: Spec) -> Spec {
    declare_with::<F>(spec, &["dkls18", "dkls19", "jl", "paillier", "ideal"])
}

/// Like [`declare`], with `dkls19` as the default.
pub fn declare_batched<F: WireField>(spec: Spec) -> Spec {
    declare_with::<F>(spec, &["dkls19", "dkls18", "jl", "paillier", "ideal"])
}

fn declare_with<F: WireField>(spec: Spec, choices: &'static [&str]) -> Spec {
    let summary = "Two-party multiplication; `dkls18` takes two messages over OT, `dkls19` three \
        with fewer OTs, and `jl` and `paillier` two with homomorphic encryption";
    let profile = "The multiplier's parameters and checks: repaired, or as its paper has them";
    spec.functionality("mul", choices, summary)
        .parameter(Parameter::choice("profile", &["hardened", "paper"], profile))
        .atom::<Scalar<F>>()
        .requirement(&MUL_WELL_FORMED)
        .with(dkls18::declare::<F>)
        .with(dkls19::declare::<F>)
        .with(batch::declare::<F>)
        .with(homomorphic::declare)
        .with(ideal::declare::<F>)
        .with(ot::declare)
}

/// What must be said beside results that use the chosen implementation.
pub fn caveats(settings: &Settings) -> Vec<String> {
    let profile = match (settings.choice("realize.mul"), is_paper(settings)) {
        ("dkls18" | "dkls19", true) => {
            Some("the paper's multiplier parameters, whose proof has a gap")
        }
        ("dkls18" | "dkls19", false) => {
            Some("the hardened multiplier is uclab's own hybrid of two papers, and is unproved")
        }
        ("jl", true) => Some("insecure: the Joye-Libert multiplier as printed leaks inputs"),
        ("jl", false) => Some("the repair of the Joye-Libert multiplier is unproved"),
        ("paillier", true) => Some("insecure: 40-bit challenges can be forged by trial"),
        _ => None,
    };
    let keys = homomorphic::has_test_keys(settings)
        .then_some("bundled test keys, whose factors are public");
    profile.into_iter().chain(keys).map(str::to_owned).collect()
}

/// An error if the chosen implementation cannot run live.
pub fn admit_live(settings: &Settings) -> Result<(), Invalid> {
    let help = "choose a multiplier over OT, or simulate";
    let cause = match settings.choice("realize.mul") {
        _ if homomorphic::has_test_keys(settings) => {
            "a live run refuses the bundled test keys, whose factors are public"
        }
        "jl" | "paillier" => "this multiplier's modulus check is ideal, and so has no live form",
        _ => return Ok(()),
    };
    Err(Invalid::new("realize.mul", cause, help))
}

fn is_paper(settings: &Settings) -> bool {
    settings.choice("params.profile") == "paper"
}

/// The OTs in one product, where it is over OT.
fn transfers(settings: &Settings) -> usize {
    match (settings.choice("realize.mul"), is_paper(settings)) {
        ("dkls18", true) => gilboa::PAPER_TRANSFERS,
        ("dkls18", false) => gilboa::HARDENED_TRANSFERS,
        ("dkls19", true) => batched::PAPER_TRANSFERS,
        ("dkls19", false) => batched::HARDENED_TRANSFERS,
        _ => 0,
    }
}

/// Roughly the memory that `setups` pairs take up, with `products` under way.
pub fn memory(settings: &Settings, setups: u64, products: u64) -> u64 {
    const BYTES_PER_TRANSFER: u64 = 160;
    let per_setup = match settings.choice("realize.mul") {
        "jl" | "paillier" => 4_000_000,
        _ if settings.choice("realize.base_ot") == "ideal" => 25_000,
        _ => 70_000,
    };
    setups * per_setup + products * (transfers(settings) as u64 * BYTES_PER_TRANSFER).max(20_000)
}

/// Adds to `cost` that of a request's `products`, which its signers share evenly.
pub fn add_request_cost(settings: &Settings, products: u64, cost: &mut RequestCost) {
    const NANOS_PER_TRANSFER: u64 = 1000;
    const NANOS_PER_HOMOMORPHIC_PRODUCT: u64 = 50_000_000;
    let nanos = match settings.choice("realize.mul") {
        "jl" | "paillier" => NANOS_PER_HOMOMORPHIC_PRODUCT,
        _ => transfers(settings) as u64 * NANOS_PER_TRANSFER,
    };
    let is_ideal = settings.choice("realize.mul") == "ideal";
    let transfers = transfers(settings) as u64;
    cost.memory += products * if is_ideal { 10_000 } else { 95_000 + 62 * transfers };
    cost.messages += 8 * products;
    cost.traffic += products * 150 * transfers / cost.signers;
    cost.computation += 2 * products * nanos / cost.signers;
}

/// Reads the keys that [`realize`] will read.
pub fn plan(settings: &Settings) {
    match settings.choice("realize.mul") {
        "ideal" => return,
        "jl" | "paillier" => {
            settings.will_read("params.keys");
            settings.will_read("realize.key_proofs");
        }
        _ => ot::plan(settings),
    }
    settings.will_read("params.profile");
}

/// Builds the chosen implementation.
pub fn realize<F: WireField + WideField>(
    env: &mut Env,
    settings: &Settings,
) -> Rc<dyn Multiplier<F>> {
    match settings.choice("realize.mul") {
        "ideal" => Rc::new(ideal::IdealMul(env.trusted("mul", ideal::serve::<F>))),
        "jl" | "paillier" => Rc::new(homomorphic::realize(env, settings)),
        "dkls19" => Rc::new(dkls19::Dkls19::new(ot::realize(env, settings), is_paper(settings))),
        _ => {
            let gadget = Rc::new(Gadget::new(transfers(settings)));
            Rc::new(dkls18::Dkls18 { ot: ot::realize(env, settings), gadget })
        }
    }
}

/// For a Bob whose first message is his last.
fn said_all<'a, F: 'a>(
    shares: impl Future<Output = Result<Vec<F>, uclab_runtime::Abort>> + 'a,
) -> BobPending<'a, F> {
    Box::pin(async { Ok(Box::pin(shares) as Pending<_>) })
}
