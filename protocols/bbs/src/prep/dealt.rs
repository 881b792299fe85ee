//! Ideal VOLE and OLE values under the real Adapt step, to time many signers without a PCG.
//! As with a PCG, the values depend on the index and not on the signer set. Without a bound on the
//! index, they are also what an ideal PCF gives.

use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::Env;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};

use super::adapt::{Cross, Wanted, adapt};
use super::dealer::{self, Config, Dealer, Query, Secrets};
use super::interface::{FPrep, Presignature, Presigning};
use crate::KeyShare;

/// Begins the place of a mask key, which is longer than that of any other value.
const MASK_KEYS: u64 = u64::MAX;

pub(super) struct Dealt;

impl Realization<FPrep> for Dealt {
    fn summary(&self) -> &'static str {
        "skips the expansion, for quick runs with the same online cost"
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
        presigning.allow_blame();
        let config = Config::new(presigning, Some(presigning.batch(settings)?));
        Ok(Factory::<FPrep>::new(move |env| Rc::new(dealer(env, "prep", config))))
    }
}

pub(super) fn dealer(env: &mut Env, name: &'static str, config: Config) -> Dealer {
    Dealer::new(env, name, config, |_, secrets, query| Ok(deal(secrets, &query)), finish)
}

/// The caller's a, e and s, and then its four cross terms and mask key with each other signer.
fn deal(secrets: &Secrets, &Query { index, ref signers, caller }: &Query) -> Vec<Scalar> {
    let vectors = |server: u16| {
        let [a, e, s] = secrets.draw([index, server.into()]);
        [a, e, if secrets.config.variant.has_s() { s } else { Scalar::ZERO }]
    };
    // The shares that `left` gets of a_left times the right party's key, e and s.
    let left_shares = |left: u16, right: u16| secrets.draw::<3>([index, left.into(), right.into()]);
    let own @ [_, e, s] = vectors(caller);
    let mut values = own.to_vec();
    for &peer in signers.parties().iter().filter(|&&peer| peer != caller) {
        let ([peer_a, ..], mine, theirs) =
            (vectors(peer), left_shares(caller, peer), left_shares(peer, caller));
        let [mask_key] =
            secrets.draw([MASK_KEYS, MASK_KEYS, caller.min(peer).into(), caller.max(peer).into()]);
        values.extend([
            mine[0],
            peer_a * secrets.key_share(caller) - theirs[0],
            mine[1] + peer_a * e - theirs[1],
            mine[2] + peer_a * s - theirs[2],
            mask_key,
        ]);
    }
    values
}

fn finish(key: &KeyShare, wanted: Wanted, values: &[Scalar]) -> Presignature {
    let (own, cross) = values.split_first_chunk().expect("the dealer sends a, e and s");
    let mut cross = cross.as_chunks().0.iter();
    // As with a PCG, nothing is masked if all servers sign.
    let is_masked = wanted.signers.parties().len() < key.public_shares.len();
    adapt(key, wanted, *own, |_| {
        let &[peer_key, own_key, e, s, mask_key] = cross.next().expect("five values per peer");
        Cross { peer_key, own_key, e, s, mask_key: is_masked.then_some(mask_key) }
    })
}
