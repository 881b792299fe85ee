//! A corrupt Bob learns the OT sender's Delta. With it he has both pads of every transfer, and
//! Alice's corrections show her input.

use blstrs::Scalar;
use uclab_primitives::gilboa::{challenge, pads};
use uclab_primitives::ot::BASE_TRANSFERS;
use uclab_runtime::adversary::{Adversary, Decision, Packet, Port};
use uclab_runtime::registry::{Attack, Spec, Target};

use super::claims::{BOB, HonestInput};
use crate::mul::dkls18::MulReply;
use crate::ot::Rows;
use crate::ot::softspoken::Matrix;

/// A column begins with one block of padding.
const PADDING_BYTES: usize = 16;

pub(super) fn declare(spec: Spec) -> Spec {
    let one_by_one =
        "Spoils one column per multiplication, and reads a bit of Delta off each verdict";
    let at_once =
        "Flips a different choice bit in every column, and reads all of Delta off the reply";
    spec.attack(Attack::new("selective-abort", one_by_one, |target| build(target, false)))
        .attack(Attack::new("inconsistent-choices", at_once, |target| build(target, true)))
}

fn build(target: &Target, at_once: bool) -> Result<Box<dyn Adversary>, String> {
    target.needs("realize.mul", "dkls18")?;
    target.needs("realize.ot", "softspoken")?;
    if target.corrupt != [BOB] || target.settings.integer::<u32>("params.products") > 1 {
        return Err("set corrupt = [2], which is Bob, and products = 1".into());
    }
    if !at_once && target.settings.integer::<usize>("params.multiplications") <= BASE_TRANSFERS {
        return Err("set multiplications = 129: one per bit of Delta, and one to read".into());
    }
    Ok(Box::new(DeltaThief {
        at_once,
        started: 0,
        delta: u128::MAX,
        rows: Vec::new(),
        binding: [0; 32],
    }))
}

struct DeltaThief {
    at_once: bool,
    /// The multiplications so far.
    started: usize,
    /// Every bit counts as 1 until it is shown to be 0.
    delta: u128,
    rows: Vec<u128>,
    binding: [u8; 32],
}

impl DeltaThief {
    /// For each transfer, the choice under which Alice's check value fits the row, if any does.
    fn choices(&self, rows: &[u128], reply: &MulReply<Scalar>) -> Vec<Option<bool>> {
        let corrections =
            Vec::from_iter(reply.corrections.iter().map(|pair| pair.map(|entry| entry.0)));
        let chi = challenge(&self.binding, &corrections);
        let combine = |[x, y]: [Scalar; 2]| chi[0] * x + chi[1] * y;
        let transfers = pads(&self.binding, rows.iter().copied())
            .into_iter()
            .zip(corrections)
            .zip(&reply.checks);
        let choice = |((pads, corrections), check): ((_, _), &crate::wire::Scalar<Scalar>)| {
            let unchosen = combine(pads) + check.0;
            let chosen = unchosen + combine(corrections) == reply.combined.0;
            (chosen || unchosen == Scalar::default()).then_some(chosen)
        };
        transfers.map(choice).collect()
    }

    /// Alice's input, from a transfer that was not meddled with.
    fn read_input(&self, reply: &MulReply<Scalar>) -> Option<Scalar> {
        let last = self.rows.len().checked_sub(1)?;
        let chosen = (*self.choices(&self.rows, reply).get(last)?)?;
        let pad =
            |delta| pads::<Scalar>(&self.binding, self.rows.iter().map(|row| row ^ delta))[last][0];
        let difference = pad(0) - pad(self.delta);
        Some(reply.corrections[last][0].0 + if chosen { difference } else { -difference })
    }
}

impl Adversary for DeltaThief {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(Matrix(matrix)) = decision.value() {
            let column_bytes = matrix.len() / BASE_TRANSFERS;
            for (i, column) in matrix.chunks_mut(column_bytes).enumerate() {
                if self.at_once {
                    column[PADDING_BYTES + i / 8] ^= 1 << (i % 8);
                } else if i == self.started {
                    column[0] ^= 1;
                }
            }
            self.started += 1;
        }
        if let Some(Rows { rows, binding }) = decision.value() {
            (self.rows, self.binding) = (rows.to_vec(), *binding);
        }
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        let Some(reply) = packet.read::<MulReply<Scalar>>() else { return };
        if self.at_once {
            // Alice's row i is off by bit i of Delta, so Bob's own row fits only if that is 0.
            let choices = self.choices(&self.rows, &reply).into_iter().take(BASE_TRANSFERS);
            self.delta = choices.enumerate().map(|(i, fits)| u128::from(fits.is_none()) << i).sum();
        } else if (1..=BASE_TRANSFERS).contains(&self.started) {
            // Alice replies only if she never used the spoilt column.
            self.delta &= !(1 << (self.started - 1));
            return;
        }
        if let Some(input) = self.read_input(&reply) {
            port.claim(HonestInput(input));
        }
    }
}
