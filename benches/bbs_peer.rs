//! DKL+23 signing by the crate bbs_plus, on one thread, with the paper's parameters.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use ark_bls12_381::{Bls12_381, Fr};
use ark_ff::UniformRand;
use ark_std::rand::SeedableRng;
use ark_std::rand::rngs::StdRng;
use bbs_plus::prelude::{PublicKeyG2, SecretKey, SignatureParamsG1};
use bbs_plus::threshold::multiplication_phase::Phase2;
use bbs_plus::threshold::randomness_generation_phase::Phase1;
use bbs_plus::threshold::threshold_bbs_plus::BBSPlusSignatureShare;
use blake2::Blake2b512;
use oblivious_transfer_protocols::Key;
use oblivious_transfer_protocols::base_ot::simplest_ot::{OneOfTwoROTSenderKeys, ROTReceiverKeys};
use oblivious_transfer_protocols::ot_based_multiplication::base_ot_multi_party_pairwise::BaseOTOutput;
use oblivious_transfer_protocols::ot_based_multiplication::dkls18_mul_2p::MultiplicationOTEParams;
use oblivious_transfer_protocols::ot_based_multiplication::dkls19_batch_mul_2p::GadgetVector;
use sha3::Shake256;

const OT_PARAMS: MultiplicationOTEParams<256, 80> = MultiplicationOTEParams {};

/// t of t signers with dealt keys and dealt base OTs, as on our side of the comparison.
pub struct Signers {
    rng: StdRng,
    shares: Vec<Fr>,
    base_ots: Vec<BaseOTOutput>,
    gadget: GadgetVector<Fr, 256, 80>,
    params: SignatureParamsG1<Bls12_381>,
    key: PublicKeyG2<Bls12_381>,
}

fn deal_base_ots(t: u16, rng: &mut StdRng) -> Vec<BaseOTOutput> {
    let empty =
        |id| BaseOTOutput { id, sender_keys: Default::default(), receiver: Default::default() };
    let mut outputs = Vec::from_iter((1..=t).map(empty));
    for (sender, receiver) in pairs(t.into()) {
        let mut key = || -> Key { u128::rand(rng).to_le_bytes().to_vec() };
        let keys = Vec::from_iter((0..OT_PARAMS.num_base_ot()).map(|_| (key(), key())));
        let choices = Vec::from_iter(keys.iter().map(|_| bool::rand(rng)));
        let chosen = keys.iter().zip(&choices).map(|((k0, k1), &one)| if one { k1 } else { k0 });
        let chosen = ROTReceiverKeys(chosen.cloned().collect());
        outputs[receiver].receiver.insert(id(sender), (choices, chosen));
        outputs[sender].sender_keys.insert(id(receiver), OneOfTwoROTSenderKeys(keys));
    }
    outputs
}

fn id(position: usize) -> u16 {
    position as u16 + 1
}

fn pairs(t: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..t).flat_map(move |i| (0..t).map(move |j| (i, j))).filter(|(i, j)| i != j)
}

impl Signers {
    pub fn new(t: u16) -> Self {
        let mut rng = StdRng::seed_from_u64(1);
        // A line lies on a polynomial of any degree.
        let (secret, slope) = (Fr::rand(&mut rng), Fr::rand(&mut rng));
        let params = SignatureParamsG1::generate_using_rng(&mut rng, 1);
        Self {
            shares: (1..=t).map(|x| secret + slope * Fr::from(x)).collect(),
            base_ots: deal_base_ots(t, &mut rng),
            gadget: GadgetVector::new::<Blake2b512>(OT_PARAMS, b"gadget"),
            key: PublicKeyG2::generate_using_secret_key(&SecretKey(secret), &params),
            params,
            rng,
        }
    }

    /// A server's time for one signature. Unlike ours, it includes no encoding or decoding.
    pub fn sign_once(&mut self) -> Duration {
        let Self { rng, shares, gadget, params, .. } = self;
        let (t, messages, base_ots) = (shares.len(), [Fr::rand(rng)], self.base_ots.clone());
        let others = |i| BTreeSet::from_iter((0..t).filter(|&j| j != i).map(id));
        let start = Instant::now();

        let init = |i| {
            Phase1::<Fr, 32>::init_for_bbs_plus::<_, Blake2b512>(rng, 1, id(i), others(i), vec![0])
        };
        let mut tossing = Vec::from_iter((0..t).map(init).map(Result::unwrap));
        for (i, j) in pairs(t) {
            let (nonces, zero) = (tossing[j].1.clone(), tossing[j].2[&id(i)].clone());
            tossing[i].0.receive_commitment(id(j), nonces, zero).unwrap();
        }
        for (i, j) in pairs(t) {
            let nonces = tossing[j].0.get_comm_shares_and_salts();
            let zero =
                tossing[j].0.get_comm_shares_and_salts_for_zero_sharing_protocol_with_other(&id(i));
            tossing[i].0.receive_shares::<Blake2b512>(id(j), nonces, zero).unwrap();
        }
        let finish = |((phase, ..), share): ((Phase1<Fr, 32>, _, _), _)| {
            phase.finish_for_bbs_plus::<Blake2b512>(share)
        };
        let tossed =
            Vec::from_iter(tossing.into_iter().zip(&*shares).map(finish).map(Result::unwrap));

        let (mut multiplying, first_messages): (Vec<_>, Vec<_>) = (0..t)
            .zip(base_ots)
            .map(|(i, base_ot)| {
                let (key, r) =
                    (tossed[i].masked_signing_key_shares.clone(), tossed[i].masked_rs.clone());
                Phase2::init::<_, Shake256>(
                    rng,
                    id(i),
                    key,
                    r,
                    base_ot,
                    others(i),
                    OT_PARAMS,
                    gadget,
                )
                .unwrap()
            })
            .unzip();
        for (i, sent) in first_messages.into_iter().enumerate() {
            for (to, message) in sent {
                let receiver = &mut multiplying[usize::from(to) - 1];
                let reply =
                    receiver.receive_message1::<Blake2b512, Shake256>(id(i), message, gadget);
                multiplying[i].receive_message2::<Blake2b512>(to, reply.unwrap(), gadget).unwrap();
            }
        }
        let share = |(phase, tossed): (Phase2<Fr, 256, 80>, _)| {
            BBSPlusSignatureShare::new(&messages, 0, tossed, &phase.finish(), params)
        };
        let output_shares =
            multiplying.into_iter().zip(&tossed).map(share).map(Result::unwrap).collect();

        let elapsed = start.elapsed();
        let signature = BBSPlusSignatureShare::aggregate(output_shares).unwrap();
        signature.verify(&messages, self.key.clone(), params.clone()).unwrap();
        elapsed / t as u32
    }
}
