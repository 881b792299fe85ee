//! The real and the ideal world of F_KG, for `uclab distinguish`.
//!
//! To compare a realization with F_KG:
//!
//! 1. Implement [`Simulator`] for [`TrustedKeyGen`]. It usually [hosts](Env::host) the
//!    [`RealWorld`], and changes what the corrupt parties are told.
//! 2. Declare a layer with `Spec::lower_layer`, whose first key chooses the realization.
//! 3. In the plan, give `Settings::compare` that layer and [`comparison`].

use std::cell::RefCell;
use std::rc::Rc;

use uclab_primitives::sharing::Polynomial;
use uclab_runtime::registry::Factory;
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, Functionality, IdealWorld, Observation, Side, Simulator,
    World,
};
use uclab_runtime::{Env, PartyId, Rng};

use super::interface::{FKeyGen, KeyShare, Sharing, number};
use super::referee::{SecretKey, is_valid};
use crate::wire::Curve;

/// The two worlds of the realization `real`. `simulator` makes a simulator for each run, and is
/// given the real world to host.
pub fn comparison<G: Curve, S: Simulator<TrustedKeyGen<G>> + 'static>(
    sharing: &Sharing,
    real: &Factory<FKeyGen<G>>,
    simulator: fn(RealWorld<G>) -> S,
) -> impl Comparison + use<G, S> {
    Worlds { real: RealWorld { keygen: real.clone(), sharing: *sharing }, simulator }
}

/// All servers run the realization once.
#[derive(Clone)]
pub struct RealWorld<G: Curve> {
    keygen: Factory<FKeyGen<G>>,
    /// The servers and the threshold.
    pub sharing: Sharing,
}

impl<G: Curve> World<(), KeyShare<G>> for RealWorld<G> {
    fn activate(&mut self, env: &mut Env, (): &()) -> Result<Endings<KeyShare<G>>, Failure> {
        let keygen = self.keygen.build(env);
        let keys = env.phase("keygen", &PartyId::servers(self.sharing.n), async |ctx| {
            keygen.generate(ctx.clone()).await
        });
        Ok(keys.endings(Clone::clone))
    }
}

struct Worlds<G: Curve, S> {
    real: RealWorld<G>,
    simulator: fn(RealWorld<G>) -> S,
}

impl<G: Curve, S: Simulator<TrustedKeyGen<G>>> Comparison for Worlds<G, S> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let mut real = self.real.clone();
        match side {
            Side::Real => self.real.environment(&mut real, env),
            Side::Ideal => {
                let f = TrustedKeyGen::new(real.sharing, env.rng("F_KG"));
                self.real.environment(&mut IdealWorld(f, (self.simulator)(real)), env)
            }
        }
    }
}

impl<G: Curve> RealWorld<G> {
    fn environment(&self, world: &mut dyn World<(), KeyShare<G>>, env: &mut Env) -> Observation {
        let mut seen = Observation::default();
        let endings = seen.activate(world, env, &());
        let keys = endings.iter().filter_map(|(&party, ending)| Some((party, ending.output()?)));
        let (corrupt, honest): (Vec<_>, Vec<_>) =
            keys.partition(|&(party, _)| env.is_corrupt(party));
        let Some((_, first)) = honest.first() else { return seen };

        seen.invariant(
            "key-sharing-valid",
            honest.iter().all(|(_, key)| is_valid(key, self.sharing.t)),
        );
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
pub struct TrustedKeyGen<G: Curve> {
    state: Rc<RefCell<State<G>>>,
    t: u16,
    n: u16,
}

impl<G: Curve> TrustedKeyGen<G> {
    fn new(Sharing { t, n }: Sharing, rng: Rng) -> Self {
        Self {
            state: Rc::new(RefCell::new(State { rng, polynomial: None, endings: Endings::new() })),
            t,
            n,
        }
    }

    /// Samples the key, once, to fit the corrupt servers' shares. Returns the public shares, or
    /// `None` if there are more than t shares, or two of one server.
    pub fn generate(&self, corrupt_shares: &[(u16, G::Scalar)]) -> Option<Vec<G>> {
        let state = &mut *self.state.borrow_mut();
        if state.polynomial.is_none() {
            state.polynomial =
                Polynomial::random(self.t.into(), &mut state.rng).through(corrupt_shares);
        }
        let polynomial = state.polynomial.as_ref()?;
        Some((1..=self.n).map(|x| G::generator() * polynomial.at(x)).collect())
    }

    /// Ends each honest server in the way in which it has ended among the `hosted` ones.
    pub fn deliver_like<T: Clone>(&self, env: &Env, hosted: &Endings<T>) {
        for (&party, ending) in hosted.iter().filter(|(party, _)| !env.is_corrupt(**party)) {
            self.deliver(party, ending.view(|_| ()));
        }
    }

    /// Ends an honest server: with its share if there is a key, or without.
    pub fn deliver(&self, party: PartyId, ending: Ending<()>) {
        let state = &mut *self.state.borrow_mut();
        let dealt = |polynomial| KeyShare::dealt(polynomial, number(party), self.n);
        let share = state.polynomial.as_ref().map(dealt);
        state
            .endings
            .insert(party, ending.and_then(|()| share.map_or(Ending::Abort, Ending::Output)));
    }
}

impl<G: Curve> Functionality for TrustedKeyGen<G> {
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

#[cfg(test)]
mod tests;
