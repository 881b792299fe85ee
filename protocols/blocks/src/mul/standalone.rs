//! One multiplier alone, over the scalars of BLS12-381.

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::registry::{Experiment, Finding, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Env, PartyId};

use super::{Alice, Bob, HonestInput, attacks};
use crate::wire;

const ALICE: PartyId = PartyId::server(1);
pub(super) const BOB: PartyId = PartyId::server(2);

const HONEST_INPUT: Finding =
    Finding::win("honest-input", "The adversary knows an honest party's input");

/// The protocol `mul`.
pub struct OneMultiplier;

struct Run(Settings);

enum Role {
    Alice(Box<dyn Alice<Scalar>>),
    Bob(Box<dyn Bob<Scalar>>),
}

impl Protocol for OneMultiplier {
    fn spec(&self) -> Spec {
        let count = "Products of random inputs per run, one after another, on one setup";
        Spec::new("mul", "One two-party multiplication: party 1 is Alice, and party 2 is Bob")
            .parameter(Parameter::integer("multiplications", 1..=1 << 20, 1, count))
            .with(super::declare::<Scalar>)
            .with(attacks::declare)
            .finding(HONEST_INPUT)
            .phase("setup")
            .phase("multiply")
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Run(settings.clone())))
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
        4 << 20
    }

    fn report_memory(&self) -> u64 {
        1000 * self.multiplications()
    }

    fn caveats(&self) -> Vec<String> {
        super::caveats(&self.0)
    }

    fn run(&self, env: &mut Env) {
        let multiplier = super::realize::<Scalar>(env, &self.0);
        let roles = env.phase("setup", &[ALICE, BOB], async |ctx| match ctx.me() {
            ALICE => multiplier.alice(ctx.clone()).await.map(Role::Alice),
            _ => multiplier.bob(ctx.clone()).await.map(Role::Bob),
        });
        if !roles.complete() {
            return;
        }
        let (mut rng, mut correct) = (env.rng("inputs"), 0);
        for _ in 0..self.multiplications() {
            let (a, b) = (Scalar::random(&mut rng), Scalar::random(&mut rng));
            let shares =
                env.phase("multiply", &[ALICE, BOB], async |ctx| match roles.own(ctx)? {
                    Role::Alice(alice) => alice.multiply(ctx.clone(), a).await,
                    Role::Bob(bob) => bob.input(ctx.clone(), b).await?.await,
                });
            let shares = env.collect(&shares, |share| wire::Scalar(*share));
            let sum = shares.get(ALICE).zip(shares.get(BOB)).map(|(c, d)| c.0 + d.0);
            let secrets =
                [(ALICE, a), (BOB, b)].map(|(party, x)| (!env.is_corrupt(party)).then_some(x));
            if env.claims().iter().any(|HonestInput(claim)| secrets.contains(&Some(*claim))) {
                env.confirm(HONEST_INPUT);
            }
            correct += u64::from(sum == Some(a * b));
        }
        // Inputs and shares are secrets; the environment's verdict on them is not.
        env.publish("correct_products", correct.into());
    }
}
