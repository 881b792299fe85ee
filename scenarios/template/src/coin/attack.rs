//! The corrupt party holds back its reveals until it has the others', and then cancels them.

use std::collections::BTreeMap;

use uclab::runtime::PartyId;
use uclab::runtime::adversary::{Adversary, Packet, Port};
use uclab::runtime::registry::Target;

use super::party::Reveal;

#[derive(Default)]
pub struct RevealLast {
    /// The corrupt party's own reveals.
    held_back: Vec<Packet>,
    honest_shares: BTreeMap<PartyId, u64>,
}

impl RevealLast {
    /// Makes the attack for one run, or says what the scenario lacks for it.
    pub fn build(target: &Target) -> Result<Box<dyn Adversary>, String> {
        if target.corrupt.len() != 1 {
            return Err("corrupt one party".into());
        }
        Ok(Box::new(Self::default()))
    }

    fn reveal_if_last(&mut self, port: &mut Port) {
        let known = self.honest_shares.len();
        let cancelling = self
            .honest_shares
            .values()
            .fold(0, |sum, share| sum ^ share);
        let is_last = |packet: &mut Packet| known == packet.members().len() - 1;
        for packet in self.held_back.extract_if(.., is_last) {
            port.send(packet.edit(|reveal: &mut Reveal| reveal.share = cancelling));
        }
    }
}

impl Adversary for RevealLast {
    /// The corrupt party's code is about to send `packet`.
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        if packet.read::<Reveal>().is_some() {
            self.held_back.push(packet);
            self.reveal_if_last(port);
        } else {
            port.send(packet);
        }
    }

    /// `packet` has reached the corrupt party.
    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        if let Some(reveal) = packet.read::<Reveal>() {
            self.honest_shares
                .insert(packet.header().from, reveal.share);
            self.reveal_if_last(port);
        }
    }
}
