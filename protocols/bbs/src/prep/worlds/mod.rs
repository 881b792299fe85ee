//! Construction 2 over the ideal F_KG and F_Setup, against F_Prep, with the simulator of Appendix J.
//!
//! Departure: F_Prep refuses a second use of an index, as the protocol does. With the check
//! `presignature-unspent` off, both worlds are as the paper prints them.

mod functionality;
pub(super) mod relations;
mod simulator;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use blstrs::{G2Projective, Scalar};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Layer;
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, IdealWorld, Observation, Side, World,
};
use uclab_runtime::{Env, Outputs, PartyId};

use self::functionality::FPrep;
use self::relations::{Shown, are_correlated, cancel_across_sets};
use self::simulator::PrepSimulator;
use super::{Config, Stock};
use crate::issuance::Issuance;

pub(crate) const LAYER: Layer = Layer::new(
    "prep",
    "PCG preprocessing against F_Prep, with the simulator of Appendix J",
    &[("realize.keygen", "ideal"), ("realize.prep", "pcg"), ("realize.setup", "ideal")],
);

#[derive(Clone)]
enum Input {
    Init,
    /// What each of these servers is asked for. An environment may tell them different things.
    Tuple(BTreeMap<PartyId, Ask>),
}

#[derive(Clone)]
struct Ask {
    index: u64,
    signers: Quorum,
}

#[derive(Clone, PartialEq)]
enum Output {
    Key(Box<G2Projective>),
    Tuple([Scalar; 5]),
}

pub(crate) struct Worlds<'a> {
    pub(crate) issuance: &'a Issuance,
    pub(crate) config: Config,
}

impl Comparison for Worlds<'_> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let real = RealWorld { worlds: self, stocks: None };
        match side {
            Side::Real => self.environment(&mut { real }, env),
            Side::Ideal => self.environment(
                &mut IdealWorld(FPrep::new(env, self.config), PrepSimulator(real)),
                env,
            ),
        }
    }
}

impl Worlds<'_> {
    /// Asks for the tuples of the scenario's requests, and sees those of all parties.
    fn environment(&self, world: &mut dyn World<Input, Output>, env: &mut Env) -> Observation {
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
        for order in self.issuance.script.groups(env.rng("messages")).flatten() {
            let asks = BTreeMap::from_iter(order.servers().into_iter().map(|server| {
                let told = order.at(server);
                (server, Ask { index: told.index, signers: told.signers.clone() })
            }));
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
}

struct RealWorld<'a> {
    worlds: &'a Worlds<'a>,
    stocks: Option<Outputs<Stock>>,
}

impl World<Input, Output> for RealWorld<'_> {
    fn activate(&mut self, env: &mut Env, input: &Input) -> Result<Endings<Output>, Failure> {
        let Worlds { issuance: Issuance { committee, settings, .. }, config } = self.worlds;
        if let (Input::Tuple(asks), Some(stocks)) = (input, &self.stocks) {
            let tuples = env.phase("sign", &Vec::from_iter(asks.keys().copied()), async |ctx| {
                let Ask { index, signers } = &asks[&ctx.me()];
                stocks.own(ctx)?.take(ctx, *index, signers).await
            });
            return Ok(tuples.endings(|tuple| Output::Tuple(tuple.to_array())));
        }
        let keys = committee.generate_key::<G2Projective>(env, settings);
        let mut endings = keys.endings(|key| Output::Key(key.public_key.into()));
        if keys.complete() {
            let (prep, set_up);
            prep = super::realize(env, settings, *config);
            (self.stocks, set_up) = super::prepare(env, &*prep, config, &keys);
            endings
                .iter_mut()
                .for_each(|(party, key)| *key = set_up[party].clone().and_then(|()| key.clone()));
        }
        Ok(endings)
    }
}
