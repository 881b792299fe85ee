//! Attacks on key generation, and on the commitments and the broadcast under it.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use ff::Field;
use uclab_primitives::sharing::{Polynomial, Quorum};
use uclab_runtime::adversary::{Action, Adversary, Decision, Packet, Port, Rule};
use uclab_runtime::registry::{Attack, Spec, Target};
use uclab_runtime::{Bytes, PartyId, codec};

use super::dkg::DealtShare;
use super::interface::{KeyShare, interpolate, number};
use super::referee::SecretKey;
use crate::commit::{Copycat, opened_value, with_opened_value};
use crate::wire::{Curve, Point};
use crate::zk::fischlin::ProvenPoint;

type Built = Result<Box<dyn Adversary>, String>;

/// Deals a random secret in a refresh, where it should deal zero.
struct KeyShifter<G>(PhantomData<G>);

impl<G: Curve> Adversary for KeyShifter<G> {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        let in_refresh = decision.path().starts_with("refresh");
        if in_refresh && let Some(polynomial) = decision.value::<Polynomial<G::Scalar>>() {
            *polynomial = Polynomial::random(1, port.rng());
        }
    }
}

pub(super) fn declare<G: Curve>(spec: Spec) -> Spec {
    let equivocate = || {
        let mut rule = Rule::new(Action::Equivocate);
        rule.phase = Some("keygen".into());
        vec![rule]
    };
    [
        Attack::new(
            "overlong-polynomial",
            "Deals shares of degree t, to raise the threshold",
            Overlong::<G>::build,
        ),
        Attack::new(
            "rogue-key",
            "Opens last, to the public share that gives a key it knows",
            |target| RogueKey::<G>::build(target, true),
        ),
        Attack::new("identity-key", "The same, to make the public key the identity", |target| {
            RogueKey::<G>::build(target, false)
        }),
        Attack::new(
            "copied-commitment",
            "Passes off an honest server's commitment and opening as its own",
            |target| cheater(target, &HASHED_PROOFS).and_then(|_| Copycat::build(target, "keygen")),
        ),
        Attack::new(
            "shifted-key",
            "Deals a random secret in a refresh, in place of zero",
            |target| {
                let refreshes = target.settings.optional::<u64>("params.refresh") > Some(0);
                target.servers()?;
                refreshes
                    .then(|| Box::new(KeyShifter::<G>(PhantomData)) as _)
                    .ok_or("set refresh = 1".into())
            },
        ),
        Attack::new(
            "split-broadcast",
            "Runs key generation twice, towards different servers",
            Passive::build,
        )
        .with_rules(equivocate),
        Attack::new(
            "pooled-shares",
            "Interpolates the corrupt servers' key shares",
            Pool::<G>::build,
        ),
        Attack::new(
            "overheard-shares",
            "Adds up the dealings that it can read on the wire",
            Eavesdropper::<G>::build,
        ),
    ]
    .into_iter()
    .fold(spec, Spec::attack)
}

/// The first corrupt server, if the scenario has real key generation with these layers below it.
fn cheater(target: &Target, real_layers: &[(&str, &str)]) -> Result<PartyId, String> {
    target.needs("realize.keygen", "dkg")?;
    real_layers.iter().try_for_each(|(key, value)| target.needs(key, value))?;
    Ok(target.servers()?[0])
}

const HASHED_PROOFS: [(&str, &str); 2] = [("realize.zk", "fischlin"), ("realize.commit", "hash")];

fn in_keygen(packet: &Packet) -> bool {
    packet.path().starts_with("keygen/")
}

struct Passive;

impl Adversary for Passive {}

impl Passive {
    fn build(target: &Target) -> Built {
        cheater(target, &[]).map(|_| Box::new(Self) as _)
    }
}

struct Overlong<G>(usize, PhantomData<G>);

impl<G: Curve> Overlong<G> {
    fn build(target: &Target) -> Built {
        cheater(target, &[])
            .map(|_| Box::new(Self(target.settings.integer("params.t"), PhantomData)) as _)
    }
}

