//! A task's turn on its host's processor, and what follows from it.

use std::rc::Rc;

use super::tasks::Finished;
use super::{Action, Activity, Event, Host, live, log_scope};
use crate::Abort;
use crate::abort::PEER_ABORTED;
use crate::adversary::{ABORT_NOTICE, Packet};
use crate::session::Session;

impl Activity<'_, '_, '_> {
    pub(super) fn poll(&mut self, task: usize) {
        let Some((host, _, busy_until)) = self.tasks.place(task) else { return };
        let (free, is_first) = (host.free_at(), host.ready.borrow().is_empty());
        if busy_until > free.max(self.now()) {
            return self.schedule(busy_until, host.id, Event::Poll(task));
        }
        // A busy party reads its mail late.
        host.ready.borrow_mut().push_back(task);
        if is_first {
            self.resume(host);
        }
    }

    pub(super) fn resume(&mut self, host: Rc<Host>) {
        if host.free_at() <= self.now() {
            let next = host.ready.borrow_mut().pop_front();
            next.into_iter().for_each(|task| self.run_slice(task));
        }
        if !host.ready.borrow().is_empty() {
            self.schedule(host.free_at().max(self.now()), host.id, Event::Resume(host));
        }
    }

    fn run_slice(&mut self, task: usize) {
        let Some((host, session, _)) = self.tasks.place(task) else { return };
        let now = self.now();
        if host.crashed.get() {
            return;
        }
        let _log = log_scope(now, &host.name);
        if let Some(floor) = &self.floor {
            // Under load the other cores have requests of their own, unless all wait for this job.
            let is_blocking = floor.blocking_job == Some(session.job);
            host.usable_cores.set(if is_blocking { host.world.compute.cores } else { 1 });
        }
        let finished = self.tasks.poll(task, now);
        if let Some(now) = self.kernel.stint.as_ref().and_then(live::Stint::real_time) {
            host.clock.set(now);
        }
        let mut work = host.work.take();
        let mut slice = None;
        if let Some(recorder) = &mut self.kernel.recorder {
            slice = Some(recorder.trace.slices.len());
            let position = self.kernel.host_index[&host.id];
            recorder.slice(task, position, session.phase, [now, host.clock.get()]);
        }
        self.kernel.ledger.record_work(&host, &session, &work, slice);
        for (at, action) in work.actions.drain(..) {
            let at = at.min(host.clock.get());
            match action {
                Action::Send(packet) => self.post(at, packet),
                Action::Alarm(after, rung, waker) => {
                    self.schedule(at.saturating_add(after), host.id, Event::Alarm(rung, waker));
                }
            }
        }
        // Keeps the allocation.
        host.work.borrow_mut().actions = work.actions;
        if let Some(floor) = &mut self.floor {
            floor.note_slice(&host, &session, now, work.cpu, &finished);
        }
        match finished {
            Finished::No => {}
            Finished::Yes => self.kernel.world.progress(host.id, 1.0),
            Finished::Aborted(abort) => self.abort(&host, &session, abort),
        }
    }

    /// Records an abort, and tells the session's members and the functionalities.
    fn abort(&mut self, host: &Host, session: &Rc<Session>, abort: Abort) {
        tracing::info!(check = abort.check, culprit = ?abort.culprit, session = session.path, "abort");
        if self.kernel.spec.checks().iter().all(|check| check.name != abort.check) {
            host.bug(format_args!("aborted on the undeclared check {}", abort.check));
        }
        self.kernel.ledger.record_abort(host, session, abort);
        self.record(|recorder| recorder.abort(abort.check));
        // A functionality is believed; a party's word says only that it has stopped.
        let trusted = host.id.is_trusted();
        let told = if trusted { abort } else { Abort::new(&PEER_ABORTED, None) };
        let functionalities = self.kernel.hosts.iter().map(|host| host.id);
        let functionalities = functionalities.filter(|id| id.is_trusted() && !trusted);
        let receivers: Vec<_> = session.members.iter().copied().chain(functionalities).collect();
        for to in receivers.into_iter().filter(|&to| to != host.id) {
            let notice = Packet {
                from: host.id,
                to,
                session: session.clone(),
                name: ABORT_NOTICE,
                payload: Rc::default(),
                depth: 0,
                abort: Some(told),
                from_twin: host.twin,
                record: None,
            };
            self.post(host.clock.get(), notice);
        }
    }
}
