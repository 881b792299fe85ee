use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::live::control;
use crate::live::control::{Assignment, Status, ToCoordinator, ToParty, Update};
use crate::live::role::Role;
use crate::live::wire::{Patience, WATCH_EVERY, Wire};

/// Lets the last member hear of a start before the first one acts on it.
const HEAD_START: Duration = Duration::from_millis(2);

/// The process that keeps the others in step.
pub struct Coordinator {
    wire: Rc<dyn Wire>,
    pub(crate) run: [u8; 32],
    pub(crate) halted: RefCell<Option<String>>,
    members: Vec<Role>,
    patience: Patience,
    step: Cell<u64>,
    /// Per member, the shortest so far.
    round_trips: RefCell<BTreeMap<Role, Duration>>,
}

impl Coordinator {
    /// Gives `members` a new run. `work` tells them what it is.
    pub fn begin(
        wire: Rc<dyn Wire>,
        members: &[Role],
        patience: Patience,
        work: Value,
    ) -> io::Result<Self> {
        let run = crate::live::wire::entropy()?;
        let coordinator = Self {
            wire,
            run,
            halted: RefCell::default(),
            members: members.to_vec(),
            patience,
            step: Cell::new(0),
            round_trips: RefCell::default(),
        };
        coordinator.broadcast(&ToParty::Begin(Assignment { run, work }));
        Ok(coordinator)
    }

    fn broadcast(&self, order: &ToParty) {
        self.members.iter().for_each(|&member| control::send(&*self.wire, member, order));
    }

    pub(crate) fn is_lost(&self, member: Role) -> bool {
        self.wire.silence(member) > self.patience.timeout
    }

    fn is_halted(&self) -> bool {
        self.halted.borrow().is_some()
    }

    fn halt(&self, why: String) {
        self.halted.borrow_mut().get_or_insert(why);
    }

    /// Passes this step's update to `is_enough` until it says so. A halted run only hears out those
    /// that are still there.
    fn listen(&self, mut is_enough: impl FnMut(Role, Update) -> bool) {
        let (began, was_halted) = (Instant::now(), self.is_halted());
        let limit = if was_halted { self.patience.timeout } else { self.patience.deadline };
        let step = self.step.replace(self.step.get() + 1);
        while was_halted || !self.is_halted() {
            let heard =
                self.wire.receive(WATCH_EVERY).filter(|(from, _)| self.members.contains(from));
            let heard =
                heard.and_then(|(from, bytes)| Some((from, serde_json::from_slice(&bytes).ok()?)));
            let mut is_done = false;
            match heard {
                Some((from, ToCoordinator { run, update: Update::Failed(why), .. }))
                    if run == self.run =>
                {
                    let why: String = why.chars().filter(|c| !c.is_control()).take(500).collect();
                    self.halt(format!("party {from} failed: {why}"));
                }
                Some((from, ToCoordinator { run, step: own, update }))
                    if (run, own) == (self.run, step) =>
                {
                    is_done = is_enough(from, update)
                }
                _ => {}
            }
            if is_done {
                return;
            }
            if let Some(lost) = self.members.iter().find(|&&member| self.is_lost(member)) {
                self.halt(format!("party {lost} was silent for {:?}", self.patience.timeout));
            }
            if began.elapsed() > limit {
                return self.halt(format!("a phase passed its deadline of {limit:?}"));
            }
        }
    }

    /// Every member's report, unless the run is halted.
    pub(crate) fn gather<T: DeserializeOwned>(&self) -> BTreeMap<Role, T> {
        let (mut reports, was_halted) = (BTreeMap::new(), self.is_halted());
        self.listen(|from, update| {
            if let Update::Report(value) = update {
                reports.extend(serde_json::from_str(value.get()).ok().map(|report| (from, report)));
            }
            self.members
                .iter()
                .all(|&m| reports.contains_key(&m) || (was_halted && self.is_lost(m)))
        });
        reports
    }

    /// Ends a step that has gathered reports.
    pub(crate) fn conclude(&self, verdict: &impl Serialize) {
        if let Some(why) = self.halted.borrow().clone() {
            return self.broadcast(&ToParty::Halt(why));
        }
        let mut round_trips = self.round_trips.borrow_mut();
        for &member in &self.members {
            let shortest = round_trips.entry(member).or_insert(Duration::MAX);
            *shortest = self.wire.round_trip(member).min(*shortest);
        }
        let longest = round_trips.values().copied().max().unwrap_or_default();
        let value = serde_json::to_value(verdict).expect("control messages are JSON");
        for (&member, &round_trip) in round_trips.iter() {
            let after = HEAD_START + (longest - round_trip) / 2;
            control::send(&*self.wire, member, &ToParty::Verdict { value: value.clone(), after });
        }
    }

    /// A step in which nothing is said. Returns whether the run goes on.
    pub(crate) fn barrier(&self) -> bool {
        if !self.is_halted() {
            self.gather::<()>();
            self.conclude(&());
        }
        !self.is_halted()
    }

    /// Waits until all members are idle and every link's two ends agree on its count of messages.
    /// Then none is on its way, and nothing can run any more.
    pub(crate) fn await_quiet(&self) {
        let mut statuses: BTreeMap<Role, Status> = BTreeMap::new();
        self.listen(|from, update| {
            if let Update::Idle(status) = update {
                statuses.insert(from, status);
            }
            let present = || statuses.iter().filter(|(_, status)| !status.absent);
            let agree = |(from, a): (_, &Status)| {
                present().all(|(to, b)| a.sent.get(to) == b.received.get(from))
            };
            statuses.len() == self.members.len() && present().all(agree)
        });
        let timed_out = self.is_halted() || statuses.values().any(|status| status.absent);
        self.broadcast(&ToParty::Close { timed_out });
    }

    pub(crate) fn end_phase(&self) {
        self.wire.end_phase();
    }
}
