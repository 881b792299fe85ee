//! The box. It samples the honest servers' vectors, and takes from the adversary each corrupt
//! server's vectors and shares, and which honest servers get their output.
//!
//! Departure: the adversary may also ask one predicate of the honest noise, and the servers abort if
//! it is false. Here the simulator answers that from noise of its own, which aborts as often. How
//! the answer bears on the vectors is what Ring-LPN with leakage must hide, and no test can see it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::uc::{Endings, Functionality};
use uclab_runtime::{Env, PartyId, Rng};

use super::correlations::{Correlations, Keys, key_vector, products};
use crate::setup::interface::Config;

struct State {
    config: Config,
    batch: usize,
    corrupt: Vec<PartyId>,
    rng: Rng,
    keys: Keys,
    endings: Endings<Correlations>,
}

/// The box, and the simulator's handle on it.
#[derive(Clone)]
pub(super) struct TrustedSetup(Rc<RefCell<State>>);

impl State {
    /// Random vectors and shares, around the key share of `server`.
    fn sample(&mut self, server: PartyId) -> Correlations {
        let (key, products) = (&self.keys[&server], products(&self.config));
        let scalar = key_vector(&self.config, key, self.batch);
        let mut vector = || Vec::from_iter((0..self.batch).map(|_| Scalar::random(&mut self.rng)));
        let right = [scalar].into_iter().chain(products[1..].iter().map(|_| vector())).collect();
        let peers = self.keys.keys().filter(|&&peer| peer != server);
        let shares =
            peers.map(|&peer| (peer, products.iter().map(|_| [vector(), vector()]).collect()));
        Correlations { shares: shares.collect(), right, a: vector() }
    }
}

impl TrustedSetup {
    pub(super) fn new(env: &Env, config: Config, batch: usize) -> Self {
        Self(Rc::new(RefCell::new(State {
            config,
            batch,
            corrupt: env.corrupt(),
            rng: env.rng("F_Setup"),
            keys: Keys::new(),
            endings: Endings::new(),
        })))
    }

    /// `corrupt` has each corrupt server's vectors, and its shares with the honest servers for which
    /// `endings` has an output. Its scalar is its key share, whatever it says.
    pub(super) fn deliver(&self, corrupt: BTreeMap<PartyId, Correlations>, endings: Endings<()>) {
        let state = &mut *self.0.borrow_mut();
        let mut fixed = corrupt;
        for (server, own) in &mut fixed {
            own.right[0] = key_vector(&state.config, &state.keys[server], state.batch);
        }
        for (server, ending) in endings {
            if state.corrupt.contains(&server) {
                continue;
            }
            let ending = ending.map(|()| {
                let mut own = state.sample(server);
                for (&peer, other) in &fixed {
                    own.shares.insert(peer, other.complement(&own, server));
                }
                fixed.insert(server, own.clone());
                own
            });
            state.endings.insert(server, ending);
        }
    }
}

impl Functionality for TrustedSetup {
    type Input = Keys;
    type Output = Correlations;
    /// All that is public, and the corrupt servers' shares. The honest ones' are zero.
    type Leak = (Keys, Self);

    fn activate(&mut self, keys: &Keys) -> Self::Leak {
        let (state, mut leak) = (&mut *self.0.borrow_mut(), keys.clone());
        state.keys = keys.clone();
        for (_, key) in leak.iter_mut().filter(|(server, _)| !state.corrupt.contains(server)) {
            *key.secret = Scalar::ZERO;
        }
        (leak, self.clone())
    }

    fn endings(&mut self) -> Endings<Correlations> {
        std::mem::take(&mut self.0.borrow_mut().endings)
    }
}