impl<G: Curve> Adversary for Overlong<G> {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        if let Some(polynomial) = decision.value::<Polynomial<G::Scalar>>() {
            *polynomial = Polynomial::random(self.0 + 1, port.rng());
        }
    }
}

struct RogueKey<G> {
    rogue: PartyId,
    everyone: Quorum,
    nonzero: bool,
    held: Vec<Packet>,
    points: BTreeMap<u16, G>,
}

impl<G: Curve> RogueKey<G> {
    fn build(target: &Target, nonzero: bool) -> Built {
        let (rogue, t) =
            (cheater(target, &HASHED_PROOFS)?, target.settings.integer::<u16>("params.t"));
        // With more than t shares, the others would pin the polynomial down.
        let everyone =
            Quorum::new(&Vec::from_iter(1..=t), target.settings.integer("params.n"), t.into());
        let everyone = everyone.ok_or("set t = n")?;
        Ok(Box::new(Self { rogue, everyone, nonzero, held: Vec::new(), points: BTreeMap::new() }))
    }

    fn open_if_last(&mut self, port: &mut Port) {
        let others = self.everyone.parties().len() - 1;
        if self.points.len() < others || self.held.len() < others {
            return;
        }
        let secret = if self.nonzero { G::Scalar::random(port.rng()) } else { G::Scalar::ZERO };
        let coefficients = self.everyone.coefficients::<G::Scalar>();
        let coefficient = |server: u16| coefficients[usize::from(server) - 1];
        let rest: G = self.points.iter().map(|(&server, &point)| point * coefficient(server)).sum();
        let inverse = coefficient(number(self.rogue)).invert().expect("no coefficient is zero");
        for packet in self.held.drain(..) {
            let Some(mut proven) = proven_point::<G>(&packet) else { continue };
            proven.point = Point((G::generator() * secret - rest) * inverse);
            port.send(with_opened_value(packet, Bytes(codec::encode(&proven))));
        }
        port.claim(SecretKey(secret));
    }
}

fn proven_point<G: Curve>(packet: &Packet) -> Option<ProvenPoint<G>> {
    codec::decode(&opened_value(packet).filter(|_| in_keygen(packet))?)
}

impl<G: Curve> Adversary for RogueKey<G> {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        if packet.header().from == self.rogue && proven_point::<G>(&packet).is_some() {
            self.held.push(packet);
            self.open_if_last(port);
        } else {
            port.send(packet);
        }
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        if let Some(proven) = proven_point(packet).filter(|_| packet.header().to == self.rogue) {
            self.points.insert(number(packet.header().from), proven.point.0);
            self.open_if_last(port);
        }
    }
}

struct Pool<G: Curve>(BTreeMap<u16, G::Scalar>);

impl<G: Curve> Pool<G> {
    fn build(target: &Target) -> Built {
        target.servers().map(|_| Box::new(Self(BTreeMap::new())) as _)
    }
}

impl<G: Curve> Adversary for Pool<G> {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        if let Some(key) = decision.read::<KeyShare<G>>() {
            self.0.insert(key.number, *key.secret);
            port.claim(SecretKey(interpolate(&self.0)));
        }
    }
}

/// By dealer, the shares that it has seen.
struct Eavesdropper<G: Curve>(BTreeMap<PartyId, BTreeMap<u16, G::Scalar>>);

impl<G: Curve> Eavesdropper<G> {
    fn build(target: &Target) -> Built {
        target.needs("realize.keygen", "dkg").map(|()| Box::new(Self(BTreeMap::new())) as _)
    }

    fn note(&mut self, port: &mut Port, packet: &Packet) {
        if let Some(DealtShare::<G> { share }) = packet.read() {
            let header = packet.header();
            self.0.entry(header.from).or_default().insert(number(header.to), share.0);
            port.claim(SecretKey(self.0.values().map(interpolate).sum::<G::Scalar>()));
        }
    }
}

impl<G: Curve> Adversary for Eavesdropper<G> {
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        self.note(port, &packet);
        port.send(packet);
    }

    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        self.note(port, packet);
    }
}
