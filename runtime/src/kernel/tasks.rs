//! The futures of the parties, and their wakers.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::abort::Abort;
use crate::host::machine::Host;
use crate::host::steps::Step;
use crate::party::PartyId;
use crate::session::Session;
use crate::stage::Pending;

/// What a task is to its job.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duty {
    /// A member's code, whose end the driver hears of.
    Member,
    /// A functionality's instance, or the second copy of an equivocator.
    Extra,
    /// What a party has spawned. Its result goes to that party alone.
    Spawned,
}

/// Where a task runs.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) host: Rc<Host>,
    pub(crate) session: Rc<Session>,
    pub(crate) duty: Duty,
    /// The end of its last turn, before which no other core may take it up.
    pub(crate) busy_until: Nanos,
    /// The fault that has put off its next turn, if one has.
    pub(crate) put_off_by: Option<usize>,
}

struct Task<'t> {
    place: Place,
    future: Pending<'t, ()>,
    signal: Arc<Signal>,
    /// The step that it takes in its first turn, and later the position of the one that it is in.
    first_step: Option<Step>,
    step_position: Option<usize>,
}

/// The unfinished tasks, and which of them have been woken.
#[derive(Default)]
pub(crate) struct Tasks<'t> {
    tasks: FxHashMap<usize, Task<'t>>,
    added: usize,
    woken: Arc<Woken>,
}

/// A `Waker` has to be thread-safe, though all of this stays on the kernel's thread.
#[derive(Default)]
struct Woken {
    any: AtomicBool,
    queue: Mutex<VecDeque<(usize, PartyId)>>,
}

struct Signal {
    task: (usize, PartyId),
    poll_is_due: AtomicBool,
    woken: Arc<Woken>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.poll_is_due.swap(true, Relaxed) {
            self.woken.queue.lock().expect("no holder panics").push_back(self.task);
            self.woken.any.store(true, Relaxed);
        }
    }
}

impl<'t> Tasks<'t> {
    /// The caller schedules the first poll.
    pub(super) fn add(
        &mut self,
        host: Rc<Host>,
        session: Rc<Session>,
        duty: Duty,
        future: Pending<'t, ()>,
    ) -> usize {
        let index = self.added;
        self.added += 1;
        let signal =
            Signal { task: (index, host.id), poll_is_due: true.into(), woken: self.woken.clone() };
        let role = match (duty, host.id.client_position()) {
            (Duty::Spawned, _) => "task",
            (_, Some(_)) => "client",
            (_, None) => "server",
        };
        let place = Place { host, session, duty, busy_until: 0, put_off_by: None };
        let (signal, first_step) = (Arc::new(signal), Some(Step::Start(role)));
        self.tasks.insert(index, Task { place, future, signal, first_step, step_position: None });
        index
    }

    #[inline]
    pub(super) fn pop_woken(&mut self) -> Option<(usize, PartyId)> {
        if !self.woken.any.load(Relaxed) {
            return None;
        }
        let mut queue = self.woken.queue.lock().expect("no holder panics");
        self.woken.any.store(queue.len() > 1, Relaxed);
        queue.pop_front()
    }

    /// Where an unfinished task runs.
    pub(super) fn place(&mut self, index: usize) -> Option<&mut Place> {
        self.tasks.get_mut(&index).map(|task| &mut task.place)
    }

    pub(super) fn cancel(&mut self, index: usize) {
        self.tasks.remove(&index);
    }

    /// In the order in which they were added.
    pub(super) fn unfinished(&self) -> Vec<(usize, Place)> {
        let mut all =
            Vec::from_iter(self.tasks.iter().map(|(&index, task)| (index, task.place.clone())));
        all.sort_unstable_by_key(|(index, _)| *index);
        all
    }

    /// Gives the task a turn from `now` on, and returns its result if that was its last.
    pub(super) fn poll(
        &mut self,
        index: usize,
        now: Nanos,
        cores: u32,
    ) -> Option<Result<(), Abort>> {
        let Task { place, future, signal, first_step, step_position } =
            self.tasks.get_mut(&index)?;
        signal.poll_is_due.store(false, Relaxed);
        let waker = Waker::from(signal.clone());
        let Place { host, session, .. } = &*place;
        host.step.position.set(*step_position);
        let poll = host.execute(now, cores, || {
            if let Some(step) = first_step.take() {
                host.take_step(session, step, 1);
            }
            future.as_mut().poll(&mut Context::from_waker(&waker))
        });
        *step_position = host.step.position.take();
        (place.busy_until, place.put_off_by) = (place.host.clock.get(), None);
        let Poll::Ready(result) = poll else { return None };
        self.cancel(index);
        Some(result)
    }
}
