use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use uclab_netsim::Nanos;

use super::Host;
use crate::session::Session;
use crate::{Abort, PartyId, Pending};

pub(super) enum Finished {
    No,
    Yes,
    Aborted(Abort),
}

struct Task<'t> {
    host: Rc<Host>,
    session: Rc<Session>,
    future: Pending<'t, ()>,
    signal: Arc<Signal>,
    /// The end of its last slice, before which no other core may take it up.
    busy_until: Nanos,
}

/// The unfinished tasks, and which of them have been woken.
#[derive(Default)]
pub(super) struct Tasks<'t> {
    tasks: BTreeMap<usize, Task<'t>>,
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
        future: Pending<'t, ()>,
    ) -> usize {
        let index = self.added;
        self.added += 1;
        let signal =
            Signal { task: (index, host.id), poll_is_due: true.into(), woken: self.woken.clone() };
        self.tasks
            .insert(index, Task { host, session, future, signal: Arc::new(signal), busy_until: 0 });
        index
    }

    pub(super) fn pop_woken(&mut self) -> Option<(usize, PartyId)> {
        if !self.woken.any.load(Relaxed) {
            return None;
        }
        let mut queue = self.woken.queue.lock().expect("no holder panics");
        self.woken.any.store(queue.len() > 1, Relaxed);
        queue.pop_front()
    }

    /// Where an unfinished task runs, and when its last slice ends.
    pub(super) fn place(&self, index: usize) -> Option<(Rc<Host>, Rc<Session>, Nanos)> {
        let task = self.tasks.get(&index)?;
        Some((task.host.clone(), task.session.clone(), task.busy_until))
    }

    pub(super) fn cancel(&mut self, index: usize) {
        self.tasks.remove(&index);
    }

    pub(super) fn unfinished(&self) -> impl Iterator<Item = (&Host, &Session)> {
        self.tasks.values().map(|task| (&*task.host, &*task.session))
    }

    pub(super) fn poll(&mut self, index: usize, now: Nanos) -> Finished {
        let Some(task) = self.tasks.get_mut(&index) else { return Finished::No };
        task.signal.poll_is_due.store(false, Relaxed);
        let waker = Waker::from(task.signal.clone());
        let poll =
            task.host.run(now, || task.future.as_mut().poll(&mut Context::from_waker(&waker)));
        task.busy_until = task.host.clock.get();
        let Poll::Ready(result) = poll else { return Finished::No };
        self.cancel(index);
        result.map_or_else(Finished::Aborted, |()| Finished::Yes)
    }
}
