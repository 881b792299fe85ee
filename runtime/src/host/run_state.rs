//! What the hosts of one run have in common.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::{Rc, Weak};

use uclab_netsim::Nanos;

use crate::abort::{Bug, Check};
use crate::decision::{Consultant, Hooks};
use crate::host::compute::{Compute, Machine};
use crate::host::meter::Meter;
use crate::host::steps::{CostTable, Profile};
use crate::host::tape::Tape;
use crate::host::timeline::Timeline;
use crate::oracle::Oracle;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::rng::derive_key;

/// Follows a run, for a progress bar.
#[doc(hidden)]
pub trait Observer {
    /// A phase with this many members begins.
    fn phase(&self, name: &'static str, members: usize);
    /// A party has done `fraction` of its work in the phase.
    fn progress(&self, party: PartyId, fraction: f64);
}

/// The way out of a process that runs one party of a live run.
pub(crate) trait LiveLink {
    /// Puts a mark of the party's store on the disk.
    fn persist(&self, set: &str, item: u64);
    /// Sends `packet` to another process.
    fn send(&self, packet: &Packet);
    /// The run's time on the wall's clock, unless this process only goes through a phase again.
    fn now(&self) -> Option<Nanos>;
    /// Sends `word` to the driver of a workload: at once if it `is_urgent`, and else before the next wait.
    fn tell_driver(&self, word: Vec<u8>, is_urgent: bool);
}

pub(crate) struct RunState {
    pub(crate) seed: u64,
    /// The kernel's time. A computing host's clock is ahead of it.
    pub(crate) now: Cell<Nanos>,
    pub(crate) compute: Compute,
    pub(crate) machines: BTreeMap<PartyId, Machine>,
    /// It is there if computation is measured.
    pub(crate) meter: Option<RefCell<Meter>>,
    /// They are there if computation is declared.
    pub(crate) costs: Option<CostTable>,
    /// It is there if a measured run is for calibration.
    pub(crate) profile: Option<RefCell<Profile>>,
    pub(crate) tape: RefCell<Tape>,
    pub(crate) faults: Timeline,
    /// Those who are corrupt at present.
    pub(crate) corrupt: RefCell<BTreeSet<PartyId>>,
    pub(crate) skipped: Vec<String>,
    /// The skipped checks that an honest party would have aborted on.
    pub(crate) ignored_failures: RefCell<BTreeSet<&'static str>>,
    /// The sets of which an honest party has used an item twice.
    pub(crate) reused: RefCell<BTreeSet<String>>,
    /// It is weak, since an attack may hold contexts, which hold this.
    pub(crate) attack: Option<Weak<dyn Consultant>>,
    pub(crate) oracle: Oracle,
    pub(crate) hooks: RefCell<Option<Rc<RefCell<dyn Hooks>>>>,
    pub(crate) observer: Option<Box<dyn Observer>>,
    pub(crate) live: Option<Rc<dyn LiveLink>>,
    pub(crate) bug: RefCell<Option<Bug>>,
}

impl RunState {
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        derive_key(self.seed, purpose)
    }

    pub(crate) fn is_corrupt(&self, party: PartyId) -> bool {
        self.corrupt.borrow().contains(&party)
    }

    pub(crate) fn skips(&self, check: &Check) -> bool {
        self.skipped.iter().any(|name| name == check.name)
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
