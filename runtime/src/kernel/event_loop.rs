//! The one event loop, under every driver and over every network.

use uclab_netsim::Nanos;

use crate::abort::{Abort, Bug};
use crate::kernel::network::Progress;
use crate::kernel::scheduler::{Due, Notice, Scheduler};

impl Scheduler<'_, '_, '_> {
    /// Lets time pass until there is something for the driver to know.
    pub(crate) fn next(&mut self) -> Notice {
        while self.kernel.run.bug.borrow().is_none() {
            self.forward_attack_mail();
            self.schedule_woken(None);
            self.drop_cancelled();
            let (due, fault) =
                (self.agenda.due.next_time(), self.kernel.faults.changes.next_time());
            let notice = match self.network.advance(self.kernel, due, fault) {
                Progress::Step(now, cargo) => {
                    self.set_time(now);
                    cargo.into_iter().for_each(|cargo| self.unload(cargo));
                    None
                }
                Progress::Reached(now) => {
                    self.set_time(now);
                    match fault.filter(|&at| at <= now) {
                        Some(_) => self.change_fault(),
                        None => self.agenda.due.pop().and_then(|(_, due)| self.handle(due)),
                    }
                }
                Progress::Word { at, from, word } => {
                    self.set_time(at);
                    Some(Notice::Word(from, word))
                }
                Progress::Quiet => break,
                Progress::GivenUp { abort, has_run } => {
                    self.give_up(&abort, has_run);
                    break;
                }
            };
            if let Some(notice) = notice {
                return notice;
            }
        }
        Notice::Quiet
    }

    fn set_time(&mut self, now: Nanos) {
        if now == Nanos::MAX {
            self.kernel.run.bug.replace(Some(Bug::TimeOverflow));
        }
        self.kernel.run.now.update(|before| before.max(now));
    }

    /// An alarm or a timer that nobody waits for must not keep the run going.
    fn drop_cancelled(&mut self) {
        let is_cancelled = |due: &Due| match due {
            Due::Alarm(alarm) => alarm.strong_count() == 0,
            Due::Timer(_, life) => life.strong_count() == 0,
            _ => false,
        };
        while self.agenda.due.peek().is_some_and(is_cancelled) {
            self.agenda.due.pop();
        }
    }

    fn handle(&mut self, due: Due) -> Option<Notice> {
        match due {
            Due::Send(packet) => self.send(packet),
            Due::Forward(packet) => self.apply_rules(packet),
            Due::Transmit(packet) => self.transmit(packet),
            Due::Release(packet) => self.deliver(packet),
            Due::Poll(task) => self.poll(task),
            Due::Resume(host) => self.resume(host),
            Due::Alarm(alarm) => {
                let alarm = alarm.upgrade()?;
                alarm.has_rung.set(true);
                alarm.waker.borrow().wake_by_ref();
            }
            Due::Timer(token, _) => return Some(Notice::Timer(token)),
            Due::Notice(notice) => return Some(*notice),
        }
        None
    }

    /// `cause` is the serial of the packet that has just been delivered, if one has.
    pub(super) fn schedule_woken(&mut self, cause: Option<u32>) {
        while let Some((task, party)) = self.agenda.tasks.pop_woken() {
            self.wake(self.now(), party, task, cause);
        }
    }

    /// Tasks that have not run wait for nothing, so they leave no stall to report.
    fn give_up(&mut self, abort: &Abort, has_run: bool) {
        for (task, place) in self.agenda.tasks.unfinished() {
            self.kernel.ledger.record_abort(&place.host, &place.session, abort);
            if !has_run {
                self.agenda.tasks.cancel(task);
            }
        }
    }
}
