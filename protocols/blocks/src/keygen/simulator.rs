//! Key generation over an ideal F_Com-ZK, against F_KG.
//!
//! The simulator runs the honest parties on polynomials of its own. Once all have committed, it
//! knows the corrupt parties' shares and whether the check will pass. If so, it has F_KG fit a key
//! to those shares, and opens the honest commitments to F_KG's public shares.

use std::collections::BTreeMap;

use uclab_primitives::sharing::interpolate_public;
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::Layer;
use uclab_runtime::uc::{Endings, Failure, Hooks, Simulator, World};
use uclab_runtime::{Env, PartyId};

use super::interface::{KeyShare, Sharing, number};
use super::worlds::{RealWorld, TrustedKeyGen};
use crate::relay::Relayed;
use crate::wire::{Curve, Point};
use crate::zk::ideal::{ProofOutcome, ProveCall};

pub(super) const LAYER: Layer = Layer::new(
    "keygen",
    "DKL+23's key generation against F_KG",
    &[("realize.keygen", "dkg"), ("realize.zk", "ideal")],
);

pub(super) struct DkgSimulator<G: Curve>(pub(super) RealWorld<G>);

struct Extractor<G: Curve> {
    f: TrustedKeyGen<G>,
    sharing: Sharing,
    corrupt: Vec<PartyId>,
    calls: BTreeMap<PartyId, ProveCall<G>>,
}

impl<G: Curve> Extractor<G> {
    /// F_KG's public shares, if all have committed to something that will pass the checks.
    fn public_shares(&self) -> Option<Vec<G>> {
        let points = Vec::from_iter(self.calls.values().map(|call| call.point.0));
        let corrupt = || self.calls.iter().filter(|(party, _)| self.corrupt.contains(party));
        let passes = points.len() == usize::from(self.sharing.n)
            && corrupt().all(|(_, call)| G::generator() * call.witness.0 == call.point.0)
            && interpolate_public(&points, self.sharing.t.into()).1;
        let shares =
            Vec::from_iter(corrupt().map(|(&party, call)| (number(party), call.witness.0)));
        passes.then(|| self.f.generate(&shares))?
    }
}

impl<G: Curve> Hooks for Extractor<G> {
    fn packet(&mut self, packet: Packet) -> Packet {
        let header = packet.header();
        if let Some(call) = packet.read() {
            self.calls.entry(header.from).or_insert(call);
        }
        if !self.corrupt.contains(&header.to) {
            return packet;
        }
        packet.edit(|opened: &mut Relayed<ProofOutcome<G>>| {
            let honest = !self.corrupt.contains(&PartyId::server(opened.origin as u16 + 1));
            if let Some(shares) = honest.then(|| self.public_shares()).flatten() {
                opened.message.point = Point(shares[opened.origin]);
            }
        })
    }
}

impl<G: Curve> Simulator<TrustedKeyGen<G>> for DkgSimulator<G> {
    fn simulate(
        &mut self,
        env: &mut Env,
        f: TrustedKeyGen<G>,
    ) -> Result<Endings<KeyShare<G>>, Failure> {
        let (sharing, corrupt) = (self.0.sharing, env.corrupt());
        let extractor =
            env.host(Extractor { f: f.clone(), sharing, corrupt, calls: BTreeMap::new() });
        let endings = self.0.activate(env, &())?;
        // With nobody corrupt, nothing has asked for the key yet.
        extractor.borrow().public_shares();
        f.deliver_like(env, &endings);
        Ok(endings)
    }
}
