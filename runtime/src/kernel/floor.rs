//! The kernel under load: jobs that come and go within one phase, and hosts that fail.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use super::faults::FaultState;
use super::tasks::Finished;
use super::{Activity, Host};
use crate::adversary::Packet;
use crate::session::Session;
use crate::{Abort, PartyId};

/// Leftovers are swept after this many jobs, so that each costs little.
const SWEEP_EVERY: u64 = 256;

type Payload = Rc<Vec<u8>>;

/// An attempt or a refill that some party still works on.
#[derive(Default)]
pub(crate) struct Job {
    tasks: Vec<(PartyId, usize)>,
    /// The servers that have had the client's request, and those that have answered it.
    pub(crate) reached: Vec<PartyId>,
    pub(crate) answered: Vec<PartyId>,
    /// Those that have had any of its mail.
    contacted: Vec<PartyId>,
    /// Those that have lost their session since, each with the number of the fault.
    lost: Vec<(PartyId, usize)>,
    /// The payloads on their way, per link and in its order. They go with the job, so that the
    /// backlog of an overloaded link holds no bytes.
    payloads: FxHashMap<(PartyId, PartyId), VecDeque<Payload>>,
}

impl Job {
    fn tasks_of(&self, party: PartyId) -> impl Iterator<Item = usize> {
        self.tasks.iter().filter(move |(own, _)| *own == party).map(|(_, task)| *task)
    }
}

/// A party has finished its part in a job.
pub(crate) struct Ended {
    pub(crate) job: u64,
    pub(crate) party: PartyId,
    pub(crate) at: Nanos,
    pub(crate) result: Result<(), Abort>,
}

#[derive(Default)]
pub(crate) struct Floor {
    pub(crate) jobs: FxHashMap<u64, Job>,
    closed: u64,
    /// Travels in the place of every payload.
    nothing: Payload,
    pub(crate) faults: FaultState,
    /// The job that all requests wait for, if there is one. It has all of a server's cores.
    pub(crate) blocking_job: Option<u64>,
    pub(crate) ended: Vec<Ended>,
    pub(crate) slices: Vec<Slice>,
    /// The bytes that have entered each link.
    pub(crate) traffic: FxHashMap<(PartyId, PartyId), u64>,
}

/// A stretch of time for which a party has computed.
pub(crate) struct Slice {
    pub(crate) party: PartyId,
    pub(crate) start: Nanos,
    pub(crate) end: Nanos,
    /// How many cores it has kept busy, on average.
    pub(crate) cores: f64,
}

impl Floor {
    pub(super) fn enlist(&mut self, job: u64, party: PartyId, task: usize) {
        self.jobs.entry(job).or_default().tasks.push((party, task));
    }

    pub(super) fn note_slice(
        &mut self,
        host: &Host,
        session: &Session,
        start: Nanos,
        cpu: Nanos,
        finished: &Finished,
    ) {
        let (party, at) = (host.id, host.clock.get());
        if at > start {
            let cores = (cpu as f64 / (at - start) as f64).max(1.0);
            self.slices.push(Slice { party, start, end: at, cores });
        }
        if cpu > 0 {
            self.faults.note_computation(party);
        }
        let result = match finished {
            Finished::No => return,
            Finished::Yes => Ok(()),
            Finished::Aborted(abort) => Err(*abort),
        };
        self.ended.extend((!host.twin && !party.is_trusted()).then_some(Ended {
            job: session.job,
            party,
            at,
            result,
        }));
    }

    pub(super) fn lets_out(&mut self, packet: &Packet) -> bool {
        let Packet { from, to, .. } = *packet;
        let job = self.jobs.get(&packet.session.job);
        // What a party was still computing when it failed never leaves.
        if let Some(&(_, fault)) = job.and_then(|job| job.lost.iter().find(|lost| lost.0 == from)) {
            self.faults.hit(fault);
            return false;
        }
        !self.faults.stops(from) && !self.faults.separates(from, to)
    }

