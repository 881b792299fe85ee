//! F_Prep of Faust et al., section 4.1.
//!
//! Departure: the key comes from the key generation that the scenario chose, where the paper's box
//! samples it. After the ideal F_KG, that is the paper's box.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use blstrs::Scalar;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Env, PartyId, Trusted};

use super::dealer::{self, Config, Dealer, Query, Secrets};
use super::interface::{FPrep, Presignature, Presigning};

/// F_Prep evaluates the adversary's Tuple function by consulting it with this, once for each index,
/// signer set and corrupt signer. An abort halts the functionality for good.
#[non_exhaustive]
pub struct CorruptTuple {
    /// The index.
    pub index: u64,
    /// The signer set.
    pub signers: Quorum,
    /// The corrupt signer.
    pub signer: u16,
    /// Its shares, which the adversary may set.
    pub tuple: Presignature,
}

pub(super) struct Ideal;

impl Realization<FPrep> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(dealer::declare)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        presigning: &Presigning,
    ) -> Result<Factory<FPrep>, Invalid> {
        settings.ideal::<FPrep>();
        let config = Config::new(presigning, Some(presigning.batch(settings)?));
        Ok(Factory::<FPrep>::new(move |env| Rc::new(dealer(env, config))))
    }
}

fn dealer(env: &mut Env, config: Config) -> Dealer {
    let (stored, halted) = (RefCell::new(BTreeMap::new()), Cell::new(false));
    let answer = move |f: &Trusted, secrets: &Secrets, query: Query| {
        if halted.get() {
            return Err(f.stopped());
        }
        let mut stored = stored.borrow_mut();
        let tuples: &Vec<Presignature> = match stored.entry((query.index, query.signers.clone())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(sample(f, secrets, &query).inspect_err(|_| halted.set(true))?)
            }
        };
        let position = query.signers.position(query.caller).expect("the caller signs");
        Ok(tuples[position].to_array().to_vec())
    };
    Dealer::new(env, "prep", config, answer, |_, _, values| {
        Presignature::from_array(values.try_into().expect("the dealer sends five values"))
    })
}

/// Equation 4: the honest signers' shares are sampled to fit those that the adversary chose.
fn sample(f: &Trusted, secrets: &Secrets, query: &Query) -> Result<Vec<Presignature>, Abort> {
    let Query { index, signers, .. } = query;
    let key = signers.interpolate(|signer| secrets.key_share(signer));
    let draw = |&signer: &u16| {
        let place = [*index, signer.into()].into_iter();
        let place = place.chain(signers.parties().iter().map(|&other| other.into()));
        Presignature::from_array(secrets.draw(place)).for_variant(secrets.config.variant)
    };
    let mut tuples: Vec<Presignature> = signers.parties().iter().map(draw).collect();
    // Already consistent, so that an adversary who corrupts all signers and does nothing can sign.
    complete(&mut tuples, 0, &key);
    let mut honest = None;
    for (position, &signer) in signers.parties().iter().enumerate() {
        if f.is_corrupt(PartyId::server(signer)) {
            let (signers, tuple) = (signers.clone(), std::mem::take(&mut tuples[position]));
            tuples[position] =
                f.consult(CorruptTuple { index: *index, signers, signer, tuple })?.tuple;
        } else {
            honest = Some(position);
        }
    }
    if let Some(position) = honest {
        complete(&mut tuples, position, &key);
    }
    Ok(tuples)
}

/// Sets delta and alpha at `position` so that the sums are right.
pub(crate) fn complete(tuples: &mut [Presignature], position: usize, key: &Scalar) {
    let sum = |k: usize| tuples.iter().map(|tuple| tuple.to_array()[k]).sum::<Scalar>();
    let [a, e, s, delta, alpha] = [0, 1, 2, 3, 4].map(sum);
    tuples[position].delta += a * (key + e) - delta;
    tuples[position].alpha += a * s - alpha;
}
