use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use uclab_netsim::Nanos;

use crate::abort::ProgramFailure;
use crate::host::run_state::LiveLink;
use crate::live::control::{Assignment, Status, ToCoordinator, ToParty, Update};
use crate::live::journal::{Journal, JournalRecord, Past};
use crate::live::role::Role;
use crate::live::wire::{Clock, Patience, Received, WATCH_EVERY, Wire};
use crate::live::{control, frame};
use crate::packet::Packet;

const SETTLE_EVERY: Duration = Duration::from_millis(2);
const MOST_WAITING_WORDS: usize = 256;

/// How a member goes through a phase.
pub(crate) enum Participation {
    /// For the first time, with randomness from this key.
    Fresh([u8; 32]),
    /// After a restart.
    Again(Past),
}

/// The coordinator has ended a phase.
pub(crate) struct Closing {
    pub(crate) timed_out: bool,
}

/// A process that runs one party, or the dealer.
pub struct PartyProcess {
    pub(crate) wire: Rc<dyn Wire>,
    pub(crate) role: Role,
    pub(crate) run: [u8; 32],
    pub(crate) halted: RefCell<Option<String>>,
    patience: Patience,
    step: Cell<u64>,
    path: PathBuf,
    journal: Journal,
    past: RefCell<VecDeque<Past>>,
    /// While it goes through a phase again, it neither sends nor writes.
    muted: Cell<bool>,
    orders: RefCell<VecDeque<ToParty>>,
    /// Frames, and the words of a workload's driver. Frames may come before this process has heard of
    /// their phase's start.
    inbox: RefCell<VecDeque<Received>>,
    /// What it has yet to tell that driver.
    words: RefCell<Vec<Vec<u8>>>,
    /// Whether its jobs come from that driver. Nobody goes through those again, so nothing is kept.
    pub(crate) follows: Cell<bool>,
    /// It is set while a phase runs for the first time.
    pub(crate) clock: Cell<Option<Clock>>,
    pub(crate) status: RefCell<Status>,
}

