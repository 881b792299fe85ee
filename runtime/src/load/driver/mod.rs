//! The clients' side of a workload: arrivals, attempts, timeouts, and retries.

mod refills;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use rand_core::{Rng as _, SeedableRng};
use uclab_netsim::{EventQueue, Nanos};

use self::refills::Refills;
use super::faults::FaultInjector;
use super::signers::{Chooser, below};
use super::stock::Stock;
use super::tally::Tally;
use super::{Attempt, LoadReport, Refill, Service, Workload, bottleneck};
use crate::abort::{EXHAUSTED, TIMEOUT};
use crate::kernel::Activity;
use crate::kernel::floor::Ended;
use crate::report::Outcome;
use crate::session::Session;
use crate::{Abort, Ctx, PartyId, Pending, Rng};

enum Timer {
    Arrival,
    Ended(Ended),
    Timeout(u64),
    Expiry {
        job: u64,
        index: u64,
    },
    /// The pause after an aborted refill is over.
    RefillAllowed,
    /// The oldest request that waits for a batch may have waited too long.
    Patience,
    Fault(usize),
    Recovery(usize),
}

#[derive(Clone, Copy)]
struct Request {
    number: u64,
    client: usize,
    arrival: Nanos,
    retries: u32,
}

struct Driver<'d, 'k, 'a, 't> {
    activity: &'d mut Activity<'k, 'a, 't>,
    workload: &'d Workload,
    service: &'t dyn Service,
    /// The root session of the phase `load`.
    root: &'d Session,
    start: Nanos,
    timers: EventQueue<Timer>,
    /// Arrivals have their own generator, so that every protocol meets the same ones.
    arrivals: Rng,
    rng: Rng,
    servers: Vec<PartyId>,
    choosers: Vec<Chooser>,
    stock: Stock,
    jobs: u64,
    /// The attempts that a client still waits for, by job.
    open: BTreeMap<u64, (Request, Rc<Session>)>,
    waiting: VecDeque<Request>,
    refills: Refills,
    tally: Tally,
}

pub(crate) fn drive<'t>(
    activity: &mut Activity<'_, '_, 't>,
    workload: &Workload,
    service: &'t dyn Service,
    root: &Session,
) -> LoadReport {
    activity.open_floor();
    let (kernel, usual) = (&*activity.kernel, service.signers());
    let servers =
        Vec::from_iter(kernel.hosts.iter().map(|host| host.id).filter(|id| id.number().is_some()));
    let chooser = |client: &PartyId| {
        let round_trip = |server| {
            kernel
                .network
                .topology()
                .round_trip(kernel.host_index[client], kernel.host_index[&server])
        };
        Chooser::new(workload.choice, servers.clone(), &usual, round_trip)
    };
    let [arrivals, rng] =
        ["arrivals", "signers"].map(|purpose| Rng::from_seed(kernel.world.derive(purpose)));
    let (choosers, cores) =
        (workload.clients.iter().map(chooser).collect(), kernel.world.compute.cores);
    let mut driver = Driver {
        start: activity.now(),
        activity,
        workload,
        service,
        root,
        timers: EventQueue::default(),
        arrivals,
        rng,
        servers,
        choosers,
        stock: Stock::new(workload, service.batch()),
        jobs: 0,
        open: BTreeMap::new(),
        waiting: VecDeque::new(),
        refills: Refills::default(),
        tally: Tally::new(workload.duration, cores),
    };
    driver.run();
    driver.activity.close_floor();
    let Driver { activity, tally, servers, stock, .. } = driver;
    let floor = std::mem::take(activity.floor());
    let mut demands = bottleneck::of_links(activity.kernel, &floor.traffic, workload.duration);
    demands.extend(servers.iter().map(|&id| bottleneck::of_processor(id, tally.demand(id))));
    let busiest = bottleneck::busiest(demands);
    LoadReport {
        refills: stock.made - 1,
        fault_hits: (0..workload.faults.len()).map(|fault| floor.faults.hits(fault)).collect(),
        bottleneck_utilisation: busiest.as_ref().map(|demand| demand.share.min(1.0)),
        bottleneck: busiest.map(|demand| demand.resource),
        ..tally.finish(&servers)
    }
}

