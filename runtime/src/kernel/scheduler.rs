//! What a driver can ask of the kernel: to start and end jobs, and to set timers.

use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;
use uclab_netsim::{EventQueue, Nanos};

use crate::abort::Abort;
use crate::ctx::context::Ctx;
use crate::ending::Endings;
use crate::host::machine::{Alarm, Host};
use crate::host::processor::{Processor, Sharing};
use crate::kernel::events::Event;
use crate::kernel::jobs::{Job, JobTable};
use crate::kernel::network::Network;
use crate::kernel::state::Kernel;
use crate::kernel::tasks::{Duty, Tasks};
use crate::packet::Packet;
use crate::party::PartyId;
use crate::session::{Session, job_id};
use crate::stage::Pending;

/// How a member's part in a job has ended.
pub(crate) enum Ended {
    Finished,
    Aborted(Abort),
    /// A fault has taken its session.
    Lost,
}

/// What a driver hears when it lets time pass.
pub(crate) enum Notice {
    PartyEnded {
        job: u64,
        party: PartyId,
        how: Ended,
    },
    /// The part of the driver that is in the process of this party, or else in the one that leads the
    /// run, has something to say.
    Word(Option<PartyId>, Vec<u8>),
    /// A message has reached the client of this job. See [`Scheduler::announce_mail_to_client`].
    Mail(u64),
    /// A timer with this token is due.
    Timer(u64),
    /// The fault with this number has begun, or has ended.
    Fault {
        number: usize,
        begins: bool,
    },
    /// Nothing can run any more, and no timer is set.
    Quiet,
}

/// A timer that is set. Dropping this cancels it.
pub(crate) struct Timer(#[expect(dead_code, reason = "only its life matters")] Rc<()>);

/// Something that the kernel will do at a given time.
pub(super) enum Due {
    /// A host's packet leaves its code.
    Send(Packet),
    /// A packet that the attack has delayed meets the scenario's rules.
    Forward(Packet),
    /// A packet that a rule or an outage has delayed enters the network.
    Transmit(Packet),
    /// A packet that the adversary has held up reaches its receiver.
    Release(Packet),
    Alarm(Weak<Alarm>),
    Poll(usize),
    /// A host is free for the next task in its line.
    Resume(Rc<Host>),
    Timer(u64, Weak<()>),
    Notice(Box<Notice>),
}

/// The open jobs with their tasks, and all that is due. Tasks borrow, so this lasts for one stretch
/// of a run, until nothing can run any more.
#[derive(Default)]
pub(crate) struct Agenda<'t> {
    pub(super) due: EventQueue<Due>,
    pub(super) tasks: Tasks<'t>,
    pub(super) jobs: JobTable,
    /// The phases that run in it.
    pub(super) phases: BTreeSet<usize>,
    pub(super) twins: FxHashMap<PartyId, Rc<Host>>,
    /// Per honest link, until when the adversary holds it up.
    pub(super) held_until: FxHashMap<(PartyId, PartyId), Nanos>,
}

/// An agenda, with the kernel and the network that it runs on.
pub(crate) struct Scheduler<'s, 'a, 't> {
    pub(crate) kernel: &'s mut Kernel<'a>,
    pub(crate) network: &'s mut dyn Network,
    pub(crate) agenda: &'s mut Agenda<'t>,
}

/// A job to start.
pub(crate) struct JobSpec<'j> {
    /// They make the path of its root session. No other job of its phase has the number.
    pub(crate) name: &'j str,
    pub(crate) number: u64,
    /// The position of the phase that its figures count towards.
    pub(crate) phase: usize,
    pub(crate) members: &'j [PartyId],
    pub(crate) start: Nanos,
    /// See [`Job::has_all_cores`].
    pub(crate) has_all_cores: bool,
}

impl<'t> Scheduler<'_, '_, 't> {
    pub(crate) fn now(&self) -> Nanos {
        self.kernel.now()
    }

