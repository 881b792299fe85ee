use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::abort::ProgramFailure;
use crate::live::control;
use crate::live::control::{Assignment, ToCoordinator, ToParty, Update};
use crate::live::role::Role;
use crate::live::wire::{Patience, Received, WATCH_EVERY, Wire};

/// Lets the last member hear of a start before the first one acts on it.
const HEAD_START: Duration = Duration::from_millis(5);

/// The process that keeps the others in step.
pub struct Coordinator {
    pub(crate) wire: Rc<dyn Wire>,
    pub(crate) run: [u8; 32],
    pub(crate) halted: RefCell<Option<String>>,
    /// It is there if that is why the run was halted.
    pub(crate) program_failure: RefCell<Option<ProgramFailure>>,
    pub(crate) members: Vec<Role>,
    patience: Patience,
    step: Cell<u64>,
    /// When it last looked whether all members are still there.
    last_watch: Cell<Instant>,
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
            program_failure: RefCell::default(),
            members: members.to_vec(),
            patience,
            step: Cell::new(0),
            last_watch: Cell::new(Instant::now()),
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

    pub(crate) fn is_halted(&self) -> bool {
        self.halted.borrow().is_some()
    }

    fn halt(&self, why: String) {
        self.halted.borrow_mut().get_or_insert(why);
    }

    /// A member's update for the current step, if one comes within `patience`. A member's failure or
    /// silence halts the run.
    pub(crate) fn hear(&self, patience: Duration) -> Option<(Role, Update)> {
        if self.last_watch.get().elapsed() >= WATCH_EVERY {
            self.last_watch.set(Instant::now());
            if let Some(lost) = self.members.iter().find(|&&member| self.is_lost(member)) {
                self.halt(format!("party {lost} was silent for {:?}", self.patience.timeout));
            }
        }
        let Received { from, bytes, .. } = self.wire.receive(patience.min(WATCH_EVERY))?;
        let ToCoordinator { run, step, update } = serde_json::from_slice(&bytes).ok()?;
        if run != self.run || !self.members.contains(&from) {
            return None;
        }
        if let Update::Failed(why) = &update {
            self.halt(format!("party {from} failed: {}", printable(why)));
        }
        if let Update::ProgramFailed(failure) = &update
            && from == Role::Party(failure.party)
            && !self.is_halted()
        {
            self.halt(format!("the program of party {from} failed"));
            self.program_failure.replace(Some(failure.clone()));
        }
        (step == self.step.get()).then_some((from, update))
    }

    /// Halts the run if it has been waiting for too long `since` some time.
    pub(crate) fn mind_deadline(&self, since: Instant) {
        if since.elapsed() > self.patience.deadline {
            self.halt(format!("a phase passed its deadline of {:?}", self.patience.deadline));
        }
    }

    /// Every member's report. A halted run only hears out those that are still there.
    pub(crate) fn gather<T: DeserializeOwned>(&self) -> BTreeMap<Role, T> {
        let (mut reports, began, was_halted) = (BTreeMap::new(), Instant::now(), self.is_halted());
        let is_awaited = |member: Role| match was_halted {
            true => !self.is_lost(member) && began.elapsed() < self.patience.timeout,
            false => !self.is_halted(),
        };
        while self.members.iter().any(|member| !reports.contains_key(member) && is_awaited(*member))
        {
            if let Some((from, Update::Report(value))) = self.hear(WATCH_EVERY) {
                reports.extend(serde_json::from_str(value.get()).ok().map(|report| (from, report)));
            }
            self.mind_deadline(began);
        }
        self.step.update(|step| step + 1);
        reports
    }

    /// Ends a step that has gathered reports, with a `verdict` for each member.
    pub(crate) fn conclude<T: Serialize>(&self, verdict: impl Fn(Role) -> T) {
        if let Some(why) = self.halted.borrow().clone() {
            return self.broadcast(&ToParty::Halt(why));
        }
        let mut round_trips = self.round_trips.borrow_mut();
        for &member in &self.members {
            let shortest = round_trips.entry(member).or_insert(Duration::MAX);
            *shortest = self.wire.round_trip(member).min(*shortest);
        }
        let longest = round_trips.values().copied().max().unwrap_or_default();
        let now = SystemTime::now();
        for (&member, &round_trip) in round_trips.iter() {
            let value = serde_json::to_value(verdict(member)).expect("control messages are JSON");
            // On one machine a round trip is all scheduling, and says nothing about this message.
            let since = self.wire.shares_clock(member).then_some(now);
            let after = HEAD_START + since.map_or(longest - round_trip, |_| longest) / 2;
            control::send(&*self.wire, member, &ToParty::Verdict { value, after, since });
        }
    }

    /// A step in which the members say nothing. Returns whether the run goes on.
    pub(crate) fn barrier<T: Serialize>(&self, verdict: impl Fn(Role) -> T) -> bool {
        if !self.is_halted() {
            self.gather::<()>();
            self.conclude(verdict);
        }
        !self.is_halted()
    }

    /// The members' clocks are behind this one's, so that what it starts now reaches all of them in time.
    /// This is how long after a moment on its own clock it has heard of that moment from all.
    pub(crate) fn lag(&self) -> Duration {
        HEAD_START + self.round_trips.borrow().values().copied().max().unwrap_or_default()
    }

    /// Sends a driver's `word` within the current step.
    pub(crate) fn instruct(&self, member: Role, word: Vec<u8>) {
        self.wire.send(
            member,
            control::encode(&ToParty::Word { step: self.step.get(), word }),
            false,
        );
    }

    /// Ends the step in which the parties run.
    pub(crate) fn close(&self, timed_out: bool) {
        self.step.update(|step| step + 1);
        self.broadcast(&ToParty::Close { timed_out });
    }
}

/// What another process has said, fit for a report.
pub(crate) fn printable(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(500).collect()
}
