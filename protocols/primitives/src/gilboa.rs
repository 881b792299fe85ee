//! The arithmetic of the two-message multiplier of Doerner, Kondi, Lee and shelat (2018):
//! Gilboa's product from OT, with a randomised encoding of Bob's input and a linear check on Alice.

use rand_core::CryptoRng;
use subtle::Choice;
use zeroize::Zeroizing;

use crate::ot::BlockHash;
use crate::ot::extension::Rows;
use crate::{Transcript, WideField};

const KAPPA: usize = 256;

/// The transfers in one product as the paper has it: 2 * kappa + 2 * s, with s = 80.
pub const PAPER_TRANSFERS: usize = 2 * KAPPA + 2 * 80;
/// The gadget is fixed before Alice picks where to cheat, which the paper's count does not allow
/// for. This is the larger of the counts reported to repair that.
pub const HARDENED_TRANSFERS: usize = 1792;

/// The public vector g: the powers of two, then hashed elements. Bob's input is the sum of the
/// entries that his choice bits select.
pub struct Gadget<F>(Vec<F>);

/// Alice's message.
#[derive(Clone)]
pub struct Reply<F> {
    /// Per transfer, what turns Bob's pads into shares of her input and of her check value.
    pub corrections: Vec<[F; 2]>,
    /// Per transfer, her share of the challenge's combination: r in the paper.
    pub checks: Vec<F>,
    /// The same combination of her input and her check value: u in the paper.
    pub combined: F,
}

pub(crate) fn bit(bytes: &[u8], index: usize) -> Choice {
    (bytes[index / 8] >> (index % 8) & 1).into()
}

pub(crate) fn inner_product<F: WideField>(left: &[F], right: impl IntoIterator<Item = F>) -> F {
    let mut sum = F::ZERO;
    for (left, mut term) in left.iter().zip(right) {
        term *= left;
        sum += &term;
    }
    sum
}

/// Two independent pads per row. They differ by session, row and component.
pub fn pads<F: WideField>(binding: &[u8; 32], rows: impl Iterator<Item = u128>) -> Vec<[F; 2]> {
    let hash = BlockHash::new(&Transcript::new("multiplier pads").bytes(binding));
    let words = Zeroizing::new(hash.stretch(rows, 6));
    let pairs = words.as_chunks::<3>().0.as_chunks::<2>().0;
    pairs.iter().map(|pair| pair.map(F::from_wide)).collect()
}

/// What Alice has put into each transfer, for a simulator that has her rows and her Delta.
pub fn offered<F: WideField>(ot: &Rows, delta: u128, corrections: &[[F; 2]]) -> Vec<F> {
    let [unchosen, chosen] =
        [0, delta].map(|offset| pads::<F>(&ot.binding, ot.rows.iter().map(|row| row ^ offset)));
    unmask(corrections, &unchosen, &chosen)
}

/// The input behind each of `corrections`, from the pads for both choices of its transfer.
pub(crate) fn unmask<F: WideField>(
    corrections: &[[F; 2]],
    unchosen: &[[F; 2]],
    chosen: &[[F; 2]],
) -> Vec<F> {
    let transfers = corrections.iter().zip(unchosen).zip(chosen);
    transfers
        .map(|((correction, unchosen), chosen)| correction[0] - unchosen[0] + chosen[0])
        .collect()
}

/// The challenge depends on Bob's extension message and on all of Alice's corrections.
pub fn challenge<F: WideField>(binding: &[u8; 32], corrections: &[[F; 2]]) -> [F; 2] {
    let encoded = Vec::from_iter(corrections.as_flattened().iter().map(F::to_le_bytes));
    let oracle = Transcript::new("multiplier challenge").bytes(binding);
    let mut rng = oracle.bytes(encoded.as_flattened()).rng();
    [F::random(&mut rng), F::random(&mut rng)]
}