    /// Readies the network, and gives each party a processor that its sessions share in this way.
    pub(crate) fn begin(&mut self, sharing: impl Fn(&Host) -> Sharing) {
        self.network.begin(self.kernel);
        for host in self.kernel.hosts.iter().filter(|host| !host.id.is_trusted()) {
            host.processor.replace(Processor::new(sharing(host)));
        }
    }

    /// Opens the next phase called `name`, and returns its position in the run. From its `start`
    /// count the times of the faults that name it, and the adversary makes any move that waits for it.
    pub(crate) fn open_phase(
        &mut self,
        name: &'static str,
        start: Nanos,
        members: &[PartyId],
    ) -> usize {
        let label = self.kernel.ledger.next_label(name);
        if let Some(observer) = &self.kernel.run.observer {
            observer.phase(name, members.len());
        }
        self.kernel.move_adversary(label);
        self.fix_faults(start, |phase| phase.is_some_and(|phase| label.is_among(phase)));
        let all_corrupt = members.iter().all(|&party| self.kernel.run.is_corrupt(party));
        let phase = self.kernel.ledger.open(label, start, all_corrupt);
        self.resume_phase(phase);
        phase
    }

    /// Makes `phase` one of those whose books [`Self::end`] closes.
    pub(crate) fn resume_phase(&mut self, phase: usize) {
        self.agenda.phases.insert(phase);
    }

    /// From now on count the times of the faults and rules that name no phase.
    pub(crate) fn set_origin(&mut self) {
        self.kernel.origin = Some(self.now());
        self.fix_faults(self.now(), |phase| phase.is_none());
    }

    /// Starts a job, and returns its root session. `code` makes a member's honest task, and is told
    /// whether its output counts: that of an equivocator's second copy does not.
    pub(crate) fn start(
        &mut self,
        spec: JobSpec,
        code: impl Fn(Ctx, bool) -> Pending<'t, ()>,
    ) -> Rc<Session> {
        let nonce = self.network.nonce().unwrap_or_else(|| self.kernel.run.derive("sessions"));
        let (path, job) =
            (format!("{}/{}", spec.name, spec.number), job_id(spec.phase, spec.number));
        let root = Rc::new(Session::root(&nonce, path, spec.members, spec.phase, job));
        self.agenda.jobs.insert(job, Job::new(root.clone(), spec.has_all_cores));
        self.kernel.last_job_number = spec.number;
        for &party in spec.members {
            self.start_member(spec.start, party, &root, &code);
        }
        root
    }

    fn start_member(
        &mut self,
        at: Nanos,
        party: PartyId,
        root: &Rc<Session>,
        code: &impl Fn(Ctx, bool) -> Pending<'t, ()>,
    ) {
        let Some(host) = self.kernel.host(party).filter(|_| !party.is_trusted()).cloned() else {
            return self.kernel.run.bug(format_args!("the run has no party {party}"));
        };
        if !self.network.runs(party) {
            return;
        }
        let mut copies = vec![(host.clone(), Duty::Member)];
        let label = self.kernel.ledger.label(root.phase);
        if host.corrupt.get() && self.kernel.threat.rules.equivocates(party, &label) {
            let twin = self.agenda.twins.entry(party).or_insert_with(|| Rc::new(host.twin()));
            copies.push((twin.clone(), Duty::Extra));
        }
        for (copy, duty) in copies {
            let ctx = Ctx::root(copy.clone(), root.clone());
            let program = || self.kernel.with_attack(|attack, _| attack.program(&ctx))?;
            let program = if host.corrupt.get() { program() } else { None };
            let future = program.unwrap_or_else(|| code(ctx, !copy.twin));
            self.spawn(at, copy, root.clone(), duty, future, None);
        }
    }

