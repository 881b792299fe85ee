//! A signer that opens last steers e, and the client extrapolates from two signatures with one e.

use std::collections::BTreeMap;

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::commit::{opened_value, with_opened_value};
use uclab_runtime::adversary::{Adversary, Decision, Packet, Port};
use uclab_runtime::registry::{Attack, Spec, Target};
use uclab_runtime::{PartyId, codec};

use super::sign::Nonces;
use crate::attacks::Extrapolator;

/// Any value will do.
const STEERED_E: Scalar = Scalar::ONE;

pub(super) fn declare(spec: Spec) -> Spec {
    let summary =
        "Opens its share of e last, so that two signatures get the same, and extrapolates";
    spec.attack(Attack::new("steered-e", summary, Steerer::build))
}

struct Steerer {
    steerer: PartyId,
    /// By session: its own openings, held back, and the others' shares of e.
    tosses: BTreeMap<String, (Vec<Packet>, Vec<Scalar>)>,
    extrapolator: Extrapolator,
}

fn nonces(packet: &Packet) -> Option<Nonces> {
    let value = opened_value(packet).filter(|_| packet.path().ends_with("/nonces"))?;
    codec::decode(&value).map(Nonces::from_wire)
}

impl Steerer {
    fn build(target: &Target) -> Result<Box<dyn Adversary>, String> {
        Extrapolator::check(target)?;
        target.needs("realize.commit", "hash")?;
        let (tosses, extrapolator) = Default::default();
        Ok(Box::new(Self { steerer: target.servers()?[0], tosses, extrapolator }))
    }

    fn open_if_last(&mut self, port: &mut Port, packet: &Packet) {
        let (held, others) = self.tosses.entry(packet.path().to_owned()).or_default();
        if others.len() == packet.members().len() - 1 {
            let e = STEERED_E - others.iter().sum::<Scalar>();
            for (own, packet) in
                held.drain(..).filter_map(|packet| Some((nonces(&packet)?, packet)))
            {
                port.send(with_opened_value(packet, Nonces { e, ..own }.encode()));
            }
        }
    }
}

impl Adversary for Steerer {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        if packet.header().from != self.steerer || nonces(&packet).is_none() {
            return port.send(packet);
        }
        self.tosses.entry(packet.path().to_owned()).or_default().0.push(packet.clone());
        self.open_if_last(port, &packet);
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        if let Some(share) = nonces(packet).filter(|_| packet.header().to == self.steerer) {
            self.tosses.entry(packet.path().to_owned()).or_default().1.push(share.e);
            self.open_if_last(port, packet);
        }
    }

    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        // Its own code still has the share that it committed to.
        if let Some(nonces) = decision.value::<Nonces>() {
            nonces.e = STEERED_E;
        }
        self.extrapolator.decide(port, decision);
    }
}
