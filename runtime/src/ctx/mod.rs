//! The context: all that protocol code may touch.

mod mail;
mod store;
mod trusted;
mod work;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::rc::Rc;

use rand_core::SeedableRng;
use rustc_hash::FxHashSet;

pub use store::Store;
pub use trusted::Trusted;

use crate::kernel::Host;
use crate::session::Session;
use crate::{Abort, Check, PartyId, Requirement, Rng};

/// One party's place in one session. A clone is the same place, not a new one.
#[derive(Clone)]
pub struct Ctx {
    host: Rc<Host>,
    session: Rc<Session>,
    /// The labels of the child sessions so far.
    opened: Rc<RefCell<FxHashSet<String>>>,
    branch: Rc<Branch>,
    stream: Rc<Stream>,
}

/// A line of sequential code, which may cross sessions. It carries the causal depth.
#[derive(Default)]
struct Branch {
    depth: Cell<u32>,
    /// Once joined, handles that were made in the branch continue in its parent.
    joined_into: OnceCell<Rc<Branch>>,
}

impl Branch {
    fn depth(&self) -> &Cell<u32> {
        self.joined_into.get().map_or(&self.depth, |parent| parent.depth())
    }

    fn reach(&self, depth: u32) {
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

    /// Runs `task` for all `items` concurrently on this party's one processor, and stops at the
    /// first abort. The results are in the order of the items.
    pub async fn join<I, T>(
        &self,
        items: impl IntoIterator<Item = I>,
        task: impl AsyncFn(&Ctx, I) -> Result<T, Abort>,
    ) -> Result<Vec<T>, Abort> {
        let (forks, items): (Vec<Self>, Vec<I>) =
            items.into_iter().map(|item| (self.fork(), item)).unzip();
        let tasks = forks.iter().zip(items).map(|(fork, item)| task(fork, item));
        let results = futures_util::future::try_join_all(tasks).await;
        self.absorb(&forks);
        results
    }

    /// Like [`Self::join`], for two different tasks.
    pub async fn both<A, B>(
        &self,
        first: impl AsyncFnOnce(&Ctx) -> Result<A, Abort>,
        second: impl AsyncFnOnce(&Ctx) -> Result<B, Abort>,
    ) -> Result<(A, B), Abort> {
        let forks = [self.fork(), self.fork()];
        let results = futures_util::future::try_join(first(&forks[0]), second(&forks[1])).await;
        self.absorb(&forks);
        results
    }

    fn absorb(&self, forks: &[Self]) {
        for fork in forks {
            self.branch.reach(fork.branch.depth().get());
            fork.branch.joined_into.get_or_init(|| self.branch.clone());
        }
    }

    fn fork(&self) -> Self {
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
        if holds || self.host.skips(check) {
            return Ok(());
        }
        Err(Abort { check: check.name, culprit: culprit.into() })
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

    /// Marks `value` as this party's free choice, or as a secret that it holds. If the party is
    /// corrupt, the adversary sees it and may replace it, and the honest code carries on from there.
    /// A simulator can do the same to the honest parties that it hosts.
    pub async fn choose<T: 'static>(&self, mut value: T) -> T {
        if self.host.corrupt {
            self.catch_up().await;
        }
        self.host.consult(&self.session, &mut value);
        value
    }

    /// The random oracle, for hashes that a simulator must be able to watch or program. The input
    /// should name its purpose and the session.
    pub fn oracle(&self, input: &[u8]) -> [u8; 32] {
        self.host.world.oracle.answer(input, self.host.corrupt)
    }
}
