//! Key generation over an ideal F_Com-ZK, against F_KG.
//!
//! The simulator runs the honest parties on polynomials of its own. Once all have committed, it
//! knows the corrupt parties' shares and whether the check will pass. If so, it has F_KG fit a key
//! to those shares, and opens the honest commitments to F_KG's public shares.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::rc::Rc;

use uclab_primitives::sharing::{Polynomial, interpolate_public};
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Layer, Settings};
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, Functionality, Hooks, IdealWorld, Observation, Side,
    Simulator, World,
};
use uclab_runtime::{Env, PartyId, Rng};

use super::referee::is_valid;
use super::{KeyShare, SecretKey, number};
use crate::relay::Relayed;
use crate::wire::{Curve, Point};
use crate::zk::ideal::{ProofOutcome, ProveCall};

/// The layer `keygen`.
pub const LAYER: Layer = Layer::new(
    "keygen",
    "DKL+23's key generation against F_KG",
    &[("realize.keygen", "dkg"), ("realize.zk", "ideal")],
);

/// The worlds of [`LAYER`], for `t` of `n` servers.
pub fn comparison<G: Curve>(settings: &Settings, t: u16, n: u16) -> Box<dyn Comparison> {
    Box::new(Protocol::<G> { settings: settings.clone(), t, n, group: PhantomData })
}

#[derive(Clone)]
struct Protocol<G> {
    settings: Settings,
    t: u16,
    n: u16,
    group: PhantomData<G>,
}

impl<G: Curve> World<(), KeyShare<G>> for Protocol<G> {
    fn activate(&mut self, env: &mut Env, (): &()) -> Result<Endings<KeyShare<G>>, Failure> {
        let keygen = super::realize(env, &self.settings, self.t);
        let keys = env.phase("keygen", &PartyId::servers(self.n), async |ctx| {
            keygen.generate(ctx.clone()).await
        });
        Ok(keys.endings(Clone::clone))
    }
}

impl<G: Curve> Comparison for Protocol<G> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let world: &mut dyn World<_, _> = match side {
            Side::Real => &mut self.clone(),
            Side::Ideal => {
                &mut IdealWorld(FKg::new(self, env.rng("F_KG")), KeygenSimulator(self.clone()))
            }
        };
        self.environment(world, env)
    }
}

impl<G: Curve> Protocol<G> {
    fn environment(&self, world: &mut dyn World<(), KeyShare<G>>, env: &mut Env) -> Observation {
        let mut seen = Observation::default();
        let endings = seen.activate(world, env, &());
        let keys = endings.iter().filter_map(|(&party, ending)| Some((party, ending.output()?)));
        let (corrupt, honest): (Vec<_>, Vec<_>) =
            keys.partition(|&(party, _)| env.is_corrupt(party));
        let Some((_, first)) = honest.first() else { return seen };

        seen.invariant("key-sharing-valid", honest.iter().all(|(_, key)| is_valid(key, self.t)));
        let agrees = |(_, key): &(_, &KeyShare<G>)| key.public_shares == first.public_shares;
        seen.invariant("honest-parties-agree", honest.iter().all(agrees));
        seen.distinguisher("corrupt-parties-agree", corrupt.iter().all(agrees));
        seen.distinguisher(
            "key-parity",
            first.public_key.to_bytes().as_ref().last().map_or(0, |byte| byte & 1),
        );
        let claims = env.claims::<SecretKey<G::Scalar>>();
        seen.distinguisher(
            "secret-key-known",
            claims.iter().any(|x| G::generator() * x.0 == first.public_key),
        );
        seen
    }
}

struct State<G: Curve> {
    rng: Rng,
    polynomial: Option<Polynomial<G::Scalar>>,
    endings: Endings<KeyShare<G>>,
}

/// F_KG, and the simulator's handle on it.
#[derive(Clone)]
struct FKg<G: Curve> {
    state: Rc<RefCell<State<G>>>,
    t: u16,
    n: u16,
}

impl<G: Curve> FKg<G> {
    fn new(&Protocol { t, n, .. }: &Protocol<G>, rng: Rng) -> Self {
        Self {
            state: Rc::new(RefCell::new(State { rng, polynomial: None, endings: Endings::new() })),
            t,
            n,
        }
    }

