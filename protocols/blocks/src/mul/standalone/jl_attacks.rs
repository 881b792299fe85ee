//! Three ways to read an honest input through the Joye-Libert multiplier as it is printed.

use blstrs::Scalar;
use uclab_homomorphic::{Pair, cheat};
use uclab_runtime::adversary::{Adversary, Decision, Packet, Port};
use uclab_runtime::registry::{Attack, Spec, Target};

use super::claims::{ALICE, BOB, HonestBits, ProductsRight};
use crate::mul::homomorphic::product::{EncryptedReply, Turn};

/// The bits of the scalars of BLS12-381.
const INPUT_BITS: u32 = 255;

pub(super) fn declare(spec: Spec) -> Spec {
    let oversized = "Bob encrypts a huge number, and finds Alice's lowest 64 bits above her mask";
    let twisted =
        "Bob hides an element of order 2^16 in a ciphertext that he proves to be in range";
    let negative = "Alice's negative mask spoils the product iff Bob's input is below her guess";
    spec.attack(Attack::new("oversized-input", oversized, |target| Reader::build(target, false)))
        .attack(Attack::new("twisted-ciphertext", twisted, |target| Reader::build(target, true)))
        .attack(Attack::new("negative-mask", negative, Bisector::build))
}

fn admit(target: &Target, corrupt: uclab_runtime::PartyId) -> Result<(), String> {
    target.needs("realize.mul", "jl")?;
    let fits =
        target.corrupt == [corrupt] && target.settings.integer::<u32>("params.products") == 1;
    fits.then_some(()).ok_or(format!("set corrupt = [{corrupt}], and products = 1"))
}

/// A corrupt Bob.
struct Reader {
    twisted: bool,
    pair: Option<Pair>,
}

impl Reader {
    fn build(target: &Target, twisted: bool) -> Result<Box<dyn Adversary>, String> {
        admit(target, BOB).map(|()| Box::new(Self { twisted, pair: None }) as _)
    }

    fn bits(&self) -> u32 {
        if self.twisted { HonestBits::FEWEST } else { 64 }
    }
}

impl Adversary for Reader {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        let Some(Turn::<Scalar> { pair, own_inputs, input, .. }) = decision.value() else { return };
        *input = match self.twisted {
            true => cheat::twisted_input(pair, &own_inputs[0], self.bits(), port.rng())
                .unwrap_or_default(),
            false => cheat::oversized_input(pair, self.bits(), port.rng()),
        };
        self.pair = Some(pair.clone());
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        if let Some((pair, EncryptedReply(reply))) = self.pair.as_ref().zip(packet.read())
            && let Some(value) = cheat::lowest_bits(pair, &reply.into(), self.bits(), self.twisted)
        {
            port.claim(HonestBits::new(0..self.bits(), value));
        }
    }
}

/// A corrupt Alice, who finds Bob's input from its top bit down.
struct Bisector {
    found: u32,
    /// Those bits.
    value: u64,
}

impl Bisector {
    fn build(target: &Target) -> Result<Box<dyn Adversary>, String> {
        target.needs("params.usage", "reused")?;
        if target.settings.integer::<u32>("params.multiplications") < HonestBits::FEWEST {
            return Err(format!("set multiplications = {}: one per bit", HonestBits::FEWEST));
        }
        admit(target, ALICE).map(|()| Box::new(Self { found: 0, value: 0 }) as _)
    }
}

impl Adversary for Bisector {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        if self.found == HonestBits::FEWEST {
            return;
        }
        if let Some(Turn::<Scalar> { pair, own_inputs, input, reply }) = decision.value() {
            let (mut threshold, top) = ([0; 32], (2 * self.value + 1) << (62 - self.found));
            threshold[24..].copy_from_slice(&top.to_le_bytes());
            let cheating =
                cheat::comparing_reply(pair, input, &own_inputs[0], &threshold, port.rng());
            *reply = cheating.map(|(share, message)| (vec![share], message));
        }
        if let Some(&ProductsRight(is_right)) = decision.read() {
            (self.found, self.value) = (self.found + 1, 2 * self.value + u64::from(is_right));
            port.claim(HonestBits::new(INPUT_BITS - self.found..INPUT_BITS, self.value));
        }
    }
}
