//! The course of a workload: arrivals, pauses for refreshes, and the report.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use rand_core::{Rng as _, SeedableRng};
use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::abort::{Abort, TIMEOUT};
use crate::deployment::{Deployed, Deployment};
use crate::env::environment::Env;
use crate::host::processor::Sharing;
use crate::kernel::scheduler::{Agenda, Notice};
use crate::load::Workload;
use crate::party::PartyId;
use crate::readers::activity::Busy;
use crate::report::load::LoadReport;
use crate::rng::Rng;
use crate::workload::bottleneck;
use crate::workload::signers::{Chooser, below};
use crate::workload::state::{Arrival, Driver, Purpose};
use crate::workload::stock::Stock;
use crate::workload::tally::Tally;

pub(crate) fn run<'d, D: Deployment>(
    env: &mut Env,
    deployed: Deployed<'d, D>,
    workload: &'d Workload,
) {
    work_ahead(env, &deployed, workload, 0..0);
    let mut driver = Driver::new(env, deployed, workload);
    driver.plan_arrival(0);
    driver.serve();
    while driver.next_arrival.is_some() && driver.env.kernel.run.bug.borrow().is_none() {
        driver.refresh();
    }
    driver.report();
}

/// Does what can be done ahead of the requests up to the next refresh, and of a few retries. Any
/// beyond them has to do that work itself. `next` spans the clients' next indices.
fn work_ahead<D: Deployment>(
    env: &mut Env,
    deployed: &Deployed<D>,
    workload: &Workload,
    next: Range<u64>,
) {
    let mut expected = workload.rate * workload.duration as f64 / 1e9;
    if let refresh_every @ 1.. = deployed.deployment.layout().refresh_every {
        expected = expected.min(refresh_every as f64);
    }
    let count = (expected + 3.0 * (expected * workload.clients.len() as f64).sqrt()) as u64;
    for index in next.start..=next.end.saturating_add(count) {
        if !deployed.run_ahead(env, index) {
            break;
        }
    }
}

/// Each of a server's cores takes up requests of its own, and a client stands for many users.
fn sharing(cores: u32) -> impl Fn(PartyId) -> Sharing {
    move |party| if party.number().is_some() { Sharing::PerCore(cores) } else { Sharing::Unlimited }
}

impl<'d, 'e, 'a, D: Deployment> Driver<'d, 'e, 'a, D> {
    fn new(env: &'e mut Env<'a>, deployed: Deployed<'d, D>, workload: &'d Workload) -> Self {
        let (layout, cores) = (deployed.deployment.layout(), env.kernel.run.compute.cores);
        let mut agenda = Agenda::default();
        let mut scheduler = env.scheduler(&mut agenda);
        scheduler.begin(sharing(cores));
        scheduler.set_origin();
        let start = scheduler.now();
        let phase = scheduler.open_phase("load", start, &workload.clients[..1]);

        let kernel = &env.kernel;
        let servers = Vec::from_iter(
            kernel.hosts.iter().map(|host| host.id).filter(|id| id.number().is_some()),
        );
        let chooser = |client: &PartyId| {
            let round_trip = |server| {
                let hosts = [client, &server].map(|party| kernel.host_index[party]);
                env.network
                    .model()
                    .map_or(0, |(topology, _)| topology.round_trip(hosts[0], hosts[1]))
            };
            Chooser::new(workload.choice, servers.clone(), &layout, round_trip)
        };
        Self {
            choosers: workload.clients.iter().map(chooser).collect(),
            arrivals_rng: Rng::from_seed(kernel.run.derive("arrivals")),
            rng: Rng::from_seed(kernel.run.derive("signers")),
            stock: Stock::new(workload, layout.batch),
            env,
            agenda,
            deployed,
            layout,
            workload,
            servers,
            phase,
            start,
            next_arrival: None,
            arrival_timer: None,
            started: 0,
            open: FxHashMap::default(),
            waiting: VecDeque::new(),
            refill: None,
            refill_pause: None,
            activity: Rc::default(),
            tally: Tally::new(workload.duration, cores),
            slowest: None,
        }
    }

