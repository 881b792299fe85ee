//! Attacks on non-interactive signing.

use std::collections::BTreeMap;

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::keygen::SecretKey;
use uclab_runtime::PartyId;
use uclab_runtime::adversary::{Adversary, Decision, Packet, Port};
use uclab_runtime::registry::{Attack, Spec, Target};

use super::partial::PartialSignature;
use crate::attacks::Extrapolator;
use crate::prep::Presignature;
use crate::request::SignRequest;

type Built = Result<Box<dyn Adversary>, String>;

pub(super) fn declare(spec: Spec) -> Spec {
    let reuse = "Asks for presignature 0 in every request, and extrapolates a third signature";
    let two_sets = "Solves for the key from one presignature under two signer sets";
    let cancel = "Answers last, with the delta that makes the sum zero";
    let frame = "Spoils its delta, and accounts for that with its cross term with another signer";
    spec.attack(Attack::new("presignature-reuse", reuse, Reuse::build))
        .attack(Attack::new("two-signer-sets", two_sets, TwoSets::build))
        .attack(Attack::new("cancelled-delta", cancel, Cancel::build))
        .attack(Attack::new("framed-signer", frame, Framer::build))
}

struct Reuse(Extrapolator);

impl Reuse {
    fn build(target: &Target) -> Built {
        Extrapolator::check(target)?;
        target.needs("params.blind", "none").map(|()| Box::new(Self(Extrapolator::default())) as _)
    }
}

impl Adversary for Reuse {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        port.send(packet.edit(|request: &mut SignRequest| request.index = 0));
    }

    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        self.0.decide(port, decision);
    }
}

/// What one request has shown: the corrupt signers' share of a, and the sums of delta and e.
#[derive(Default)]
struct Sums {
    corrupt_a: Scalar,
    delta: Scalar,
    e: Scalar,
    partials: usize,
}

/// With the same honest signers in both sets, their shares of a cancel:
/// `delta / (x + e) - delta' / (x + e')` is the difference of the corrupt shares.
struct TwoSets {
    t: usize,
    requests: BTreeMap<String, Sums>,
}

impl TwoSets {
    fn build(target: &Target) -> Built {
        target.needs_client()?;
        if target.servers()?.len() < 2 || target.settings.numbers_below("request").len() != 2 {
            let help = "corrupt two servers, and script two requests with one index, one with each";
            return Err(help.into());
        }
        Ok(Box::new(Self { t: target.settings.integer("params.t"), requests: BTreeMap::new() }))
    }

    fn roots(one: &Sums, two: &Sums) -> Option<[Scalar; 2]> {
        let a = one.corrupt_a - two.corrupt_a;
        let b = a * (one.e + two.e) - one.delta + two.delta;
        let c = a * one.e * two.e - one.delta * two.e + two.delta * one.e;
        let root = (b.square() - (a * c).double().double()).sqrt().into_option()?;
        let inverse = a.double().invert().into_option()?;
        Some([root, -root].map(|root| (root - b) * inverse))
    }
}

impl Adversary for TwoSets {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        let path = decision.path().to_owned();
        if let Some(presignature) = decision.read::<Presignature>() {
            self.requests.entry(path).or_default().corrupt_a += presignature.a;
        }
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        let Some(partial) = packet.read::<PartialSignature>() else { return };
        let sums = self.requests.entry(packet.path().to_owned()).or_default();
        (sums.delta, sums.e) = (sums.delta + partial.delta.0, sums.e + partial.e.0);
        sums.partials += 1;
        if let [one, two] =
            Vec::from_iter(self.requests.values().filter(|s| s.partials == self.t))[..]
        {
            Self::roots(one, two)
                .into_iter()
                .flatten()
                .for_each(|root| port.claim(SecretKey(root)));
        }
    }
}

struct Cancel {
    cheater: PartyId,
    /// By request: its own partial signatures, held back, and the others' deltas.
    requests: BTreeMap<String, (Vec<Packet>, Vec<Scalar>)>,
}

impl Cancel {
    fn build(target: &Target) -> Built {
        target.needs("params.receiver", "signers")?;
        Ok(Box::new(Self { cheater: target.servers()?[0], requests: BTreeMap::new() }))
    }

    fn answer_if_last(&mut self, port: &mut Port, packet: &Packet) {
        let (held, deltas) = self.requests.entry(packet.path().to_owned()).or_default();
        if deltas.len() == packet.members().len() - 1 {
            let cancel =
                |partial: &mut PartialSignature| partial.delta.0 = -deltas.iter().sum::<Scalar>();
            held.drain(..).for_each(|packet| port.send(packet.edit(cancel)));
        }
    }
}

impl Adversary for Cancel {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        if packet.header().from != self.cheater || packet.read::<PartialSignature>().is_none() {
            return port.send(packet);
        }
        self.requests.entry(packet.path().to_owned()).or_default().0.push(packet.clone());
        self.answer_if_last(port, &packet);
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        if let Some(partial) =
            packet.read::<PartialSignature>().filter(|_| packet.header().to == self.cheater)
        {
            self.requests.entry(packet.path().to_owned()).or_default().1.push(partial.delta.0);
            self.answer_if_last(port, packet);
        }
    }
}

/// Its answer in the blame round is sound in itself, so only a pair can be named.
#[derive(Default)]
struct Framer {
    /// How many it has framed. It takes the other signers in turn.
    turns: usize,
}

impl Framer {
    fn build(target: &Target) -> Built {
        if target.settings.get("params.blame") != Some(&true.into()) {
            return Err("set t < n, so that the client asks who has cheated".into());
        }
        target.servers().map(|_| Box::new(Self::default()) as _)
    }
}

impl Adversary for Framer {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        let Some(tuple) = decision.value::<Presignature>() else { return };
        let Some(place) = self.turns.checked_rem(tuple.cross_terms.len()) else { return };
        let error = Scalar::random(port.rng());
        tuple.delta += error;
        tuple.cross_terms[place][0] += error;
        self.turns += 1;
    }
}
