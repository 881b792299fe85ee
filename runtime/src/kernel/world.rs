use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::rc::Rc;

use uclab_netsim::Nanos;

use super::{Meter, Tape};
use crate::adversary::{Adversary, Port};
use crate::live::{Live, Member};
use crate::sim::{Compute, Observer};
use crate::uc::{Hooks, Oracle};
use crate::{Bug, Check, PartyId};

/// What the hosts of one run have in common.
pub(crate) struct World {
    pub(crate) seed: u64,
    /// The kernel's time. A computing host's clock is ahead of it.
    pub(crate) now: Cell<Nanos>,
    pub(crate) compute: Compute,
    /// `None` if computation is free.
    pub(crate) meter: Option<RefCell<Meter>>,
    pub(crate) tape: RefCell<Tape>,
    pub(crate) corrupt: BTreeSet<PartyId>,
    pub(crate) skipped: Vec<String>,
    /// The skipped checks that an honest party would have aborted on.
    pub(crate) ignored_failures: RefCell<BTreeSet<&'static str>>,
    pub(crate) attack: RefCell<Option<Box<dyn Adversary>>>,
    pub(crate) port: RefCell<Port>,
    pub(crate) oracle: Oracle,
    pub(crate) hooks: RefCell<Option<Rc<RefCell<dyn Hooks>>>>,
    pub(crate) observer: Option<Box<dyn Observer>>,
    pub(crate) live: Option<Live>,
    pub(crate) bug: RefCell<Option<Bug>>,
}

/// The key for one use of a run's seed. It reveals nothing about the others.
pub(crate) fn derive(seed: u64, purpose: &str) -> [u8; 32] {
    blake3::derive_key("uclab run seed", &[&seed.to_le_bytes(), purpose.as_bytes()].concat())
}

impl World {
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        derive(self.seed, purpose)
    }

    pub(crate) fn skips(&self, check: &Check) -> bool {
        self.skipped.iter().any(|name| name == check.name)
    }

    pub(crate) fn member(&self) -> Option<&Rc<Member>> {
        self.live.as_ref()?.member()
    }

    /// Calls the attack, if there is one.
    pub(crate) fn with_attack<T>(
        &self,
        call: impl FnOnce(&mut dyn Adversary, &mut Port) -> T,
    ) -> Option<T> {
        let mut attack = self.attack.borrow_mut();
        let attack = attack.as_deref_mut()?;
        let mut port = self.port.borrow_mut();
        port.now = self.now.get();
        Some(call(attack, &mut port))
    }

    pub(crate) fn progress(&self, party: PartyId, fraction: f64) {
        if let Some(observer) = self.observer.as_ref().filter(|_| !party.is_trusted()) {
            observer.progress(party, fraction);
        }
    }

    /// Records the first bug, which stops the kernel.
    pub(crate) fn bug(&self, what: impl Display) {
        self.bug.borrow_mut().get_or_insert_with(|| Bug::Code(what.to_string()));
    }
}
