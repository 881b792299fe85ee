//! One multiplier alone, over the scalars of BLS12-381.

use std::ops::Range;

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::registry::{Experiment, Finding, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Env, PartyId};

use super::{Alice, Bob, MAX_BATCH, Multiplier, attacks, homomorphic};
use crate::wire;

pub(super) const ALICE: PartyId = PartyId::server(1);
pub(super) const BOB: PartyId = PartyId::server(2);

const HONEST_INPUT: Finding =
    Finding::win("honest-input", "The adversary knows an honest party's input, or 16 bits of it");

const WRONG_PRODUCT: Finding = Finding::damage(
    "wrong-product",
    "Two honest parties ended with shares that do not add up to the product",
);

/// An attack's claim to know an honest party's input to the multiplication under way.
pub struct HonestInput<F>(pub F);

/// An attack's claim to know some bits of such an input. Only its last one counts.
pub struct HonestBits {
    positions: Range<u32>,
    value: u64,
}

impl HonestBits {
    /// A claim to fewer bits might be a lucky guess.
    pub const FEWEST: u32 = 16;

    /// The bits at `positions`, at most 64 of them, are those of `value`.
    pub fn new(positions: Range<u32>, value: u64) -> Self {
        Self { positions, value }
    }

    fn are_of(&self, input: &Scalar) -> bool {
        let bytes = input.to_bytes_le();
        let bit = |k: u32| bytes.get(k as usize / 8).map(|byte| u64::from(byte >> (k % 8) & 1));
        (Self::FEWEST as usize..=64).contains(&self.positions.len())
            && self.positions.clone().enumerate().all(|(i, k)| bit(k) == Some(self.value >> i & 1))
    }
}

/// Whether the products were right, as an outer protocol would show by going on or aborting.
pub(super) struct Verdict(pub(super) bool);

/// The protocol `mul`.
pub struct OneMultiplier;

struct Run(Settings);

enum Role {
    Alice(Box<dyn Alice<Scalar>>),
    Bob(Box<dyn Bob<Scalar>>),
}

impl Protocol for OneMultiplier {
    fn spec(&self) -> Spec {
        let count = "Multiplications of random inputs per run, one after another, on one setup";
        let usage = "`reused` keeps Bob's inputs, and tells both parties whether the products were \
            right, as a protocol around a key share does";
        Spec::new("mul", "One two-party multiplication: party 1 is Alice, and party 2 is Bob")
            .parameter(Parameter::integer("multiplications", 1..=1 << 20, 1, count))
            .parameter(Parameter::integer(
                "products",
                1..=MAX_BATCH as u64,
                1,
                "Products per multiplication",
            ))
            .parameter(Parameter::choice("usage", &["fresh", "reused"], usage))
            .with(super::declare::<Scalar>)
            .with(attacks::declare)
            .with(homomorphic::attacks::declare)
            .finding(HONEST_INPUT)
            .finding(WRONG_PRODUCT)
            .phase("setup")
            .phase("multiply")
            .phase("verdict")
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        for key in ["params.multiplications", "params.products", "params.usage"] {
            settings.will_read(key);
        }
        super::plan(settings);
        Ok(Box::new(Run(settings.for_the_run())))
    }
}

impl Run {
    fn multiplications(&self) -> u64 {
        self.0.integer("params.multiplications")
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        vec![ALICE, BOB]
    }

    fn memory(&self) -> u64 {
        super::memory(&self.0, 1, MAX_BATCH as u64) + (4 << 20)
    }

    fn report_memory(&self) -> u64 {
        1000 * self.multiplications()
    }

    fn messages(&self) -> u64 {
        6 * (self.multiplications() + 1)
    }

    fn caveats(&self) -> Vec<String> {
        super::caveats(&self.0)
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        super::admit_live(&self.0)
    }

    fn run(&self, env: &mut Env) {
        let multiplier = super::realize::<Scalar>(env, &self.0);
        self.run_with(env, &*multiplier);
    }
}

