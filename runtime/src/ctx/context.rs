//! A party's place in a session, and what it knows there.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::rc::Rc;

use rand_core::SeedableRng;
use rustc_hash::FxHashSet;

use crate::abort::{Abort, Check, Requirement};
use crate::host::machine::Host;
use crate::host::store::Store;
use crate::party::PartyId;
use crate::rng::Rng;
use crate::session::Session;

/// One party's place in one session. A clone is the same place, not a new one.
#[derive(Clone)]
pub struct Ctx {
    pub(super) host: Rc<Host>,
    pub(super) session: Rc<Session>,
    /// The labels of the child sessions so far.
    opened: Rc<RefCell<FxHashSet<String>>>,
    pub(super) branch: Rc<Branch>,
    stream: Rc<Stream>,
}

/// A line of sequential code, which may cross sessions. It carries the causal depth.
#[derive(Default)]
pub(super) struct Branch {
    depth: Cell<u32>,
    /// Once joined, handles that were made in the branch continue in its parent.
    joined_into: OnceCell<Rc<Branch>>,
}

impl Branch {
    pub(super) fn depth(&self) -> &Cell<u32> {
        self.joined_into.get().map_or(&self.depth, |parent| parent.depth())
    }

    pub(super) fn reach(&self, depth: u32) {
        self.depth().update(|own| own.max(depth));
    }
}

/// Numbers the draws within a session, so that their values do not depend on scheduling.
#[derive(Default)]
struct Stream {
    forks: Vec<u64>,
    draws: Cell<u64>,
}

impl Stream {
    fn next(&self) -> Vec<u64> {
        [&self.forks[..], &[self.draws.replace(self.draws.get() + 1)]].concat()
    }
}

impl Ctx {
    pub(crate) fn root(host: Rc<Host>, session: Rc<Session>) -> Self {
        Self { host, session, opened: Rc::default(), branch: Rc::default(), stream: Rc::default() }
    }

    /// This party.
    pub fn me(&self) -> PartyId {
        self.host.id
    }

    /// The parties in this session, in the order in which they were given.
    pub fn members(&self) -> &[PartyId] {
        &self.session.members
    }

    /// The client among the members, or [`PartyId::CLIENT`] if there is none.
    pub fn client(&self) -> PartyId {
        self.members()
            .iter()
            .copied()
            .find(|party| party.client_position().is_some())
            .unwrap_or(PartyId::CLIENT)
    }

    /// The members other than this party.
    pub fn others(&self) -> Vec<PartyId> {
        self.members().iter().copied().filter(|&party| party != self.me()).collect()
    }

    /// The session's path, such as `sign/7/mul/2-3`.
    pub fn path(&self) -> &str {
        &self.session.path
    }

    /// Unique to the run, the path and the members. Bind it into every hash and proof.
    pub fn session_id(&self) -> &[u8; 32] {
        &self.session.id
    }

    /// Opens a child session with the same members. Opening a label twice is a bug.
    pub fn child(&self, label: impl Display) -> Self {
        self.open(label.to_string(), None)
    }

    /// Opens a child session for `members`, whose order all of them must agree on.
    pub fn among(&self, label: impl Display, members: &[PartyId]) -> Self {
        self.open(label.to_string(), Some(members))
    }

    /// Makes a newly opened session depend on `context` too: parties with different contexts hear
    /// nothing from each other, and derive different values from the session's id.
    #[must_use]
    pub fn bound_to(self, context: &[u8; 32]) -> Self {
        Self { session: Rc::new(self.session.bound_to(context)), ..self }
    }

    fn open(&self, label: String, members: Option<&[PartyId]>) -> Self {
        let session = Rc::new(self.session.child(&label, members));
        if !self.opened.borrow_mut().insert(label) {
            self.host.bug(format_args!("opened the session {} twice", session.path));
        }
        Self { branch: self.branch.clone(), ..Self::root(self.host.clone(), session) }
    }

    pub(super) fn absorb(&self, forks: &[Self]) {
        for fork in forks {
            self.branch.reach(fork.branch.depth().get());
            fork.branch.joined_into.get_or_init(|| self.branch.clone());
        }
    }

    pub(super) fn fork(&self) -> Self {
        let branch = Rc::new(Branch { depth: self.branch.depth().clone(), ..Branch::default() });
        let stream = Rc::new(Stream { forks: self.stream.next(), ..Stream::default() });
        Self { branch, stream, ..self.clone() }
    }

    /// A fresh generator. In a simulation it depends on the seed, the party, the session and the
    /// number of earlier calls in that session, and on nothing else. Live, it comes from the
    /// system's entropy.
    pub fn rng(&self) -> Rng {
        let mut hasher = blake3::Hasher::new_keyed(&self.host.rng_key.get());
        hasher.update(self.session_id());
        for step in self.stream.next() {
            hasher.update(&step.to_le_bytes());
        }
        Rng::from_seed(hasher.finalize().into())
    }

    /// Aborts unless `holds`. Name a `culprit` only if no honest party could be the one.
    pub fn check(
        &self,
        check: &Check,
        holds: bool,
        culprit: impl Into<Option<PartyId>>,
    ) -> Result<(), Abort> {
        let culprit = culprit.into();
        if holds || self.host.skips(check, culprit) {
            return Ok(());
        }
        Err(Abort::on(check.name, culprit))
    }

    /// Returns the validated `value`, or aborts if there is none.
    pub fn require<T>(
        &self,
        requirement: &Requirement,
        value: Option<T>,
        culprit: impl Into<Option<PartyId>>,
    ) -> Result<T, Abort> {
        value.ok_or_else(|| Abort::new(requirement, culprit.into()))
    }

    /// What this party keeps across sessions and phases.
    pub fn store(&self) -> &Store {
        &self.host.store
    }

    /// Tells the referee that this party now uses `item`, which must never be used twice. It is for
    /// the code behind the check that guards this, so that a guard that fails to work is noticed.
    pub fn note_use(&self, set: &'static str, item: u64) {
        let host = &self.host;
        if !host.unmetered(|| host.used.restore(set, item)) && !host.corrupt.get() {
            host.run.reused.borrow_mut().insert(set.to_owned());
        }
    }

    /// Marks `value` as this party's free choice, or as a secret that it holds. If the party is
    /// corrupt, the adversary sees it and may replace it, and the honest code carries on from there.
    /// A simulator can do the same to the honest parties that it hosts.
    pub async fn choose<T: 'static>(&self, mut value: T) -> T {
        // Whoever may change the value has first to see all that the party has sent before.
        if self.host.corrupt.get() || self.host.run.hooks.borrow().is_some() {
            self.catch_up().await;
        }
        self.host.consult(&self.session, &mut value);
        value
    }

    /// The random oracle, for hashes that a simulator must be able to watch or program. The input
    /// should name its purpose and the session.
    pub fn oracle(&self, input: &[u8]) -> [u8; 32] {
        self.host.run.oracle.answer(input, self.host.corrupt.get())
    }
}
