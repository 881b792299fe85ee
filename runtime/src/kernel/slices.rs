//! A task's turn on its host's processor, and what follows from it.

use std::rc::Rc;

use uclab_netsim::Nanos;

use crate::abort::{Abort, PEER_ABORTED};
use crate::fault::{Fault, FaultKind};
use crate::host::machine::{Effect, Host};
use crate::kernel::events::{Event, Turn};
use crate::kernel::scheduler::{Due, Ended, Scheduler};
use crate::kernel::state::log_scope;
use crate::kernel::tasks::{Duty, Place};
use crate::packet::{ABORT_NOTICE, Packet};
use crate::session::Session;

impl Scheduler<'_, '_, '_> {
    pub(super) fn poll(&mut self, task: usize) {
        let Some(Place { host, busy_until, .. }) = self.agenda.tasks.place(task) else { return };
        let (host, busy_until) = (host.clone(), *busy_until);
        if busy_until > host.processor.borrow().free_at().max(self.now()) {
            return self.schedule(busy_until, host.id, Due::Poll(task));
        }
        // A busy party reads its mail late.
        let is_first = host.ready.borrow().is_empty();
        host.ready.borrow_mut().push_back(task);
        if is_first {
            self.resume(host);
        }
    }

    pub(super) fn resume(&mut self, host: Rc<Host>) {
        if host.processor.borrow().free_at() <= self.now() {
            // Tasks that were cancelled while they waited take no turn.
            let mut waiting = std::iter::from_fn(|| host.ready.borrow_mut().pop_front());
            if let Some(task) = waiting.find(|&task| self.agenda.tasks.place(task).is_some()) {
                self.take_turn(task);
            }
        }
        if !host.ready.borrow().is_empty() {
            let free_at = host.processor.borrow().free_at();
            self.schedule(free_at.max(self.now()), host.id, Due::Resume(host));
        }
    }

    fn take_turn(&mut self, task: usize) {
        let Some(place) = self.agenda.tasks.place(task).cloned() else { return };
        let (Place { host, session, duty, .. }, start) = (&place, self.now());
        if host.crashed.get() || self.puts_off(task, &place) {
            return;
        }
        let _log = log_scope(start, &host.name);
        let has_all_cores = self.agenda.jobs.get(&session.job).is_some_and(|job| job.has_all_cores);
        let cores = if has_all_cores { host.cores() } else { 1 };
        let mut result = self.agenda.tasks.poll(task, start, cores);
        let mut work = host.work.take();
        // A live host's clock is ahead of the wall's if the host is slow, or has spent time on purpose.
        let wall_time = host.run.live.as_ref().and_then(|link| link.now());
        let mut end = wall_time.unwrap_or(0).max(host.clock.get());
        if let Some(fault) =
            place.put_off_by.filter(|_| result.is_some() || !work.effects.is_empty())
        {
            host.run.faults.hit(fault, 1);
        }
        // What the host would have done after it failed has never happened.
        let failure = host.run.faults.failure_within(host.id, start, end);
        if let Some((_, at)) = failure {
            work.cpu =
                (u128::from(work.cpu) * u128::from(at - start) / u128::from(end - start)) as Nanos;
            work.effects.retain(|(time, effect)| {
                *time < at || matches!(effect, Effect::Send(packet) if packet.has_left)
            });
            work.spans.clear();
            (end, result) = (at, None);
        }
        host.processor.borrow_mut().occupy(start..end, work.cpu);

        let (number, host_position) = (self.kernel.turns, self.kernel.host_index[&host.id]);
        let turn =
            Turn { number, task, host, host_position, session, time: start..end, work: &work };
        self.kernel.turns += 1;
        self.kernel.ledger.record_turn(&turn);
        self.kernel.emit(&Event::Ran(&turn));
        for (at, effect) in work.effects.drain(..) {
            self.take_effect(at.min(end), &place, effect);
        }
        // Keeps the allocation.
        host.work.borrow_mut().effects = work.effects;
        self.wake_siblings(task, end);

        let how = match (result, failure) {
            (_, Some((fault, _))) => {
                host.run.faults.hit(fault, 1);
                self.agenda.tasks.cancel(task);
                Ended::Lost
            }
            (None, _) => return,
            (Some(Ok(())), _) => Ended::Finished,
            (Some(Err(abort)), _) => {
                self.abort(host, session, &abort, end);
                Ended::Aborted(abort)
            }
        };
        if *duty == Duty::Member {
            host.run.progress(host.id, 1.0);
            self.announce_end(end, session.job, host.id, how);
        }
    }

    /// A host that is down runs nothing. The task has its turn when the host is back, if it ever is.
    fn puts_off(&mut self, task: usize, place: &Place) -> bool {
        let Host { id, run, .. } = &*place.host;
        let is_down =
            |_, fault: &Fault| fault.kind == FaultKind::Down && fault.parties.contains(id);
        let Some((fault, until)) = run.faults.find(self.now(), is_down) else { return false };
        if until == Nanos::MAX {
            run.faults.hit(fault, 1);
            self.agenda.tasks.cancel(task);
            if place.duty == Duty::Member {
                self.announce_end(self.now(), place.session.job, *id, Ended::Lost);
            }
        } else if let Some(place) = self.agenda.tasks.place(task) {
            place.put_off_by = Some(fault);
            self.schedule(until, *id, Due::Poll(task));
        }
        true
    }

    fn take_effect(&mut self, at: Nanos, Place { host, session, .. }: &Place, effect: Effect) {
        match effect {
            Effect::Send(packet) => self.post(at, packet),
            Effect::Sleep(after, alarm) => {
                self.schedule(at.saturating_add(after), host.id, Due::Alarm(alarm))
            }
            Effect::Spawn(future) => {
                self.spawn(at, host.clone(), session.clone(), Duty::Spawned, future, None)
            }
        }
    }

    /// A task may wake another of its party, as through a channel. That one must not see the result
    /// before the turn has ended, even if another core is free.
    fn wake_siblings(&mut self, running: usize, end: Nanos) {
        while let Some((task, party)) = self.agenda.tasks.pop_woken() {
            self.wake(if task == running { self.now() } else { end }, party, task, None);
        }
    }

    /// Records an abort, and tells the session's members and the functionalities.
    fn abort(&mut self, host: &Host, session: &Rc<Session>, abort: &Abort, at: Nanos) {
        tracing::info!(check = abort.check, culprits = ?abort.culprits, session = session.path, "abort");
        let spec = self.kernel.spec;
        if !spec.has_open_names() && spec.checks().iter().all(|check| check.name != abort.check) {
            host.bug(format_args!("aborted on the undeclared check {}", abort.check));
        }
        self.kernel.ledger.record_abort(host, session, abort);
        self.kernel.emit(&Event::Aborted { check: abort.check });
        // A functionality is believed; a party's word says only that it has stopped.
        let trusted = host.id.is_trusted();
        let told = Rc::new(if trusted { abort.clone() } else { Abort::new(&PEER_ABORTED, None) });
        let functionalities = self.kernel.hosts.iter().map(|host| host.id);
        let functionalities = functionalities.filter(|id| id.is_trusted() && !trusted);
        let receivers: Vec<_> = session.members.iter().copied().chain(functionalities).collect();
        for to in receivers.into_iter().filter(|&to| to != host.id) {
            let notice = Packet::new([host.id, to], session.clone(), ABORT_NOTICE, Rc::default());
            self.post(at, Packet { abort: Some(told.clone()), from_twin: host.twin, ..notice });
        }
    }
}
