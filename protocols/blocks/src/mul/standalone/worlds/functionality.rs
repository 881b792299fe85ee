//! F_Mul2P, in which a corrupt party chooses its own share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::uc::{Endings, Functionality};
use uclab_runtime::{Env, PartyId, Rng};

use crate::mul::standalone::claims::{ALICE, BOB};

/// Each party's factors. An activation without any is the setup.
pub(super) type Factors = BTreeMap<PartyId, Vec<Scalar>>;

/// A party's shares of the products. After the setup it has none.
pub(super) type Shares = Vec<Scalar>;

/// What the adversary puts in for its party.
pub(super) struct CorruptPart {
    pub(super) factors: Vec<Scalar>,
    pub(super) shares: Shares,
}

struct State {
    corrupt: Vec<PartyId>,
    rng: Rng,
    factors: Factors,
    endings: Endings<Shares>,
}

/// The functionality, and the simulator's handle on it.
#[derive(Clone)]
pub(super) struct TrustedMul(Rc<RefCell<State>>);

impl TrustedMul {
    pub(super) fn new(env: &Env) -> Self {
        let (corrupt, rng) = (env.corrupt(), env.rng("F_Mul2P"));
        Self(Rc::new(RefCell::new(State {
            corrupt,
            rng,
            factors: Factors::new(),
            endings: Endings::new(),
        })))
    }

    /// Ends the honest parties. Those for whom `endings` has an output get their shares.
    pub(super) fn deliver(&self, corrupt_part: Option<CorruptPart>, endings: Endings<()>) {
        let state = &mut *self.0.borrow_mut();
        // Between honest parties, Alice's shares are random, and Bob's are the rest.
        let first = if state.corrupt.contains(&BOB) { BOB } else { ALICE };
        let of = |party| state.factors.get(&party).cloned().unwrap_or_default();
        let (own, others) = (of(first), of(if first == ALICE { BOB } else { ALICE }));
        let CorruptPart { factors, shares } = corrupt_part.unwrap_or_else(|| CorruptPart {
            shares: own.iter().map(|_| Scalar::random(&mut state.rng)).collect(),
            factors: own,
        });
        let products = factors.iter().zip(others).map(|(own, other)| own * other);
        let rest = Vec::from_iter(products.zip(&shares).map(|(product, share)| product - share));
        for (party, ending) in endings.into_iter().filter(|(p, _)| !state.corrupt.contains(p)) {
            let output = if party == first { shares.clone() } else { rest.clone() };
            state.endings.insert(party, ending.map(|()| output));
        }
    }
}

impl Functionality for TrustedMul {
    type Input = Factors;
    type Output = Shares;
    /// The corrupt parties' own factors, and random ones for the others.
    type Leak = (Factors, Self);

    fn activate(&mut self, factors: &Factors) -> Self::Leak {
        let (state, mut leak) = (&mut *self.0.borrow_mut(), factors.clone());
        state.factors = factors.clone();
        for (_, factors) in leak.iter_mut().filter(|(party, _)| !state.corrupt.contains(party)) {
            factors.fill_with(|| Scalar::random(&mut state.rng));
        }
        (leak, self.clone())
    }

    fn endings(&mut self) -> Endings<Shares> {
        std::mem::take(&mut self.0.borrow_mut().endings)
    }
}