impl PartyProcess {
    /// Takes part in a run, with its state in `folder`. It carries on from what it finds there.
    pub fn join(
        wire: Rc<dyn Wire>,
        role: Role,
        assignment: &Assignment,
        patience: Patience,
        folder: &Path,
    ) -> io::Result<Self> {
        let run = assignment.run;
        let name = format!("{role}-{}.state", &blake3::Hash::from(run).to_hex()[..32]);
        let path = folder.join(&name);
        // The message goes to the coordinator and into results, so it names no folder.
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}"));
        let (journal, past) = Journal::open(&path).map_err(named)?;
        Ok(Self {
            wire,
            role,
            run,
            halted: RefCell::default(),
            patience,
            step: Cell::new(0),
            path,
            journal,
            past: RefCell::new(past),
            muted: Cell::new(false),
            orders: RefCell::default(),
            inbox: RefCell::default(),
            words: RefCell::default(),
            follows: Cell::new(false),
            clock: Cell::new(None),
            status: RefCell::default(),
        })
    }

    /// Deletes the state. The run's keys are never used again.
    pub fn leave(&self) -> io::Result<()> {
        std::fs::remove_file(&self.path)
    }

    pub(crate) fn is_halted(&self) -> bool {
        self.halted.borrow().is_some()
    }

    fn tell(&self, update: Update) {
        let message = ToCoordinator { run: self.run, step: self.step.get(), update };
        self.wire.send(Role::Coordinator, control::encode(&message), false);
    }

    /// Sends what it has yet to tell a workload's driver.
    pub(crate) fn flush_words(&self) {
        if !self.words.borrow().is_empty() {
            self.tell(Update::Words(self.words.take()));
        }
    }

    /// Gives up the run, and tells the coordinator why.
    pub fn fail(&self, why: String) {
        if !self.is_halted() {
            self.tell(Update::Failed(why.clone()));
            self.halted.replace(Some(why));
        }
    }

    /// Halts the run, which then ends with this `failure` in place of a result.
    pub(crate) fn fail_with_program(&self, failure: &ProgramFailure) {
        if !self.is_halted() {
            self.tell(Update::ProgramFailed(failure.clone()));
            self.halted.replace(Some(failure.to_string()));
        }
    }

    fn save(&self, write: impl FnOnce(&Journal) -> io::Result<()>) {
        if !self.muted.get()
            && let Err(error) = write(&self.journal)
        {
            self.fail(format!("cannot write its state: {error}"));
        }
    }

    /// Takes in one message, if there is one within `patience`.
    fn pump(&self, patience: Duration) {
        match self.wire.receive(patience.min(WATCH_EVERY)) {
            Some(Received { from: from @ Role::Coordinator, bytes, at }) => {
                match serde_json::from_slice(&bytes) {
                    Ok(ToParty::Word { step, word }) => {
                        // One of an earlier step was meant for the process that this one has replaced.
                        if step == self.step.get() && !self.muted.get() {
                            self.inbox.borrow_mut().push_back(Received { from, bytes: word, at });
                        }
                    }
                    Ok(order) => self.orders.borrow_mut().push_back(order),
                    Err(_) => self.fail("cannot read the coordinator's order".into()),
                }
            }
            Some(frame) => self.inbox.borrow_mut().push_back(frame),
            None if self.wire.silence(Role::Coordinator) > self.patience.timeout => {
                self.fail(format!("the coordinator was silent for {:?}", self.patience.timeout));
            }
            None => {}
        }
    }

    fn has_orders(&self) -> bool {
        self.is_halted() || !self.orders.borrow().is_empty()
    }

    /// The order that ends this step, unless the run is halted.
    fn next_order(&self) -> Option<ToParty> {
        while !self.has_orders() {
            self.pump(WATCH_EVERY);
        }
        self.step.update(|step| step + 1);
        match self.orders.borrow_mut().pop_front().filter(|_| !self.is_halted())? {
            ToParty::Halt(why) => self.halted.replace(Some(why)).and(None),
            order => Some(order),
        }
    }

    fn verdict<T: DeserializeOwned>(&self, report: &impl Serialize) -> Option<(T, Duration)> {
        self.tell(Update::Report(
            serde_json::value::to_raw_value(report).expect("control messages are JSON"),
        ));
        if let ToParty::Verdict { value, after, since } = self.next_order()?
            && let Ok(verdict) = T::deserialize(value)
        {
            let passed = since.and_then(|since| since.elapsed().ok()).unwrap_or_default();
            return Some((verdict, after.saturating_sub(passed).min(self.patience.timeout)));
        }
        self.fail("is out of step with the coordinator".into());
        None
    }

    /// Reports, and returns what the coordinator makes of all reports.
    pub(crate) fn exchange<T: DeserializeOwned>(&self, report: &impl Serialize) -> Option<T> {
        self.verdict(report).map(|(verdict, _)| verdict)
    }

    /// The two steps before the first phase: everyone is there, and everyone is connected.
    pub(crate) fn warm_up(&self) {
        if self.exchange::<()>(&()).is_some() {
            self.wire.warm_up();
            self.settle();
            self.exchange::<()>(&());
        }
    }

    /// Lets acknowledgements arrive, so that each phase finds idle links, as in a simulation.
    fn settle(&self) {
        let began = Instant::now();
        while !self.wire.is_settled()
            && !self.has_orders()
            && began.elapsed() < self.patience.timeout
        {
            self.pump(SETTLE_EVERY);
        }
    }

    /// Waits for a phase's start, and returns at that moment, with the run's time.
    pub(crate) fn begin_phase(&self) -> Option<(Participation, Nanos)> {
        self.wire.take_wire_bytes();
        let (time, after) = self.verdict(&())?;
        let (start, past) = (Instant::now() + after, self.past.borrow_mut().pop_front());
        self.status.take();
        self.muted.set(past.is_some());
        if let Some(past) = past {
            return Some((Participation::Again(past), time));
        }
        let key = crate::live::wire::entropy()
            .inspect_err(|error| self.fail(format!("has no entropy: {error}")))
            .ok()?;
        self.save(|journal| journal.append(&JournalRecord::Begun { key }));
        std::thread::sleep(start.saturating_duration_since(Instant::now()));
        self.clock.set(Some(Clock { instant: start, time }));
        Some((Participation::Fresh(key), time))
    }

    /// The next frame or word, if there is one within `patience`.
    pub(crate) fn next_mail(&self, patience: Duration) -> Option<Received> {
        if self.inbox.borrow().is_empty() {
            self.pump(patience);
        }
        self.inbox.borrow_mut().pop_front()
    }

    /// Makes `mail` the next again, in its order.
    pub(crate) fn put_back(&self, mail: impl DoubleEndedIterator<Item = Received>) {
        mail.rev().for_each(|mail| self.inbox.borrow_mut().push_front(mail));
    }

    pub(crate) fn report_idle(&self) {
        let status = self.status.borrow().clone();
        self.tell(Update::Idle(status));
    }

    /// Whether the coordinator has ended the phase.
    pub(crate) fn closing(&self) -> Option<Closing> {
        self.has_orders().then(|| self.await_closing())
    }

    pub(crate) fn await_closing(&self) -> Closing {
        Closing {
            timed_out: !matches!(self.next_order(), Some(ToParty::Close { timed_out: false })),
        }
    }

    pub(crate) fn wire_bytes(&self, closing: &Closing) -> u64 {
        if !closing.timed_out {
            self.settle();
        }
        self.wire.take_wire_bytes()
    }

    /// Saves what it takes to go through the phase again.
    pub(crate) fn save_phase(&self, frames: Vec<(Role, Vec<u8>)>, account: String) {
        self.save(|journal| {
            frames.into_iter().try_for_each(|(from, frame)| journal.append_frame(from, &frame))?;
            // Or else the next mark would wait for all this to reach the disk.
            journal.append(&JournalRecord::Ended { account }).and_then(|()| journal.sync())
        });
    }

    pub(crate) fn end_phase(&self) {
        self.words.take();
        self.inbox.borrow_mut().retain(|mail| mail.from != Role::Coordinator);
        if self.past.borrow().is_empty() {
            self.wire.end_phase();
        }
    }
}

impl LiveLink for PartyProcess {
    fn now(&self) -> Option<Nanos> {
        self.clock.get().map(Clock::now)
    }

    fn tell_driver(&self, word: Vec<u8>, is_urgent: bool) {
        self.words.borrow_mut().push(word);
        if is_urgent || self.words.borrow().len() >= MOST_WAITING_WORDS {
            self.flush_words();
        }
    }

    fn persist(&self, set: &str, item: u64) {
        self.save(|journal| {
            journal
                .append(&JournalRecord::Mark { set: set.into(), item })
                .and_then(|()| journal.sync())
        });
    }

    /// Nothing leaves a member that has failed to write a mark.
    fn send(&self, packet: &Packet) {
        let to = Role::of(packet.to);
        if !self.muted.get() && !self.is_halted() && to != self.role {
            self.wire.send(
                to,
                vec![frame::head(packet), packet.payload.to_vec()],
                !self.follows.get(),
            );
            *self.status.borrow_mut().sent.entry(to).or_default() += 1;
        }
    }
}
