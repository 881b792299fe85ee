//! The ideal world: a trusted coin, which the adversary sees first and may withhold.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use uclab::runtime::adversary::Packet;
use uclab::runtime::uc::{Endings, Failure, Functionality, Hooks, Oracle, Simulator};
use uclab::runtime::{Env, PartyId};

use super::party::{Commitment, Reveal, hash_input, toss};

/// The functionality. A copy of it is all that the simulator gets.
#[derive(Clone)]
pub struct TrustedCoin {
    coin: u64,
    /// Which honest parties get the coin. The simulator decides that.
    deliveries: Rc<RefCell<Endings<()>>>,
}

impl TrustedCoin {
    pub fn new(coin: u64) -> Self {
        Self {
            coin,
            deliveries: Rc::default(),
        }
    }
}

impl Functionality for TrustedCoin {
    type Input = ();
    type Output = u64;
    type Leak = Self;

    fn activate(&mut self, (): &()) -> Self {
        self.clone()
    }

    fn endings(&mut self) -> Endings<u64> {
        let mut endings = Endings::new();
        for (party, delivery) in self.deliveries.take() {
            endings.insert(party, delivery.map(|()| self.coin));
        }
        endings
    }
}

/// Runs the honest parties' code for the adversary to talk to, and steers it to the trusted coin.
pub struct CoinSimulator;

impl Simulator<TrustedCoin> for CoinSimulator {
    fn simulate(&mut self, env: &mut Env, trusted: TrustedCoin) -> Result<Endings<u64>, Failure> {
        let parties = env.servers();
        let honest = parties.iter().find(|&&party| !env.is_corrupt(party));
        let steering = Steering {
            steerer: *honest.ok_or(Failure("no party is honest"))?,
            oracle: env.oracle().watch_hosted(),
            coin: trusted.coin,
            shares: BTreeMap::new(),
        };
        env.host(steering);
        let coins = env.phase("toss", &parties, toss);
        let mut deliveries = coins.endings(|_| ());
        deliveries.retain(|&party, _| !env.is_corrupt(party));
        trusted.deliveries.replace(deliveries);
        Ok(coins.endings(|coin| *coin))
    }
}

/// Changes one honest party's share, so that the shares add up to the trusted coin.
struct Steering {
    /// The honest party whose share it changes.
    steerer: PartyId,
    oracle: Oracle,
    coin: u64,
    /// The shares that have been committed to.
    shares: BTreeMap<PartyId, u64>,
}

impl Steering {
    /// Reads a share off the question to the random oracle that gave its commitment.
    fn extract(&self, commitment: &Commitment) -> Option<u64> {
        let question = self.oracle.preimage(&commitment.digest)?;
        Some(u64::from_le_bytes(*question.first_chunk()?))
    }
}

impl Hooks for Steering {
    fn packet(&mut self, packet: Packet) -> Packet {
        let sender = packet.header().from;
        if let Some(share) = packet
            .read()
            .and_then(|commitment| self.extract(&commitment))
        {
            self.shares.insert(sender, share);
        }
        let Some(old) = packet.read::<Reveal>().filter(|_| sender == self.steerer) else {
            return packet;
        };
        let hosted_coin = self.shares.values().fold(0, |sum, share| sum ^ share);
        let new = Reveal {
            share: old.share ^ hosted_coin ^ self.coin,
            ..old
        };
        // The oracle is programmed to hash the new share like the old one, so the commitment holds.
        let new_input = hash_input(packet.session_id(), sender, &new);
        let old_input = hash_input(packet.session_id(), sender, &old);
        if self.oracle.program(&new_input, &old_input) {
            packet.edit(|reveal| *reveal = new)
        } else {
            packet
        }
    }
}