impl<F: WideField> Gadget<F> {
    /// A gadget for `transfers` choice bits: a multiple of 8, from [`PAPER_TRANSFERS`] on.
    pub fn new(transfers: usize) -> Self {
        assert!(transfers >= PAPER_TRANSFERS && transfers.is_multiple_of(8));
        let mut rng = Transcript::new("multiplier gadget").rng();
        let powers = std::iter::successors(Some(F::ONE), |power| Some(power.double())).take(KAPPA);
        Self(powers.chain((KAPPA..transfers).map(|_| F::random(&mut rng))).collect())
    }

    /// The number of bytes of choice bits.
    pub fn choice_bytes(&self) -> usize {
        self.0.len() / 8
    }

    /// Bob's choice bits for the input `b`. A few of them say nothing about it.
    pub fn encode(&self, b: &F, rng: &mut impl CryptoRng) -> Zeroizing<Vec<u8>> {
        let mut choices = Zeroizing::new(vec![0; self.choice_bytes()]);
        rng.fill_bytes(&mut choices[KAPPA / 8..]);
        let mut rest = *b;
        for (index, entry) in self.0.iter().enumerate().skip(KAPPA) {
            rest -= &F::conditional_select(&F::ZERO, entry, bit(&choices, index));
        }
        choices[..KAPPA / 8].copy_from_slice(&rest.to_le_bytes());
        choices
    }

    /// The input that `choices` stand for, for a simulator.
    pub fn decode(&self, choices: &[u8]) -> F {
        let bits = (0..8 * choices.len()).map(|index| bit(choices, index).unwrap_u8());
        inner_product(&self.0, bits.map(|bit| F::from(bit.into())))
    }

    /// Alice's share of the product with her input `a`, and her reply.
    pub fn alice(&self, a: &F, delta: u128, ot: &Rows, rng: &mut impl CryptoRng) -> (F, Reply<F>) {
        let inputs = [*a, F::random(rng)];
        let unchosen: Vec<[F; 2]> = pads(&ot.binding, ot.rows.iter().copied());
        let mut corrections: Vec<[F; 2]> = pads(&ot.binding, ot.rows.iter().map(|row| row ^ delta));
        for (correction, unchosen) in corrections.iter_mut().zip(&unchosen) {
            for k in 0..2 {
                let chosen = std::mem::replace(&mut correction[k], inputs[k]);
                correction[k] += &unchosen[k];
                correction[k] -= &chosen;
            }
        }
        // Her share of each transfer is minus its unchosen pad.
        let chi = challenge(&ot.binding, &corrections);
        let minus_chi = chi.map(|chi: F| -chi);
        let checks = unchosen.iter().map(|pads| inner_product(&minus_chi, *pads)).collect();
        let share = -inner_product(&self.0, unchosen.iter().map(|pads| pads[0]));
        (share, Reply { corrections, checks, combined: inner_product(&chi, inputs) })
    }

    /// Bob's share, and whether Alice used one input throughout. `None` if the sizes are wrong.
    pub fn bob(&self, choices: &[u8], ot: &Rows, reply: &Reply<F>) -> Option<(F, bool)> {
        if reply.corrections.len() != self.0.len() || reply.checks.len() != self.0.len() {
            return None;
        }
        let chi = challenge(&ot.binding, &reply.corrections);
        let mut shares: Vec<[F; 2]> = pads(&ot.binding, ot.rows.iter().copied());
        let mut consistent = Choice::from(1);
        for (index, share) in shares.iter_mut().enumerate() {
            let if_chosen = |value| F::conditional_select(&F::ZERO, value, bit(choices, index));
            for (share, correction) in share.iter_mut().zip(&reply.corrections[index]) {
                *share += &if_chosen(correction);
            }
            let mut sum = inner_product(&chi, *share);
            sum += &reply.checks[index];
            consistent &= sum.ct_eq(&if_chosen(&reply.combined));
        }
        Some((inner_product(&self.0, shares.iter().map(|share| share[0])), consistent.into()))
    }
}
