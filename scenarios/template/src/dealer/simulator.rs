//! The simulator hosts an honest dealer with a key of its own. It has F_KG fit the real key to the
//! corrupt servers' shares, and shows those servers F_KG's public shares in place of the dealer's.

use uclab::blocks::broadcast::equivocate_hosted;
use uclab::blocks::keygen::worlds::{RealWorld, TrustedKeyGen};
use uclab::blocks::keygen::{KeyShare, number};
use uclab::blocks::wire::Curve;
use uclab::runtime::adversary::Packet;
use uclab::runtime::uc::{Endings, Failure, Hooks, Simulator, World};
use uclab::runtime::{Env, PartyId};

use super::server::{DEALER, Share, encode};

pub struct DealerSimulator<G: Curve> {
    pub hosted: RealWorld<G>,
}

impl<G: Curve> Simulator<TrustedKeyGen<G>> for DealerSimulator<G> {
    fn simulate(
        &mut self,
        env: &mut Env,
        trusted: TrustedKeyGen<G>,
    ) -> Result<Endings<KeyShare<G>>, Failure> {
        if env.is_corrupt(DEALER) {
            return Err(Failure(
                "a corrupt dealer chooses the key, which F_KG does not allow",
            ));
        }
        let mut corrupt = env.corrupt();
        // A client takes no part in key generation.
        corrupt.retain(|party| party.number().is_some());
        let disguise = env.host(Disguise {
            trusted: trusted.clone(),
            corrupt,
            corrupt_shares: Vec::new(),
        });
        let endings = self.hosted.activate(env, &())?;
        // With nobody corrupt, nothing has asked for the key yet.
        trusted.generate(&disguise.borrow().corrupt_shares);
        trusted.deliver_like(env, &endings);
        Ok(endings)
    }
}

struct Disguise<G: Curve> {
    trusted: TrustedKeyGen<G>,
    corrupt: Vec<PartyId>,
    corrupt_shares: Vec<(u16, G::Scalar)>,
}

impl<G: Curve> Hooks for Disguise<G> {
    fn packet(&mut self, packet: Packet) -> Packet {
        let header = packet.header();
        if !self.corrupt.contains(&header.to) {
            return packet;
        }
        if let Some(Share::<G> { share }) = packet.read().filter(|_| header.from == DEALER) {
            self.corrupt_shares.push((number(header.to), share.0));
        }
        // The dealer sends all shares before it broadcasts.
        if self.corrupt_shares.len() < self.corrupt.len() {
            return packet;
        }
        match self.trusted.generate(&self.corrupt_shares) {
            Some(public_shares) => equivocate_hosted(packet, DEALER, &encode(&public_shares)),
            None => packet,
        }
    }
}
