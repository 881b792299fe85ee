//! The real world, and the environment that tries to tell it from the ideal one.

use std::collections::{BTreeMap, BTreeSet};

use uclab_runtime::registry::Factory;
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, IdealWorld, Observation, Side, Simulator, World,
};
use uclab_runtime::{Env, Outputs, PartyId};

use super::functionality::{Input, Output, TrustedPrep};
use super::relations::{Shown, are_correlated, cancel_across_sets};
use crate::prep::interface::{Ask, FPrep, Presigning};
use crate::prep::stock::{Stock, prepare};

/// The two worlds of the realization `real`, which makes so many presignatures in a `batch`.
/// `simulator` makes a simulator for each run, and is given the real world to host.
pub fn comparison<S, Make>(
    presigning: &Presigning,
    batch: Option<u64>,
    real: &Factory<FPrep>,
    simulator: Make,
) -> impl Comparison + use<S, Make>
where
    S: Simulator<TrustedPrep>,
    Make: Fn(RealWorld) -> S + Send + Sync,
{
    Worlds { presigning: presigning.clone(), batch, real: real.clone(), simulator }
}

struct Worlds<Make> {
    presigning: Presigning,
    batch: Option<u64>,
    real: Factory<FPrep>,
    simulator: Make,
}

impl<S: Simulator<TrustedPrep>, Make: Fn(RealWorld) -> S + Send + Sync> Comparison
    for Worlds<Make>
{
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let mut real = RealWorld::new(&self.presigning, &self.real);
        match side {
            Side::Real => environment(&self.presigning, &mut real, env),
            Side::Ideal => {
                let f = TrustedPrep::new(env, self.presigning.variant, self.batch);
                environment(&self.presigning, &mut IdealWorld(f, (self.simulator)(real)), env)
            }
        }
    }
}

/// Asks for the tuples of the scenario's requests, and sees those of all parties.
pub(super) fn environment(
    presigning: &Presigning,
    world: &mut dyn World<Input, Output>,
    env: &mut Env,
) -> Observation {
    let mut seen = Observation::default();
    let keys = seen.activate(world, env, &Input::Init);
    let honest = Vec::from_iter(
        keys.iter().filter(|(party, _)| !env.is_corrupt(**party)).map(|(_, e)| e.output()),
    );
    let (Some(Some(Output::Key(key))), false) = (honest.first(), honest.contains(&None)) else {
        return seen;
    };
    seen.distinguisher(
        "corrupt-parties-agree",
        keys.values().flat_map(Ending::output).all(|k| Some(k) == honest[0]),
    );

    let (mut correlated, mut shares_of_a, mut repeats) = (Vec::new(), BTreeSet::new(), false);
    let mut by_index = BTreeMap::<u64, Vec<Shown>>::new();
    for asks in presigning.inputs.asks(env.rng("messages")) {
        let mut tuples = Vec::new();
        for (party, ending) in seen.activate(world, env, &Input::Tuple(asks.clone())) {
            let (Ending::Output(Output::Tuple(tuple)), Some(server)) = (ending, party.number())
            else {
                continue;
            };
            repeats |= !env.is_corrupt(party) && !shares_of_a.insert(tuple[0]);
            let Ask { index, signers } = &asks[&party];
            let shown = || Shown { server, signers: signers.clone(), tuple };
            tuples.push(shown());
            by_index.entry(*index).or_default().push(shown());
        }
        correlated.push(are_correlated(&tuples, key));
    }
    let cancel = by_index.values().any(|tuples| cancel_across_sets(tuples));
    seen.distinguisher("shares-cancel-across-signer-sets", cancel);
    seen.distinguisher("share-of-a-repeats", repeats);
    seen.distinguisher("tuples-correlated", format_args!("{correlated:?}"));
    seen
}

/// The servers generate a key, and run the realization.
pub struct RealWorld {
    presigning: Presigning,
    prep: Factory<FPrep>,
    stocks: Option<Outputs<Stock>>,
}

impl RealWorld {
    pub(super) fn new(presigning: &Presigning, prep: &Factory<FPrep>) -> Self {
        Self { presigning: presigning.clone(), prep: prep.clone(), stocks: None }
    }

    /// Whether every honest server has its presignatures.
    pub fn is_set_up(&self) -> bool {
        self.stocks.is_some()
    }
}

impl World<Input, Output> for RealWorld {
    fn activate(&mut self, env: &mut Env, input: &Input) -> Result<Endings<Output>, Failure> {
        if let (Input::Tuple(asks), Some(stocks)) = (input, &self.stocks) {
            let tuples = env.phase("sign", &Vec::from_iter(asks.keys().copied()), async |ctx| {
                let Ask { index, signers } = &asks[&ctx.me()];
                stocks.own(ctx)?.take(ctx, *index, signers).await
            });
            return Ok(tuples.endings(|tuple| Output::Tuple(tuple.to_array())));
        }
        let keys = self.presigning.inputs.generate_key(env);
        let mut endings = keys.endings(|key| Output::Key(key.public_key.into()));
        if keys.complete() {
            let prep = self.prep.build(env);
            let (stocks, set_up) =
                prepare(env, &*prep, &PartyId::servers(self.presigning.n), &keys, 0);
            self.stocks = stocks;
            for (party, key) in &mut endings {
                *key = set_up[party].clone().and_then(|()| key.clone());
            }
        }
        Ok(endings)
    }
}
