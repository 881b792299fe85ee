//! The randomised multiplication of Doerner, Kondi, Lee and shelat (2019), Protocol 1, steps 1 to
//! 6: a batch of products of random pads, with one check for all of them.

use rand_core::CryptoRng;
use subtle::Choice;
use zeroize::Zeroizing;

use crate::gilboa::{bit, inner_product};
use crate::ot::BlockHash;
use crate::ot::extension::Rows;
use crate::{Transcript, WideField};

/// The transfers per product in the paper: kappa + 2s, with s = 80.
pub const PAPER_TRANSFERS: usize = 256 + 2 * 80;
/// With a gadget that is drawn after Alice's message: kappa + 256 + 3s.
pub const HARDENED_TRANSFERS: usize = 256 + 256 + 3 * 80;

/// The public vector g.
pub enum Gadget<F> {
    /// The paper's, known from the start.
    Fixed(Vec<F>),
    /// Hashed from Alice's message, so that she cannot choose where to cheat to suit it.
    Late,
}

/// Alice's message.
pub struct Reply<F> {
    /// Per transfer, what turns Bob's pads into shares of her pad and of her check value.
    pub corrections: Vec<[F; 2]>,
    /// r in the paper.
    pub checks: Vec<F>,
    /// u in the paper.
    pub combined: Vec<F>,
}

/// One party's pads, and its shares of their products with the other's.
pub struct Products<F> {
    /// One per product.
    pub pads: Vec<F>,
    /// One per product.
    pub shares: Vec<F>,
}

/// Two pads per transfer, from its row in every extension, each xor its offset.
fn pads<'a, F: WideField>(extensions: impl Iterator<Item = (&'a Rows, u128)>) -> Vec<[F; 2]> {
    let stretch = |(ot, offset): (&Rows, u128)| {
        let hash = BlockHash::new(&Transcript::new("batched multiplier pads").bytes(&ot.binding));
        Zeroizing::new(hash.stretch(ot.rows.iter().map(|row| row ^ offset), 6))
    };
    let words = extensions.map(stretch).reduce(|mut all, more| {
        all.iter_mut().zip(more.iter()).for_each(|(all, more)| *all ^= more);
        all
    });
    let words = words.unwrap_or_default();
    words.as_chunks::<3>().0.as_chunks::<2>().0.iter().map(|pair| pair.map(F::from_wide)).collect()
}

/// What Alice has put into each transfer, for a simulator that has her rows and her Deltas.
pub fn offered<F: WideField>(
    extensions: &[Rows],
    deltas: &[u128],
    corrections: &[[F; 2]],
) -> Vec<F> {
    let unchosen = pads::<F>(extensions.iter().map(|ot| (ot, 0)));
    let chosen = pads::<F>(extensions.iter().zip(deltas.iter().copied()));
    crate::gilboa::unmask(corrections, &unchosen, &chosen)
}

/// Step 4. The transcript is Bob's extension messages and all of Alice's corrections.
fn challenges<F: WideField>(
    extensions: &[Rows],
    corrections: &[[F; 2]],
    count: usize,
) -> (Vec<[F; 2]>, Transcript) {
    let encoded = Vec::from_iter(corrections.as_flattened().iter().map(F::to_le_bytes));
    let start = Transcript::new("batched multiplier challenge");
    let oracle = extensions
        .iter()
        .fold(start, |all, ot| all.bytes(&ot.binding))
        .bytes(encoded.as_flattened());
    let mut rng = oracle.rng();
    ((0..count).map(|_| [F::random(&mut rng), F::random(&mut rng)]).collect(), oracle)
}

fn draw<F: WideField>(oracle: &Transcript, count: usize) -> Vec<F> {
    let mut rng = oracle.rng();
    (0..count).map(|_| F::random(&mut rng)).collect()
}

/// Step 1: Bob's pads.
fn selected<F: WideField>(gadget: &[F], choices: &[u8]) -> Vec<F> {
    let pad = |bits: &[u8]| {
        gadget
            .iter()
            .enumerate()
            .map(|(j, g)| F::conditional_select(&F::ZERO, g, bit(bits, j)))
            .sum()
    };
    choices.chunks(gadget.len() / 8).map(pad).collect()
}

