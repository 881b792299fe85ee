//! Construction 2 over the ideal F_KG and F_Setup, against F_Prep, with the simulator of Appendix J.
//!
//! Departure: F_Prep refuses a second use of an index, as the protocol does. With the check
//! `presignature-unspent` off, both worlds are as the paper prints them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_blocks::keygen::hosted::ProgrammedKey;
use uclab_primitives::pcg::OneThread;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::adversary::{Decision, Packet};
use uclab_runtime::registry::Layer;
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, Functionality, Hooks, IdealWorld, Observation, Side,
    Simulator, World,
};
use uclab_runtime::{Env, Outputs, PartyId, Rng};

use super::ideal::complete;
use super::pcg::{Expanded, PcgSeeds};
use super::{Config, PRESIGNATURE_UNSPENT, Presignature, Stock};
use crate::issuance::Issuance;
use crate::setup::ideal::SetupCall;
use crate::{KeyShare, committee};

pub(crate) const LAYER: Layer = Layer::new(
    "prep",
    "PCG preprocessing against F_Prep, with the simulator of Appendix J",
    &[("realize.keygen", "ideal"), ("realize.prep", "pcg"), ("realize.setup", "ideal")],
);

#[derive(Clone)]
enum Input {
    Init,
    Tuple(u64, Quorum),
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
        for order in self.issuance.script.groups(env.rng("messages")).flatten() {
            let mut sums = [Scalar::ZERO; 5];
            for (party, ending) in
                seen.activate(world, env, &Input::Tuple(order.index, order.signers))
            {
                let Ending::Output(Output::Tuple(tuple)) = ending else { continue };
                sums.iter_mut().zip(tuple).for_each(|(sum, share)| *sum += share);
                repeats |= !env.is_corrupt(party) && !shares_of_a.insert(tuple[0]);
            }
            let [a, e, s, delta, alpha] = sums;
            correlated
                .push(G2Projective::generator() * (delta - a * e) == **key * a && alpha == a * s);
        }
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
        if let (Input::Tuple(index, signers), Some(stocks)) = (input, &self.stocks) {
            let tuples = env.phase("sign", &committee::parties(signers), async |ctx| {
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

/// The adversary's Tuple function.
type TupleFunction = Box<dyn Fn(usize, &Quorum, PartyId) -> Presignature>;

struct State {
    config: Config,
    corrupt: Vec<PartyId>,
    rng: Rng,
    key: Scalar,
    spends_once: bool,
    spent: BTreeSet<(PartyId, u64)>,
    tuple_function: Option<TupleFunction>,
    stored: BTreeMap<(u64, Quorum), Vec<Presignature>>,
    endings: Endings<Output>,
}

/// F_Prep, and the simulator's handle on it.
#[derive(Clone)]
struct FPrep(Rc<RefCell<State>>);

impl FPrep {
    fn new(env: &Env, config: Config) -> Self {
        let mut rng = env.rng("F_Prep");
        let (spent, stored, endings) = Default::default();
        let (key, spends_once) = (Scalar::random(&mut rng), !env.skips(&PRESIGNATURE_UNSPENT));
        let corrupt = env.corrupt();
        Self(Rc::new(RefCell::new(State {
            config,
            corrupt,
            rng,
            key,
            spends_once,
            spent,
            tuple_function: None,
            stored,
            endings,
        })))
    }

    fn public_key(&self) -> G2Projective {
        G2Projective::generator() * self.0.borrow().key
    }

    /// Step 2 of Initialization, with the honest parties that are to get the key.
    fn ok(&self, tuple_function: TupleFunction, endings: Endings<()>) {
        let key = Output::Key(self.public_key().into());
        let state = &mut *self.0.borrow_mut();
        state.tuple_function = Some(tuple_function);
        let honest = endings.into_iter().filter(|(party, _)| !state.corrupt.contains(party));
        state.endings = honest
            .map(|(party, e)| (party, e.and_then(|()| Ending::Output(key.clone()))))
            .collect();
    }
}

impl State {
    /// The Tuple phase, for one honest signer.
    fn tuple(&mut self, index: u64, signers: &Quorum, position: usize) -> Ending<Output> {
        let parties = committee::parties(signers);
        let fresh = self.spent.insert((parties[position], index));
        let (Some(tuple_function), true) = (
            &self.tuple_function,
            index < self.config.pcg.batch() as u64 && (fresh || !self.spends_once),
        ) else {
            return Ending::Abort;
        };
        let tuples = self.stored.entry((index, signers.clone())).or_insert_with(|| {
            let sample = |&party: &PartyId| match self.corrupt.contains(&party) {
                true => tuple_function(index as usize, signers, party),
                false => Presignature::from_array([(); 5].map(|()| Scalar::random(&mut self.rng)))
                    .for_variant(self.config.variant),
            };
            let mut tuples = Vec::from_iter(parties.iter().map(sample));
            complete(&mut tuples, position, &self.key);
            tuples
        });
        Ending::Output(Output::Tuple(tuples[position].to_array()))
    }
}

impl Functionality for FPrep {
    type Input = Input;
    type Output = Output;
    type Leak = (Input, Self);

    fn activate(&mut self, input: &Input) -> Self::Leak {
        if let Input::Tuple(index, signers) = input {
            let state = &mut *self.0.borrow_mut();
            for (position, party) in committee::parties(signers).into_iter().enumerate() {
                if !state.corrupt.contains(&party) {
                    let ending = state.tuple(*index, signers, position);
                    state.endings.insert(party, ending);
                }
            }
        }
        (input.clone(), self.clone())
    }

    fn endings(&mut self) -> Endings<Output> {
        std::mem::take(&mut self.0.borrow_mut().endings)
    }
}

/// Shows F_Prep's key, and notes what the corrupt parties give to and get from the hosted F_Setup.
struct Dealer {
    config: Config,
    key: ProgrammedKey<G2Projective>,
    corrupt: Vec<PartyId>,
    seeds: BTreeMap<PartyId, PcgSeeds>,
}

impl Hooks for Dealer {
    fn packet(&mut self, packet: Packet) -> Packet {
        let (header, session) = (packet.header(), *packet.session_id());
        if let Some(seeds) = self.seeds.get_mut(&header.to) {
            seeds.pairs.extend(packet.read());
        }
        self.key.packet(packet).edit(|call: &mut SetupCall| {
            if let Some(number) =
                header.from.number().filter(|_| self.corrupt.contains(&header.from))
            {
                self.key.translate(&mut call.key.public_shares);
                let mut key = KeyShare::whole(call.key.secret.0);
                key.number = number;
                let seeds = PcgSeeds {
                    config: self.config,
                    key,
                    session,
                    rho: call.rho.clone(),
                    pairs: Vec::new(),
                };
                self.seeds.entry(header.from).or_insert(seeds);
            }
        })
    }

    fn decide(&mut self, decision: &mut Decision) {
        self.key.decide(decision);
    }
}

struct PrepSimulator<'a>(RealWorld<'a>);

impl Simulator<FPrep> for PrepSimulator<'_> {
    fn simulate(
        &mut self,
        env: &mut Env,
        (input, f): (Input, FPrep),
    ) -> Result<Endings<Output>, Failure> {
        if let Input::Tuple(..) = input {
            return self.0.activate(env, &input);
        }
        let (config, corrupt) = (self.0.worlds.config, env.corrupt());
        let key = ProgrammedKey::new(f.public_key(), &corrupt);
        let dealer = env.host(Dealer { config, key, corrupt, seeds: BTreeMap::new() });
        let endings = self.0.activate(env, &input)?;
        // Step 3: a corrupt party's tuples are what the protocol makes of its seeds.
        let seeds = &dealer.borrow().seeds;
        let dealt = seeds.iter().filter(|_| self.0.stocks.is_some());
        let expanded: BTreeMap<PartyId, Expanded> =
            dealt.map(|(&party, seeds)| (party, seeds.expand_on(&OneThread, || {}))).collect();
        let delivered =
            endings.iter().map(|(&party, e)| (party, e.clone().and_then(|_| Ending::Output(()))));
        f.ok(
            Box::new(move |index, signers, party| expanded[&party].at(index as u64, signers)),
            delivered.collect(),
        );
        Ok(endings)
    }
}
