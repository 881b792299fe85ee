//! For a simulator that hosts the ideal F_KG but does not know the key that it must show.

use ff::Field;
use uclab_runtime::PartyId;
use uclab_runtime::adversary::{Decision, Packet};

use super::ideal::{Delivery, KeygenOutput};
use super::interface::{interpolate, number};
use crate::wire::{Curve, Point};

/// The hosted honest parties run on a dummy key, while the adversary is shown another public key,
/// with public shares that fit both it and the corrupt parties' own shares.
pub struct ProgrammedKey<G: Curve> {
    shown: G,
    corrupt: Vec<PartyId>,
    dummy_shares: Vec<(u16, G::Scalar)>,
    /// The public shares as shown, and as they are.
    public_shares: [Vec<Point<G>>; 2],
}

impl<G: Curve> ProgrammedKey<G> {
    /// Shows `public_key`. Fewer than t servers may be `corrupt`.
    pub fn new(public_key: G, corrupt: &[PartyId]) -> Self {
        let corrupt = corrupt.iter().copied().filter(|party| party.number().is_some()).collect();
        Self {
            shown: public_key,
            corrupt,
            dummy_shares: Vec::new(),
            public_shares: Default::default(),
        }
    }

    /// Pass it every packet from [`Hooks::packet`](uclab_runtime::uc::Hooks::packet).
    pub fn packet(&mut self, packet: Packet) -> Packet {
        let is_shown = self.corrupt.contains(&packet.header().to);
        self.program(packet, is_shown)
    }

    /// Like [`Self::packet`], but the hosted honest parties are shown the public key too. Their
    /// secret shares then do not fit it.
    #[doc(hidden)]
    pub fn packet_for_all(&mut self, packet: Packet) -> Packet {
        self.program(packet, true)
    }

    fn program(&mut self, packet: Packet, is_shown: bool) -> Packet {
        let to = packet.header().to;
        packet.edit(|output: &mut KeygenOutput<G>| {
            self.dummy_shares.push((number(to), output.secret.0));
            if is_shown {
                let shift = self.shown - output.public_key.0;
                let shifted = (1..)
                    .zip(&output.public_shares)
                    .map(|(x, p)| Point(p.0 + shift * self.weight(x)));
                self.public_shares = [shifted.collect(), output.public_shares.clone()];
                (output.public_key, output.public_shares) =
                    (Point(self.shown), self.public_shares[0].clone());
            }
        })
    }

    /// Pass it every decision from [`Hooks::decide`](uclab_runtime::uc::Hooks::decide).
    pub fn decide(&self, decision: &mut Decision) {
        if let Some(delivery) = decision.value::<Delivery<G>>() {
            delivery.public_key = self.shown;
        }
    }

    /// The polynomial of least degree that is 1 at 0, and 0 at the corrupt servers.
    fn weight(&self, x: u64) -> G::Scalar {
        let factor = |party: &PartyId| {
            let inverse =
                G::Scalar::from(number(*party).into()).invert().expect("servers count from 1");
            G::Scalar::ONE - G::Scalar::from(x) * inverse
        };
        self.corrupt.iter().map(factor).product()
    }

    /// Turns a corrupt party's view of the public shares, if it is as shown, into the hosted ones'.
    #[doc(hidden)]
    pub fn translate(&self, view: &mut Vec<Point<G>>) {
        if *view == self.public_shares[0] {
            view.clone_from(&self.public_shares[1]);
        }
    }

    /// The dummy secret key, once at least t servers have their shares.
    pub fn dummy_secret(&self) -> G::Scalar {
        interpolate(&self.dummy_shares.iter().copied().collect())
    }
}
