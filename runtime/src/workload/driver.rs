//! The course of a workload: arrivals, pauses for refreshes, and the report.

use std::collections::VecDeque;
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
use crate::readers::activity::Busy;
use crate::report::load::LoadReport;
use crate::rng::Rng;
use crate::workload::bottleneck;
use crate::workload::jobs::{begin_load, sharing, work_ahead};
use crate::workload::signers::{below, choosers};
use crate::workload::state::{Arrival, Driver, Purpose};
use crate::workload::stock::Stock;
use crate::workload::tally::Tally;
use crate::workload::words::Pause;

pub(crate) fn run<'d, D: Deployment>(
    env: &mut Env,
    deployed: Deployed<'d, D>,
    workload: &'d Workload,
) {
    let mut driver = Driver::new(env, deployed, workload);
    driver.plan_arrival(0);
    driver.serve();
    while driver.goes_on() {
        driver.refresh();
    }
    driver.give_up();
    driver.report();
}

impl<'d, 'e, 'a, D: Deployment> Driver<'d, 'e, 'a, D> {
    fn new(env: &'e mut Env<'a>, deployed: Deployed<'d, D>, workload: &'d Workload) -> Self {
        let (layout, mut agenda) = (deployed.deployment.layout(), Agenda::default());
        let (phase, start) = begin_load(&mut env.scheduler(&mut agenda), workload);

        let (kernel, servers) = (&env.kernel, env.servers());
        Self {
            choosers: choosers(env, workload, &layout),
            arrivals_rng: Rng::from_seed(kernel.run.derive("arrivals")),
            rng: Rng::from_seed(kernel.run.derive("signers")),
            stock: Stock::new(workload, layout.batch, env.warmup),
            tally: Tally::new(
                workload.duration,
                kernel
                    .hosts
                    .iter()
                    .filter(|host| sharing(host) != Sharing::Unlimited)
                    .map(|host| (host.id, host.cores()))
                    .collect(),
            ),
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
            slowest: None,
        }
    }

    /// Serves requests until there are no more, or until a refresh is due and none is open.
    fn serve(&mut self) {
        let phase = self.phase;
        self.scheduler().resume_phase(phase);
        self.env.kernel.readers.push(self.activity.clone());
        self.arrival_timer = self.next_arrival.map(|at| self.set_timer(at, Purpose::Arrival, 0));
        loop {
            let notice = self.scheduler().next();
            for Busy { party, time, cores } in self.activity.borrow_mut().busy.drain(..) {
                self.tally.work(
                    party,
                    time.start.saturating_sub(self.start)..time.end.saturating_sub(self.start),
                    cores,
                );
            }
            match notice {
                Notice::Quiet => break,
                Notice::PartyEnded { job, party, how } => {
                    self.note_end(job, party, how, self.env.kernel.now())
                }
                Notice::Word(Some(party), word) => self.hear(party, &word),
                Notice::Timer(token) => match Purpose::of(token) {
                    (Purpose::Arrival, _) => self.arrive(),
                    (Purpose::Timeout, job) => self.conclude(job, Err(Abort::new(&TIMEOUT, None))),
                    (Purpose::Expiry, job) => self.close(job),
                    (Purpose::Patience, _) => self.give_up_waiting(),
                    (Purpose::RefillAllowed, _) => self.refill_pause = None,
                },
                Notice::Fault { number, begins: true } => self.abandon_refill_for(number),
                Notice::Fault { .. } | Notice::Word(None, _) => {}
            }
            self.start_refill();
        }
        self.env.kernel.readers.pop();
        self.refill = None;
        self.scheduler().end(Vec::new());
    }

    /// Tells all processes whether a refresh and further requests follow.
    fn goes_on(&mut self) -> bool {
        let has_more = self.next_arrival.is_some() && self.env.kernel.run.bug.borrow().is_none();
        let (phases, refresh) = (self.env.kernel.ledger.len(), has_more.then_some(self.stock.made));
        self.env.dictate(&Pause { phases, refresh }) && has_more
    }

    /// In a run that was given up, every request that has no result yet has failed.
    fn give_up(&mut self) {
        if self.env.network.halted().is_none() {
            return;
        }
        let timeout = Abort::new(&TIMEOUT, None);
        for job in Vec::from_iter(self.open.keys().copied()) {
            self.conclude(job, Err(timeout.clone()));
        }
        while let Some(arrival) =
            self.waiting.pop_front().map(|(arrival, _)| arrival).or_else(|| self.take_arrival())
        {
            self.fail(arrival, &timeout);
        }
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
            self.env.dictate(&self.stock.next_indices());
            work_ahead(self.env, &self.deployed, self.workload, self.stock.next_indices());
        }
        self.scheduler().begin(sharing);
        self.serve();
    }

    fn report(self) {
        let Self { env, tally, servers, .. } = self;
        let traffic = &self.activity.borrow().traffic;
        let of_links = |model| {
            bottleneck::of_links(model, &env.kernel.host_index, traffic, self.workload.duration)
        };
        let mut demands = env.network.model().map(of_links).unwrap_or_default();
        demands
            .extend(tally.cores.keys().map(|&id| bottleneck::of_processor(id, tally.demand(id))));
        let busiest = bottleneck::busiest(demands);
        let slowest = self.slowest.zip(env.recorder.as_ref()).and_then(|(slowest, recorder)| {
            let recorder = recorder.borrow();
            let last = recorder.last_slice(slowest.job, env.kernel.host_index[&slowest.party])?;
            recorder.critical_path(self.start + slowest.arrival, last)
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
