//! F_Prep.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::bbs::Variant;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::uc::{Ending, Endings, Functionality};
use uclab_runtime::{Env, PartyId, Rng};

use crate::committee;
use crate::prep::ideal::complete;
use crate::prep::interface::{Ask, Presignature};
use crate::prep::stock::PRESIGNATURE_UNSPENT;

/// What the environment asks of the servers.
#[derive(Clone)]
pub enum Input {
    /// They generate a key, and set up.
    Init,
    /// What each of these servers is asked for. An environment may tell them different things.
    Tuple(BTreeMap<PartyId, Ask>),
}

/// What a server gives the environment.
#[derive(Clone, PartialEq)]
pub enum Output {
    /// The public key.
    Key(Box<G2Projective>),
    /// Its shares of a, e, s, delta and alpha.
    Tuple([Scalar; 5]),
}

/// The adversary's Tuple function: a corrupt signer's shares, for an index and a signer set.
pub type TupleFunction = Box<dyn Fn(u64, &Quorum, PartyId) -> Presignature>;

struct State {
    variant: Variant,
    batch: Option<u64>,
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
pub struct TrustedPrep(Rc<RefCell<State>>);

impl TrustedPrep {
    pub(super) fn new(env: &Env, variant: Variant, batch: Option<u64>) -> Self {
        let mut rng = env.rng("F_Prep");
        Self(Rc::new(RefCell::new(State {
            variant,
            batch,
            corrupt: env.corrupt(),
            key: Scalar::random(&mut rng),
            rng,
            spends_once: !env.skips(&PRESIGNATURE_UNSPENT),
            spent: BTreeSet::new(),
            tuple_function: None,
            stored: BTreeMap::new(),
            endings: Endings::new(),
        })))
    }

    /// The key that it has sampled.
    pub fn public_key(&self) -> G2Projective {
        G2Projective::generator() * self.0.borrow().key
    }

    /// Step 2 of Initialization, with the honest parties that are to get the key.
    pub fn ok(&self, tuple_function: TupleFunction, endings: Endings<()>) {
        let key = Output::Key(self.public_key().into());
        let state = &mut *self.0.borrow_mut();
        state.tuple_function = Some(tuple_function);
        let honest = endings.into_iter().filter(|(party, _)| !state.corrupt.contains(party));
        state.endings = honest.map(|(party, e)| (party, e.map(|()| key.clone()))).collect();
    }
}

impl State {
    /// The Tuple phase, for one honest signer.
    fn tuple(&mut self, index: u64, signers: &Quorum, position: usize) -> Ending<Output> {
        let parties = committee::parties(signers);
        let fresh = self.spent.insert((parties[position], index));
        let (Some(tuple_function), true) = (
            &self.tuple_function,
            self.batch.is_none_or(|batch| index < batch) && (fresh || !self.spends_once),
        ) else {
            return Ending::Abort;
        };
        let tuples = self.stored.entry((index, signers.clone())).or_insert_with(|| {
            let sample = |&party: &PartyId| match self.corrupt.contains(&party) {
                true => tuple_function(index, signers, party),
                false => Presignature::from_array([(); 5].map(|()| Scalar::random(&mut self.rng)))
                    .for_variant(self.variant),
            };
            let mut tuples = Vec::from_iter(parties.iter().map(sample));
            complete(&mut tuples, position, &self.key);
            tuples
        });
        Ending::Output(Output::Tuple(tuples[position].to_array()))
    }
}

impl Functionality for TrustedPrep {
    type Input = Input;
    type Output = Output;
    type Leak = (Input, Self);

    fn activate(&mut self, input: &Input) -> Self::Leak {
        if let Input::Tuple(asks) = input {
            let state = &mut *self.0.borrow_mut();
            for (&party, Ask { index, signers }) in asks {
                let position = party.number().and_then(|server| signers.position(server));
                if let Some(position) = position.filter(|_| !state.corrupt.contains(&party)) {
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
