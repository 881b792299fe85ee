//! An attack, and its port.

use std::any::Any;
use std::cell::RefCell;
use std::time::Duration;

use uclab_netsim::Nanos;

use crate::ctx::context::Ctx;
use crate::decision::{Consultant, Decision};
use crate::oracle::Oracle;
use crate::packet::{Header, Packet};
use crate::party::PartyId;
use crate::rng::Rng;
use crate::stage::Pending;
use crate::time::nanos;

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

    /// A corrupt party makes a choice, an ideal functionality consults the adversary, or a party
    /// that has just become corrupt hands over a part of its state.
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
    pub(crate) corrupt: Vec<PartyId>,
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

/// A run's attack with its port.
pub(crate) struct AttackSlot {
    attack: RefCell<Box<dyn Adversary>>,
    pub(crate) port: RefCell<Port>,
}

impl AttackSlot {
    pub(crate) fn new(attack: Box<dyn Adversary>, port: Port) -> Self {
        Self { attack: RefCell::new(attack), port: RefCell::new(port) }
    }

    /// Calls the attack at the time `now`.
    pub(crate) fn call<T>(
        &self,
        now: Nanos,
        call: impl FnOnce(&mut dyn Adversary, &mut Port) -> T,
    ) -> T {
        let mut port = self.port.borrow_mut();
        port.now = now;
        call(&mut **self.attack.borrow_mut(), &mut port)
    }
}

impl Consultant for AttackSlot {
    fn consult(&self, now: Nanos, decision: &mut Decision) {
        self.call(now, |attack, port| attack.decide(port, decision));
    }
}

/// The adversary leaves its parties for others. It keeps all that it has learned.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Move {
    /// The phase at whose start it moves, such as `sign/2`. A name alone is the first of that name.
    pub before: String,
    /// The corrupt parties from then on.
    pub corrupt: Vec<PartyId>,
}

impl Move {
    /// From the start of the phase `before` on, the parties `corrupt` are corrupt, and no others.
    pub fn new(before: String, corrupt: Vec<PartyId>) -> Self {
        Self { before, corrupt }
    }
}