impl Run {
    fn run_with(&self, env: &mut Env, multiplier: &dyn Multiplier<Scalar>) {
        let roles = env.phase("setup", &[ALICE, BOB], async |ctx| match ctx.me() {
            ALICE => multiplier.alice(ctx.clone()).await.map(Role::Alice),
            _ => multiplier.bob(ctx.clone()).await.map(Role::Bob),
        });
        if !roles.complete() {
            return;
        }
        let (mut rng, mut correct) = (env.rng("inputs"), 0);
        let count: usize = self.0.integer("params.products");
        let mut draw = || Vec::from_iter((0..count).map(|_| Scalar::random(&mut rng)));
        let reused = (self.0.choice("params.usage") == "reused").then(&mut draw);
        for _ in 0..self.multiplications() {
            let (a, b) = (draw(), reused.clone().unwrap_or_else(&mut draw));
            let shares =
                env.phase("multiply", &[ALICE, BOB], async |ctx| match roles.own(ctx)? {
                    Role::Alice(alice) => alice.multiply(ctx.clone(), a.clone()).await,
                    Role::Bob(bob) => bob.input(ctx.clone(), b.clone()).await?.await?.await,
                });
            let shares = env.announce(&shares, |shares| wire::scalars(shares));
            let sum = |k: usize| Some(shares.get(ALICE)?.get(k)?.0 + shares.get(BOB)?.get(k)?.0);
            let right = (0..count).filter(|&k| sum(k) == Some(a[k] * b[k])).count();
            if right < count && shares.honest().count() == 2 {
                env.confirm(WRONG_PRODUCT);
            }
            if reused.is_some() {
                env.phase("verdict", &[ALICE, BOB], async |ctx| {
                    Ok(ctx.choose(Verdict(right == count)).await)
                });
            }
            referee(env, [(ALICE, a), (BOB, b)]);
            correct += right;
        }
        // Inputs and shares are secrets; the environment's verdict on them is not.
        env.publish("correct_products", correct.into());
    }
}

fn referee(env: &mut Env, inputs: [(PartyId, Vec<Scalar>); 2]) {
    let (whole, bits) = (env.claims::<HonestInput<Scalar>>(), env.claims::<HonestBits>().pop());
    let mut secrets =
        inputs.iter().filter(|(party, _)| !env.is_corrupt(*party)).flat_map(|(_, own)| own);
    if secrets.any(|x| {
        whole.iter().any(|claim| claim.0 == *x) || bits.as_ref().is_some_and(|bits| bits.are_of(x))
    }) {
        env.confirm(HONEST_INPUT);
    }
}

#[cfg(test)]
mod tests {
    use uclab_runtime::sim::Simulation;
    use uclab_runtime::{Ctx, Pending};

    use super::super::Spoken;
    use super::*;

    /// Gives both parties zeros, whatever their inputs.
    struct Broken;

    impl Multiplier<Scalar> for Broken {
        fn alice(&self, _: Ctx) -> Pending<'_, Box<dyn Alice<Scalar>>> {
            Box::pin(async { Ok(Box::new(Self) as _) })
        }

        fn bob(&self, _: Ctx) -> Pending<'_, Box<dyn Bob<Scalar>>> {
            Box::pin(async { Ok(Box::new(Self) as _) })
        }
    }

    impl Alice<Scalar> for Broken {
        fn multiply(&self, _: Ctx, a: Vec<Scalar>) -> Pending<'_, Vec<Scalar>> {
            Box::pin(async move { Ok(vec![Scalar::ZERO; a.len()]) })
        }
    }

    impl Bob<Scalar> for Broken {
        fn input(&self, ctx: Ctx, b: Vec<Scalar>) -> Pending<'_, Spoken<'_, Scalar>> {
            Box::pin(async move { Ok(super::super::said_all(self.multiply(ctx, b))) })
        }
    }

    #[test]
    fn a_wrong_product_between_honest_parties_is_damage() {
        let spec = OneMultiplier.spec();
        let run = |env: &mut Env| Run(spec.defaults()).run_with(env, &Broken);
        let report = Simulation::new(&spec, &[ALICE, BOB]).run(run).unwrap();
        assert_eq!(report.damage, ["wrong-product"]);
    }
}