    /// Serves requests until there are no more, or until a refresh is due and none is open.
    fn serve(&mut self) {
        self.env.kernel.readers.push(self.activity.clone());
        self.arrival_timer = self.next_arrival.map(|at| self.set_timer(at, Purpose::Arrival, 0));
        loop {
            let notice = self.scheduler().next();
            for Busy { party, time, cores } in self.activity.borrow_mut().busy.drain(..) {
                self.tally.work(party, time.start - self.start..time.end - self.start, cores);
            }
            match notice {
                Notice::Quiet => break,
                Notice::PartyEnded { job, party, how, turn } => match &self.refill {
                    Some(refill) if refill.job == job => self.end_part_in_refill(how),
                    _ => self.end_part(job, party, how, turn),
                },
                Notice::Timer(token) => match Purpose::of(token) {
                    (Purpose::Arrival, _) => self.arrive(),
                    (Purpose::Timeout, job) => self.conclude(job, Err(Abort::new(&TIMEOUT, None))),
                    (Purpose::Expiry, job) => self.close(job),
                    (Purpose::Patience, _) => self.give_up_waiting(),
                    (Purpose::RefillAllowed, _) => self.refill_pause = None,
                },
                Notice::Fault { number, begins: true } => self.abandon_refill_for(number),
                Notice::Fault { .. } => {}
            }
            self.start_refill();
        }
        self.env.kernel.readers.pop();
        self.refill = None;
        self.scheduler().end(Vec::new());
    }

    /// `previous` is when the last request was due.
    fn plan_arrival(&mut self, previous: Nanos) {
        let Workload { rate, is_constant, duration, .. } = *self.workload;
        let uniform = ((self.arrivals_rng.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64;
        let at = match is_constant {
            true => (self.tally.report.requests as f64 * 1e9 / rate) as Nanos,
            false => previous.saturating_add((-uniform.ln() * 1e9 / rate).round() as Nanos),
        };
        self.next_arrival = Some(at).filter(|&at| at < duration);
    }

    /// Counts the request that is due, and plans the one after it.
    fn take_arrival(&mut self) -> Option<Arrival> {
        let (time, number) = (self.next_arrival?, self.tally.report.requests);
        let client = below(&mut self.arrivals_rng, self.choosers.len());
        self.tally.report.requests += 1;
        self.plan_arrival(time);
        Some(Arrival { number, client, time, retries: 0 })
    }

    fn arrive(&mut self) {
        let Some(arrival) = self.take_arrival() else { return };
        self.attempt(arrival);
        let is_refresh_due =
            self.tally.report.requests.checked_rem(self.layout.refresh_every) == Some(0);
        let next = self.next_arrival.filter(|_| !is_refresh_due);
        self.arrival_timer = next.map(|at| self.set_timer(at, Purpose::Arrival, 0));
        self.env
            .kernel
            .run
            .progress(self.servers[0], arrival.time as f64 / self.workload.duration as f64);
    }

    /// Requests that are due meanwhile wait, and that counts towards their latency. If the refresh
    /// fails, the parties go on with the state that they had.
    fn refresh(&mut self) {
        if self.deployed.refresh(self.env, self.stock.made) {
            self.stock.renew();
            work_ahead(self.env, &self.deployed, self.workload, self.stock.next_indices());
        }
        let cores = self.env.kernel.run.compute.cores;
        self.scheduler().begin(sharing(cores));
        self.serve();
    }

    fn report(self) {
        let Self { env, tally, servers, .. } = self;
        let traffic = &self.activity.borrow().traffic;
        let of_links = |model| {
            bottleneck::of_links(model, &env.kernel.host_index, traffic, self.workload.duration)
        };
        let mut demands = env.network.model().map(of_links).unwrap_or_default();
        demands.extend(servers.iter().map(|&id| bottleneck::of_processor(id, tally.demand(id))));
        let busiest = bottleneck::busiest(demands);
        let slowest =
            self.slowest.zip(env.recorder.as_ref()).and_then(|((_, arrival, turn), recorder)| {
                recorder.borrow().critical_path(self.start + arrival, turn)
            });
        let report = LoadReport {
            refills: self.stock.refills,
            bottleneck_utilisation: busiest.as_ref().map(|demand| demand.share.min(1.0)),
            bottleneck: busiest.map(|demand| demand.resource),
            slowest,
            cost: env.kernel.ledger.cost(env.kernel.spec, self.phase, tally.report.completed),
            ..tally.finish(&servers)
        };
        env.kernel.ledger.report(self.phase).load = Some(report.into());
    }
}