    /// Samples the key, once, to fit the corrupt servers' shares. Returns the public shares.
    fn generate(&self, corrupt_shares: &[(u16, G::Scalar)]) -> Option<Vec<G>> {
        let state = &mut *self.state.borrow_mut();
        if state.polynomial.is_none() {
            state.polynomial =
                Polynomial::random(self.t.into(), &mut state.rng).through(corrupt_shares);
        }
        let polynomial = state.polynomial.as_ref()?;
        Some((1..=self.n).map(|x| G::generator() * polynomial.at(x)).collect())
    }

    /// Ends an honest server: with its share if there is a key, or without.
    fn deliver(&self, party: PartyId, ending: Ending<()>) {
        let state = &mut *self.state.borrow_mut();
        let share = state.polynomial.as_ref().map(|polynomial| KeyShare {
            number: number(party),
            secret: polynomial.at(number(party)).into(),
            public_key: G::generator() * polynomial.at(0),
            public_shares: (1..=self.n).map(|x| G::generator() * polynomial.at(x)).collect(),
        });
        state
            .endings
            .insert(party, ending.and_then(|()| share.map_or(Ending::Abort, Ending::Output)));
    }
}

impl<G: Curve> Functionality for FKg<G> {
    type Input = ();
    type Output = KeyShare<G>;
    type Leak = Self;

    fn activate(&mut self, (): &()) -> Self {
        self.clone()
    }

    fn endings(&mut self) -> Endings<KeyShare<G>> {
        std::mem::take(&mut self.state.borrow_mut().endings)
    }
}

struct KeygenSimulator<G>(Protocol<G>);

struct Extractor<G: Curve> {
    f: FKg<G>,
    corrupt: Vec<PartyId>,
    calls: BTreeMap<PartyId, ProveCall<G>>,
}

impl<G: Curve> Extractor<G> {
    /// F_KG's public shares, if all have committed to something that will pass the checks.
    fn public_shares(&self) -> Option<Vec<G>> {
        let points = Vec::from_iter(self.calls.values().map(|call| call.point.0));
        let corrupt = || self.calls.iter().filter(|(party, _)| self.corrupt.contains(party));
        let passes = points.len() == usize::from(self.f.n)
            && corrupt().all(|(_, call)| G::generator() * call.witness.0 == call.point.0)
            && interpolate_public(&points, self.f.t.into()).1;
        let shares =
            Vec::from_iter(corrupt().map(|(&party, call)| (number(party), call.witness.0)));
        passes.then(|| self.f.generate(&shares))?
    }
}

impl<G: Curve> Hooks for Extractor<G> {
    fn packet(&mut self, packet: Packet) -> Packet {
        let header = packet.header();
        if let Some(call) = packet.read() {
            self.calls.entry(header.from).or_insert(call);
        }
        if !self.corrupt.contains(&header.to) {
            return packet;
        }
        packet.edit(|opened: &mut Relayed<ProofOutcome<G>>| {
            let honest = !self.corrupt.contains(&PartyId::server(opened.origin as u16 + 1));
            if let Some(shares) = honest.then(|| self.public_shares()).flatten() {
                opened.message.point = Point(shares[opened.origin]);
            }
        })
    }
}

impl<G: Curve> Simulator<FKg<G>> for KeygenSimulator<G> {
    fn simulate(&mut self, env: &mut Env, f: FKg<G>) -> Result<Endings<KeyShare<G>>, Failure> {
        let extractor =
            env.host(Extractor { f: f.clone(), corrupt: env.corrupt(), calls: BTreeMap::new() });
        let endings = self.0.activate(env, &())?;
        // With nobody corrupt, nothing has asked for the key yet.
        extractor.borrow().public_shares();
        for (&party, ending) in endings.iter().filter(|(party, _)| !env.is_corrupt(**party)) {
            f.deliver(party, ending.clone().and_then(|_| Ending::Output(())));
        }
        Ok(endings)
    }
}

#[cfg(test)]
mod tests;
