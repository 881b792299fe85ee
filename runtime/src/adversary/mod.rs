//! The adversary: one actor with shared state over a static set of corrupt parties.
//!
//! Corrupt parties run the honest code unless told otherwise. There are three strengths:
//!
//! 1. a [`Rule`] changes what they send;
//! 2. an override changes one message ([`Adversary::intercept`]) or one of their own choices
//!    ([`Adversary::decide`]), so that they cheat consistently;
//! 3. a program ([`Adversary::program`]) runs in their place.
//!
//! An attack holds only its [`Port`]. It never sees the seed or an honest party's state.

mod packet;
mod rules;

use std::any::Any;
use std::time::Duration;

pub use packet::{Header, Packet};
pub(crate) use rules::Rules;
pub use rules::{Action, Rule};
use uclab_netsim::Nanos;

use crate::kernel::nanos;
use crate::session::Session;
use crate::uc::Oracle;
use crate::{Ctx, PartyId, Pending, Rng};

/// The name of the empty message by which a party tells its peers that it has aborted.
pub const ABORT_NOTICE: &str = "abort";

/// An attack. Every method has a default that leaves the run alone.
#[allow(unused_variables)]
pub trait Adversary {
    /// A corrupt party's code wants to send `packet`.
    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        port.send(packet);
    }

    /// `packet` has reached a corrupt party, or the scenario lets the adversary overhear it.
    fn receive(&mut self, port: &mut Port, packet: &Packet) {}

    /// How much longer to hold a message to an honest party, from another or from an ideal
    /// functionality. Later messages on that link wait behind it.
    fn delay(&mut self, port: &mut Port, header: &Header) -> Duration {
        Duration::ZERO
    }

    /// A corrupt party makes a choice, or an ideal functionality consults the adversary.
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {}

    /// What to run instead of a corrupt party's code in the phase that `ctx` begins.
    fn program(&mut self, ctx: &Ctx) -> Option<Pending<'static, ()>> {
        None
    }
}

/// The adversary's only means of acting.
pub struct Port {
    pub(crate) now: Nanos,
    pub(crate) outbox: Vec<(Nanos, Packet)>,
    pub(crate) claims: Vec<Box<dyn Any>>,
    corrupt: Vec<PartyId>,
    rng: Rng,
    oracle: Oracle,
}

impl Port {
    pub(crate) fn new(corrupt: &[PartyId], rng: Rng, oracle: Oracle) -> Self {
        let mut corrupt = corrupt.to_vec();
        corrupt.sort_unstable();
        Self { now: 0, outbox: Vec::new(), claims: Vec::new(), corrupt, rng, oracle }
    }

    /// The virtual time since the run began.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.now)
    }

    /// The corrupt parties, in rising order.
    pub fn corrupt(&self) -> &[PartyId] {
        &self.corrupt
    }

    /// The attack's own randomness.
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// The random oracle.
    pub fn oracle(&self, input: &[u8]) -> [u8; 32] {
        self.oracle.answer(input, true)
    }

    /// Sends `packet`. If its sender is not corrupt, that is a bug of the attack.
    pub fn send(&mut self, packet: Packet) {
        self.send_after(Duration::ZERO, packet);
    }

    /// Sends `packet` later.
    pub fn send_after(&mut self, delay: Duration, packet: Packet) {
        self.outbox.push((nanos(delay), packet));
    }

    /// Hands the referee evidence of a win, such as a forged signature.
    pub fn claim(&mut self, evidence: impl Any) {
        self.claims.push(Box::new(evidence));
    }
}

/// A typed value that is the adversary's to see and change.
pub struct Decision<'a> {
    pub(crate) party: PartyId,
    pub(crate) session: &'a Session,
    pub(crate) value: &'a mut dyn Any,
    pub(crate) abort: bool,
}

impl Decision<'_> {
    /// The corrupt party or the functionality that asks.
    pub fn party(&self) -> PartyId {
        self.party
    }

    /// The path of its session.
    pub fn path(&self) -> &str {
        &self.session.path
    }

    /// The value, if it is a `T`.
    pub fn value<T: Any>(&mut self) -> Option<&mut T> {
        self.value.downcast_mut()
    }

    /// Makes the functionality that asks abort. A party's choice is not affected.
    pub fn abort(&mut self) {
        self.abort = true;
    }
}