impl<F: WideField> Gadget<F> {
    /// The paper's.
    pub fn fixed() -> Self {
        Self::Fixed(draw(&Transcript::new("batched multiplier gadget"), PAPER_TRANSFERS))
    }

    /// xi in the paper.
    pub fn transfers(&self) -> usize {
        if let Self::Fixed(gadget) = self { gadget.len() } else { HARDENED_TRANSFERS }
    }

    /// Bob's pads, if they do not depend on Alice's message.
    pub fn early_pads(&self, choices: &[u8]) -> Option<Vec<F>> {
        if let Self::Fixed(gadget) = self { Some(selected(gadget, choices)) } else { None }
    }

    fn vector(&self, oracle: Transcript, reply: &Reply<F>) -> Vec<F> {
        match self {
            Self::Fixed(gadget) => gadget.clone(),
            Self::Late => draw(
                &reply.checks.iter().chain(&reply.combined).fold(oracle, Transcript::scalar),
                HARDENED_TRANSFERS,
            ),
        }
    }

    /// Steps 2 to 5. Each extension has its Delta, and a row for every transfer of the batch.
    pub fn alice(
        &self,
        extensions: &[Rows],
        deltas: &[u128],
        rng: &mut impl CryptoRng,
    ) -> (Products<F>, Reply<F>) {
        let (xi, unchosen) = (self.transfers(), pads::<F>(extensions.iter().map(|ot| (ot, 0))));
        let inputs = Vec::from_iter(unchosen.chunks(xi).map(|_| [F::random(rng), F::random(rng)]));
        let mut corrections = pads::<F>(extensions.iter().zip(deltas.iter().copied()));
        for (index, (correction, unchosen)) in corrections.iter_mut().zip(&unchosen).enumerate() {
            *correction = [0, 1].map(|k| inputs[index / xi][k] + unchosen[k] - correction[k]);
        }
        // Her share of each transfer is minus its unchosen pad.
        let (chi, oracle) = challenges(extensions, &corrections, inputs.len());
        let check = |j: usize| {
            -chi.iter()
                .enumerate()
                .map(|(i, chi)| inner_product(chi, unchosen[i * xi + j]))
                .sum::<F>()
        };
        let combined =
            chi.iter().zip(&inputs).map(|(chi, input)| inner_product(chi, *input)).collect();
        let reply = Reply { corrections, checks: (0..xi).map(check).collect(), combined };
        let gadget = self.vector(oracle, &reply);
        let shares =
            unchosen.chunks(xi).map(|pads| -inner_product(&gadget, pads.iter().map(|pad| pad[0])));
        (
            Products {
                pads: inputs.iter().map(|input| input[0]).collect(),
                shares: shares.collect(),
            },
            reply,
        )
    }

    /// Step 6: Bob's products, and whether Alice was consistent. `None` if the sizes are wrong.
    pub fn bob(
        &self,
        extensions: &[Rows],
        choices: &[u8],
        reply: &Reply<F>,
    ) -> Option<(Products<F>, bool)> {
        let (xi, mut shares) = (self.transfers(), pads::<F>(extensions.iter().map(|ot| (ot, 0))));
        let count = 8 * choices.len() / xi;
        if [shares.len(), reply.corrections.len(), reply.checks.len(), reply.combined.len()]
            != [count * xi, count * xi, xi, count]
        {
            return None;
        }
        let (chi, oracle) = challenges(extensions, &reply.corrections, count);
        let mut balance = reply.checks.clone();
        for (index, (share, correction)) in shares.iter_mut().zip(&reply.corrections).enumerate() {
            let if_chosen = |value| F::conditional_select(&F::ZERO, value, bit(choices, index));
            *share = [0, 1].map(|k| share[k] + if_chosen(&correction[k]));
            balance[index % xi] +=
                inner_product(&chi[index / xi], *share) - if_chosen(&reply.combined[index / xi]);
        }
        let consistent = balance.iter().fold(Choice::from(1), |all, rest| all & rest.is_zero());
        let gadget = self.vector(oracle, reply);
        let shares = shares
            .chunks(xi)
            .map(|shares| inner_product(&gadget, shares.iter().map(|share| share[0])));
        Some((
            Products { pads: selected(&gadget, choices), shares: shares.collect() },
            consistent.into(),
        ))
    }
}
