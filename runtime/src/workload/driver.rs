//! The course of a workload: arrivals, pauses for refreshes, and the report.

use std::collections::VecDeque;
use std::rc::Rc;

use rand_core::SeedableRng;
use rustc_hash::FxHashMap;

use crate::abort::{Abort, TIMEOUT};
use crate::deployment::{Deployed, Deployment};
use crate::env::environment::Env;
use crate::host::processor::Sharing;
use crate::kernel::scheduler::{Agenda, Notice};
use crate::load::Workload;
use crate::readers::activity::Busy;
use crate::report::load::LoadReport;
use crate::rng::Rng;
use crate::workload::arrivals::Schedule;
use crate::workload::bottleneck;
use crate::workload::jobs::{begin_load, sharing, work_ahead};
use crate::workload::signers::choosers;
use crate::workload::state::{Driver, Purpose};
use crate::workload::stock::Stock;
use crate::workload::suspicions::Suspicions;
use crate::workload::tally::Tally;
use crate::workload::words::Pause;

pub(crate) fn run<'d, D: Deployment>(
    env: &mut Env,
    deployed: Deployed<'d, D>,
    workload: &'d Workload,
) {
    let mut driver = Driver::new(env, deployed, workload);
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
        let suspecting = if workload.shares_suspicions { 1 } else { workload.clients.len() };
        Self {
            choosers: choosers(env, workload, &layout),
            suspicions: (0..suspecting).map(|_| Suspicions::default()).collect(),
            last_durations: vec![0; workload.clients.len()],
            schedule: Schedule::new(workload, Rng::from_seed(kernel.run.derive("arrivals"))),
            rng: Rng::from_seed(kernel.run.derive("signers")),
            stock: Stock::new(workload, layout.batch, env.warmup),
            tally: Tally::new(
                workload,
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
            arrival_timer: None,
            is_refresh_due: false,
            started: 0,
            requests: FxHashMap::default(),
            attempts: FxHashMap::default(),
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
        self.is_refresh_due = false;
        self.set_arrival_timer();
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
                Notice::Mail(job) => self.note_mail(job),
                Notice::Timer(token) => match Purpose::of(token) {
                    (Purpose::Arrival, _) => self.arrive(),
                    (Purpose::Inquiry, job) => self.inquire(job),
                    (Purpose::Timeout, job) => {
                        self.give_up_attempt(job, &Abort::new(&TIMEOUT, None))
                    }
                    (Purpose::Expiry, job) => self.close(job),
                    (Purpose::Patience, _) => self.give_up_waiting(),
                    (Purpose::RefillAllowed, _) => self.refill_pause = None,
                },
                Notice::Fault { number, begins: true } => self.abandon_refill_for(number),
                Notice::Fault { .. } | Notice::Word(None, _) => {}
            }
            self.start_refill();
            // A refresh does not wait for what could be learnt from attempts that were beaten.
            if self.is_refresh_due && self.requests.is_empty() {
                self.attempts.clear();
                self.activity.borrow_mut().contacts.clear();
            }
        }
        self.env.kernel.readers.pop();
        self.refill = None;
        self.scheduler().end(Vec::new());
    }

    /// Tells all processes whether a refresh and further requests follow.
    fn goes_on(&mut self) -> bool {
        let has_more =
            self.schedule.next_time().is_some() && self.env.kernel.run.bug.borrow().is_none();
        let (phases, refresh) = (self.env.kernel.ledger.len(), has_more.then_some(self.stock.made));
        self.env.dictate(&Pause { phases, refresh }) && has_more
    }

    /// In a run that was given up, every request that has no result yet has failed.
    fn give_up(&mut self) {
        if self.env.network.halted().is_none() {
            return;
        }
        let timeout = Abort::new(&TIMEOUT, None);
        for job in Vec::from_iter(self.attempts.keys().copied()) {
            self.give_up_attempt(job, &timeout);
        }
        while let Some(arrival) =
            self.waiting.pop_front().map(|(arrival, _)| arrival).or_else(|| self.schedule.take())
        {
            self.fail(arrival, &timeout);
        }
    }

    fn arrive(&mut self) {
        let Some(arrival) = self.schedule.take() else { return };
        self.is_refresh_due =
            self.schedule.taken().checked_rem(self.layout.refresh_every) == Some(0);
        self.begin(arrival);
        self.set_arrival_timer();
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
            requests: self.schedule.taken(),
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
