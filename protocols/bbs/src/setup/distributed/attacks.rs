//! One attack for each check of the setup.

use std::collections::BTreeMap;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_blocks::keygen::{SecretKey, number};
use uclab_primitives::pcg::{Challenge, Correlation, Factor};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::PartyId;
use uclab_runtime::adversary::{Adversary, Decision, Port};
use uclab_runtime::registry::{Attack, Spec, Target};

use super::evaluations::Opened;
use super::pairs::Factors;
use super::points::PointInputs;
use super::protocol::{KeyShifts, VoleScalar};
use super::toss::Toss;

type Built = Result<Box<dyn Adversary>, String>;

/// Where the mask stands among the terms of a VOLE's right factor.
const SCALAR_MASK: usize = 1;

pub(super) fn declare(spec: Spec) -> Spec {
    let wrong_key = "Shifts the setup's VOLE to another key share than its own";
    let other_scalar = "Commits to another scalar than it puts into the setup's VOLE, and shifts that to its key share";
    let theft = "Uses other noise against a peer's mask than against its scalar, and solves for its key share";
    spec.attack(Attack::new("spoilt-seeds", wrong_key, |target| build(target, WrongKey)))
        .attack(Attack::new("uncommitted-scalar", other_scalar, |target| {
            build(target, OtherScalar)
        }))
        .attack(Attack::new("key-through-setup", theft, KeyThief::build))
}

fn build(target: &Target, attack: impl Adversary + 'static) -> Built {
    target.needs("realize.prep", "pcg")?;
    target.needs("realize.setup", "distributed")?;
    target.servers().map(|_| Box::new(attack) as _)
}

struct WrongKey;

impl Adversary for WrongKey {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(VoleScalar(key)) = decision.value() {
            *key = key.double();
        }
    }
}

struct OtherScalar;

impl Adversary for OtherScalar {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(Toss { scalar, .. }) = decision.value() {
            scalar.0 += G2Projective::generator();
        }
        if let Some(VoleScalar(key)) = decision.value() {
            *key -= Scalar::ONE;
        }
    }
}

/// A peer opens `l * D + l' * m` for its scalar D and its mask m, and its share completes that to
/// `l * D * a + l' * m * a'`. An honest server has a = a'. With another a', these are two equations.
struct KeyThief {
    cheater: PartyId,
    n: u16,
    t: u16,
    a: Option<Factor>,
    challenge: Option<Challenge>,
    /// What each server has put into its VOLE instances, with its shift added once that is known.
    scalars: BTreeMap<PartyId, Scalar>,
}

impl KeyThief {
    fn build(target: &Target) -> Built {
        target.needs("realize.prep", "pcg")?;
        let number = |key| target.settings.integer::<u64>(key);
        if number("params.batch") <= number("params.weight") {
            return Err("set a batch above the weight, so that a term has two places".into());
        }
        let [n, t] = ["params.n", "params.t"].map(|key| number(key) as u16);
        let cheater = target.servers()?[0];
        build(target, Self { cheater, n, t, a: None, challenge: None, scalars: BTreeMap::new() })
    }

    fn solve(&self, opened: &Opened, peer: PartyId) -> Option<Scalar> {
        let (challenge, mut moved) = (self.challenge.as_ref()?, self.a.clone()?);
        moved.terms.iter_mut().for_each(|(offset, _)| *offset ^= 1);
        let (a, moved) = (opened.of(self.cheater).a.0, challenge.value_of(&moved));
        let product = opened.between(self.cheater, peer).shares[0][0].0
            + opened.between(peer, self.cheater).shares[0][1].0;
        let divisor = challenge.scalar_weights()[0] * (a - moved);
        Some((product - opened.of(peer).right[0].0 * moved) * divisor.invert().into_option()?)
    }

    /// If all servers sign, the scalars are additive shares already.
    fn key(&self) -> Option<Scalar> {
        if self.t == self.n {
            return Some(self.scalars.values().sum());
        }
        let known = Vec::from_iter(self.scalars.keys().copied().map(number).take(self.t.into()));
        let quorum = Quorum::new(&known, self.t.into(), self.n.into())?;
        Some(quorum.interpolate(|server| self.scalars[&PartyId::server(server)]))
    }
}

impl Adversary for KeyThief {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        if decision.party() != self.cheater {
            return;
        }
        if let Some(Factors { a, .. }) = decision.value() {
            self.a = Some(a.clone());
        }
        if let Some(PointInputs {
            correlation: Correlation::Vole,
            is_left: true,
            terms,
            offsets,
            ..
        }) = decision.value()
        {
            let with_mask =
                offsets.iter_mut().zip(terms).filter(|(_, [_, right])| *right == SCALAR_MASK);
            with_mask.for_each(|(offset, _)| *offset ^= 1);
        }
        if let Some(challenge) = decision.read::<Challenge>() {
            self.challenge = Some(challenge.clone());
        }
        if let Some(opened) = decision.read::<Opened>() {
            let peers = PartyId::servers(self.n).into_iter().filter(|&peer| peer != self.cheater);
            self.scalars =
                peers.filter_map(|peer| Some((peer, self.solve(opened, peer)?))).collect();
        }
        if let Some(VoleScalar(own)) = decision.value() {
            self.scalars.insert(self.cheater, *own);
        }
        if let Some(KeyShifts(shifts)) = decision.value() {
            for (peer, shift) in shifts {
                self.scalars.entry(*peer).and_modify(|scalar| *scalar += *shift);
            }
            self.key().into_iter().for_each(|key| port.claim(SecretKey(key)));
        }
    }
}