    pub(super) fn spawn(
        &mut self,
        at: Nanos,
        host: Rc<Host>,
        session: Rc<Session>,
        duty: Duty,
        future: Pending<'t, ()>,
        cause: Option<u32>,
    ) {
        let Some(job) = self.agenda.jobs.get_mut(&session.job) else { return };
        job.with_mailbox(&host, |_| {});
        let party = host.id;
        let task = self.agenda.tasks.add(host, session, duty, future);
        job.tasks.push(task);
        self.wake(at, party, task, cause);
    }

    /// Drops what `party` does in `job`. Returns whether there was anything.
    pub(crate) fn cancel(&mut self, job: u64, party: PartyId) -> bool {
        let mut was_running = false;
        for &task in self.agenda.jobs.get(&job).into_iter().flat_map(|job| &job.tasks) {
            if let Some(place) =
                self.agenda.tasks.place(task).filter(|place| place.host.id == party)
            {
                was_running |= place.duty == Duty::Member;
                self.agenda.tasks.cancel(task);
            }
        }
        was_running
    }

    /// Drops all that is left of `job`. Mail for it is ignored from now on.
    pub(crate) fn close(&mut self, id: u64) {
        let Some(job) = self.agenda.jobs.remove(&id) else { return };
        job.tasks.into_iter().for_each(|task| self.agenda.tasks.cancel(task));
        for host in job.hosts {
            host.mailboxes.borrow_mut().remove(&id);
        }
    }

    /// Asks for [`Notice::Mail`] whenever a message in `job` has reached its client, and the client
    /// has had the chance to read it.
    pub(crate) fn announce_mail_to_client(&mut self, job: u64) {
        self.agenda.jobs.entry(job).and_modify(|job| job.announces_mail = true);
    }

    /// Asks for [`Notice::Timer`] with `token` at the time `at`.
    #[must_use]
    pub(crate) fn set_timer(&mut self, at: Nanos, token: u64) -> Timer {
        let life = Rc::new(());
        self.schedule_notice(at, Due::Timer(token, Rc::downgrade(&life)));
        Timer(life)
    }

    /// After [`Notice::Quiet`]: reports who still waits, closes all jobs, and closes the books.
    /// Given how the parties of this process ended each phase, it returns how all did.
    pub(crate) fn end(&mut self, own: Vec<Endings<()>>) -> Vec<Endings<()>> {
        self.report_stalls();
        for job in Vec::from_iter(self.agenda.jobs.keys().copied()) {
            self.close(job);
        }
        let idle_at = self.kernel.hosts.iter().map(|host| host.processor.borrow().idle_at()).max();
        self.kernel.run.now.update(|now| now.max(idle_at.unwrap_or(0)));
        let phases = Vec::from_iter(std::mem::take(self.agenda).phases);
        self.network.end(self.kernel, &phases, own)
    }

    pub(super) fn wake(&mut self, at: Nanos, party: PartyId, task: usize, cause: Option<u32>) {
        self.kernel.emit(&Event::Woken { task, at, cause });
        self.schedule(at, party, Due::Poll(task));
    }

    /// At one instant, faults come first, then the network's arrivals, then the rest but for polls,
    /// then polls, and last what the driver hears. So a party wakes to all the mail that is due.
    /// Within a class, parties go in order.
    pub(super) fn schedule(&mut self, at: Nanos, party: PartyId, due: Due) {
        let class = u64::from(matches!(due, Due::Poll(_) | Due::Resume(_)));
        self.agenda.due.push(at, class << 32 | party.code(), due);
    }

    pub(super) fn schedule_notice(&mut self, at: Nanos, notice: Due) {
        self.agenda.due.push(at, u64::MAX, notice);
    }

    /// Tells the driver at the time `at` how the part of `party` in `job` has ended.
    pub(super) fn announce_end(&mut self, at: Nanos, job: u64, party: PartyId, how: Ended) {
        self.schedule_notice(at, Due::Notice(Box::new(Notice::PartyEnded { job, party, how })));
    }
}