impl<'t> Driver<'_, '_, '_, 't> {
    /// Since the workload's start.
    fn now(&self) -> Nanos {
        self.activity.now() - self.start
    }

    fn set(&mut self, at: Nanos, timer: Timer) {
        self.timers.push(self.start.saturating_add(at), 0, timer);
    }

    fn run(&mut self) {
        let (mut injector, workload) = (FaultInjector::default(), self.workload);
        for (number, fault) in workload.faults.iter().enumerate() {
            self.set(fault.at, Timer::Fault(number));
            fault.until.into_iter().for_each(|until| self.set(until, Timer::Recovery(number)));
        }
        self.plan_arrival();
        while self.activity.kernel.world.bug.borrow().is_none() {
            if self.activity.step_before(self.timers.next_time().unwrap_or(Nanos::MAX)) {
                let (floor, start) = (self.activity.floor(), self.start);
                for slice in floor.slices.drain(..) {
                    self.tally.work(
                        slice.party,
                        slice.start - start..slice.end - start,
                        slice.cores,
                    );
                }
                floor
                    .ended
                    .drain(..)
                    .for_each(|ended| self.timers.push(ended.at, 0, Timer::Ended(ended)));
                continue;
            }
            let Some((now, timer)) = self.timers.pop() else { break };
            self.activity.kernel.world.now.set(now);
            match timer {
                Timer::Arrival => self.arrive(),
                Timer::Ended(Ended { job, party, result, .. }) => match party.client_position() {
                    Some(_) => self.conclude(job, result),
                    None => self.note_refill(job, result),
                },
                Timer::Timeout(job) => self.conclude(job, Err(Abort::new(&TIMEOUT, None))),
                Timer::Expiry { job, index } => {
                    self.activity.close_job(job);
                    self.stock.release(index);
                }
                Timer::RefillAllowed => {}
                Timer::Patience => self.give_up_waiting(),
                Timer::Recovery(number) => {
                    FaultInjector::end(self.activity, number, &workload.faults[number])
                }
                Timer::Fault(number) => {
                    let fault = &workload.faults[number];
                    injector.begin(self.activity, number, fault);
                    if self.refills.is_under_way() && fault.disrupts(&self.servers) {
                        self.activity.floor().faults.hit(number);
                        self.stop_refill();
                    }
                }
            }
            self.start_refill();
        }
    }

    fn plan_arrival(&mut self) {
        let Workload { rate, is_constant, duration, .. } = *self.workload;
        let uniform = ((self.arrivals.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64;
        let at = match is_constant {
            true => (self.tally.report.requests as f64 * 1e9 / rate) as Nanos,
            false => self.now().saturating_add((-uniform.ln() * 1e9 / rate).round() as Nanos),
        };
        if at < duration {
            self.set(at, Timer::Arrival);
        }
    }

    fn arrive(&mut self) {
        let (number, client) =
            (self.tally.report.requests, below(&mut self.arrivals, self.choosers.len()));
        self.tally.report.requests += 1;
        self.attempt(Request { number, client, arrival: self.now(), retries: 0 });
        self.plan_arrival();
        self.activity
            .kernel
            .world
            .progress(self.servers[0], self.now() as f64 / self.workload.duration as f64);
    }

    fn start_job(
        &mut self,
        (name, phase): (&str, usize),
        members: &[PartyId],
        code: impl Fn(Ctx) -> Pending<'t, ()>,
    ) -> Rc<Session> {
        self.jobs += 1;
        let (run, path) =
            (self.activity.kernel.world.derive("sessions"), format!("{name}/{}", self.jobs));
        let session =
            Rc::new(Session { job: self.jobs, ..Session::root(&run, path, members, phase) });
        self.activity.floor().jobs.entry(self.jobs).or_default();
        for &party in members {
            // A server only waits, and may be up again when the request arrives.
            if party.number().is_some() || !self.activity.floor().faults.stops(party) {
                self.activity.start(self.activity.now(), party, &session, |ctx, _| code(ctx));
            }
        }
        session
    }

    /// As long as all of its attempts could take.
    fn deadline(&self, request: &Request) -> Nanos {
        request.arrival.saturating_add(
            self.workload.timeout.saturating_mul(u64::from(self.workload.retries) + 1),
        )
    }

    fn attempt(&mut self, request: Request) {
        let Some(index) = self.stock.take(request.client) else {
            if self.workload.refill == Refill::None {
                return self.fail(request, Abort::new(&EXHAUSTED, None));
            }
            self.waiting.insert(
                self.waiting.partition_point(|other| other.arrival <= request.arrival),
                request,
            );
            return self.set(self.deadline(&request).max(self.now()), Timer::Patience);
        };
        let (now, service, timeout) = (self.now(), self.service, self.workload.timeout);
        let mut members = self.choosers[request.client].choose(now, &mut self.rng);
        let rng = Rng::from_seed(
            self.activity.kernel.world.derive(&format!("request {}", request.number)),
        );
        let attempt = Attempt {
            index,
            signers: members.iter().filter_map(|signer| signer.number()).collect(),
            rng,
        };
        members.push(self.workload.clients[request.client]);
        let session = self.start_job(("load", self.root.phase), &members, |ctx| {
            service.attempt(ctx, attempt.clone())
        });
        self.set(now + timeout, Timer::Timeout(session.job));
        self.set(now + 2 * timeout, Timer::Expiry { job: session.job, index });
        self.open.insert(session.job, (request, session));
    }

    fn give_up_waiting(&mut self) {
        while let Some(&request) =
            self.waiting.front().filter(|request| self.deadline(request) <= self.now())
        {
            self.waiting.pop_front();
            self.fail(request, Abort::new(&EXHAUSTED, None));
        }
    }

    /// The client is done with an attempt. The servers do not know, and go on.
    fn conclude(&mut self, job: u64, result: Result<(), Abort>) {
        let Some((request, session)) = self.open.remove(&job) else { return };
        let (now, client) = (self.now(), self.workload.clients[request.client]);
        let Err(abort) = result else { return self.tally.complete(client, request.arrival, now) };
        self.activity.cancel(client, job);
        let (signers, until) =
            (&session.members[..session.members.len() - 1], now + self.workload.avoid);
        if let Some(seen) = self.activity.floor().jobs.get(&job) {
            self.choosers[request.client].suspect(
                signers,
                abort.culprit,
                seen,
                until,
                &mut self.rng,
            );
        }
        if request.retries < self.workload.retries {
            *self.tally.report.retries.entry(abort.check.to_owned()).or_default() += 1;
            return self.attempt(Request { retries: request.retries + 1, ..request });
        }
        self.fail(request, abort);
    }

    /// The request is given up, and so the workload is no success.
    fn fail(&mut self, request: Request, abort: Abort) {
        let client = self.activity.host(self.workload.clients[request.client]);
        let ledger = &mut self.activity.kernel.ledger;
        ledger.worsen(self.root, Outcome::Abort);
        ledger.record_abort(&client, self.root, abort);
        self.tally.fail(request.arrival, abort.check);
    }
}