    /// Takes the payload out of a packet that enters the network.
    pub(super) fn keep_payload(&mut self, packet: &mut Packet) {
        *self.traffic.entry((packet.from, packet.to)).or_default() += packet.payload.len() as u64;
        let payload = std::mem::replace(&mut packet.payload, self.nothing.clone());
        if let Some(job) = self.jobs.get_mut(&packet.session.job) {
            job.payloads.entry((packet.from, packet.to)).or_default().push_back(payload);
        }
    }

    /// Puts it back on arrival, unless the job is over.
    pub(super) fn with_payload(&mut self, packet: Packet) -> Option<Packet> {
        let job = self.jobs.get_mut(&packet.session.job)?;
        let payload = job.payloads.get_mut(&(packet.from, packet.to))?.pop_front()?;
        Some(Packet { payload, ..packet })
    }

    pub(super) fn lets_in(&mut self, packet: &Packet) -> bool {
        let Packet { from, to, .. } = *packet;
        let Some(job) = self.jobs.get_mut(&packet.session.job) else { return false };
        if self.faults.stops(to) || self.faults.separates(from, to) {
            return false;
        }
        if !job.contacted.contains(&to) {
            job.contacted.push(to);
        }
        if packet.abort.is_none() {
            job.reached.extend(from.client_position().map(|_| to));
            job.answered.extend(to.client_position().map(|_| from));
        }
        true
    }
}

impl Activity<'_, '_, '_> {
    /// From now on each of a party's cores takes up sessions of its own.
    pub(crate) fn open_floor(&mut self) {
        self.floor = Some(Floor::default());
        for host in self.kernel.hosts.iter().filter(|host| !host.id.is_trusted()) {
            host.cores.replace(vec![0; self.kernel.world.compute.cores as usize]);
            host.has_core_per_session.set(host.id.client_position().is_some());
        }
    }

    pub(crate) fn close_floor(&mut self) {
        for host in &self.kernel.hosts {
            host.clock.set(host.cores.take().into_iter().max().unwrap_or(0));
            host.has_core_per_session.set(false);
            host.usable_cores.set(self.kernel.world.compute.cores);
        }
    }

    pub(crate) fn floor(&mut self) -> &mut Floor {
        self.floor.get_or_insert_default()
    }

    pub(crate) fn host(&self, party: PartyId) -> Rc<Host> {
        self.kernel.host(party).expect("a workload's parties are the run's").clone()
    }

    /// Drops what `party` does in `job`.
    pub(crate) fn cancel(&mut self, party: PartyId, job: u64) {
        if let Some(job) = self.floor.as_ref().and_then(|floor| floor.jobs.get(&job)) {
            job.tasks_of(party).for_each(|task| self.tasks.cancel(task));
        }
    }

    /// Drops the open sessions of `party`. A server has none for a job that it has not heard of.
    pub(crate) fn lose_sessions(&mut self, party: PartyId, fault: usize) {
        let Some(floor) = &mut self.floor else { return };
        for job in floor.jobs.values_mut() {
            if party.client_position().is_none() && !job.contacted.contains(&party) {
                continue;
            }
            job.lost.push((party, fault));
            for task in job.tasks_of(party) {
                if self.tasks.place(task).is_some() {
                    floor.faults.hit(fault);
                    self.tasks.cancel(task);
                }
            }
        }
    }

    /// Drops all that is left of `job`. Mail for it is ignored from now on.
    pub(crate) fn close_job(&mut self, job: u64) {
        let Some(floor) = &mut self.floor else { return };
        floor
            .jobs
            .remove(&job)
            .into_iter()
            .flat_map(|job| job.tasks)
            .for_each(|(_, task)| self.tasks.cancel(task));
        floor.closed += 1;
        if floor.closed.is_multiple_of(SWEEP_EVERY) {
            self.instances.retain(|(_, job, _)| floor.jobs.contains_key(job));
            for host in self.kernel.hosts.iter().chain(self.twins.values()) {
                host.mailbox.borrow_mut().sweep(|session| floor.jobs.contains_key(&session.job));
            }
        }
    }
}
