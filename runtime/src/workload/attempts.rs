//! The clients' side of a workload: attempts, timeouts and retries.

use std::rc::Rc;

use rand_core::SeedableRng;
use uclab_netsim::Nanos;

use crate::abort::{Abort, EXHAUSTED};
use crate::deployment::{Deployment, Request, Terms};
use crate::env::phases::Results;
use crate::kernel::scheduler::Ended;
use crate::kernel::state::Kernel;
use crate::load::Refill;
use crate::party::PartyId;
use crate::readers::activity::Contact;
use crate::report::run::Outcome;
use crate::rng::Rng;
use crate::workload::state::{Arrival, Driver, OpenJob, Purpose};

impl<D: Deployment> Driver<'_, '_, '_, D> {
    /// As long as all of its attempts could take.
    fn deadline(&self, arrival: &Arrival) -> Nanos {
        let attempts = u64::from(self.workload.retries) + 1;
        arrival.time.saturating_add(self.workload.timeout.saturating_mul(attempts))
    }

    pub(super) fn attempt(&mut self, arrival: Arrival) {
        let Some(index) = self.stock.take(arrival.client) else {
            return self.wait_for_batch(arrival);
        };
        let now = self.now();
        let signers = self.choosers[arrival.client].choose(now, &mut self.rng);
        let mut rng =
            Rng::from_seed(self.env.kernel.run.derive(&format!("request {}", arrival.number)));
        let client = self.workload.clients[arrival.client];
        let terms = Terms { index, signers: &signers, client: Some(client), rng: &mut rng };
        let request = self.deployed.deployment.request(terms);
        let has_client = request.members().contains(&client);
        let job = self.start_request("load", request, Some(index));
        self.activity
            .borrow_mut()
            .contacts
            .insert(job, Contact { has_client, ..Contact::default() });
        let timeout = self.set_timer(now + self.workload.timeout, Purpose::Timeout, job);
        self.open.get_mut(&job).expect("it has just started").awaited = Some((arrival, timeout));
    }

    fn start_request(&mut self, name: &str, request: Request<D::Input>, index: Option<u64>) -> u64 {
        let (members, request) = (request.members(), Rc::new(request));
        let results = Results::new(&self.env.kernel, &members);
        let (deployment, states) = (self.deployed.deployment, self.deployed.states.clone());
        let job = self.start_job(name, self.phase, &members, false, |ctx, counts| {
            let (request, results, states) = (request.clone(), results.clone(), states.clone());
            Box::pin(async move {
                let state = states.own(&ctx).map(|state| &**state);
                results.keep(
                    &ctx,
                    counts,
                    deployment.serve(&ctx, state, request.input(ctx.me())).await,
                )
            })
        });
        let _expiry = self.set_timer(self.now() + 2 * self.workload.timeout, Purpose::Expiry, job);
        self.open.insert(
            job,
            OpenJob { request, results, running: members.len(), index, awaited: None, _expiry },
        );
        job
    }

    fn wait_for_batch(&mut self, arrival: Arrival) {
        if self.workload.refill == Refill::None {
            return self.fail(arrival, &Abort::new(&EXHAUSTED, None));
        }
        let patience = self.set_timer(self.deadline(&arrival), Purpose::Patience, 0);
        let position = self.waiting.partition_point(|(other, _)| other.time <= arrival.time);
        self.waiting.insert(position, (arrival, patience));
    }

    pub(super) fn give_up_waiting(&mut self) {
        while let Some(&(arrival, _)) =
            self.waiting.front().filter(|(arrival, _)| self.deadline(arrival) <= self.now())
        {
            self.waiting.pop_front();
            self.fail(arrival, &Abort::new(&EXHAUSTED, None));
        }
    }

    /// The part of `party` in `job` has ended with the turn that has the number `turn`.
    pub(super) fn end_part(&mut self, job: u64, party: PartyId, how: Ended, turn: usize) {
        let Some(open) = self.open.get_mut(&job) else { return };
        let has_client =
            open.request.inputs.iter().any(|(member, _)| member.client_position().is_some());
        let decides = party.client_position().is_some() || !has_client;
        match how {
            // Nobody hears of it, so the request waits for its timeout, and the job for its expiry.
            Ended::Lost => return open.results.void(party),
            Ended::Finished => {
                open.running -= 1;
                if decides && (has_client || open.running == 0) {
                    self.conclude(job, Ok(turn));
                }
            }
            Ended::Aborted(abort) => {
                open.running -= 1;
                if decides {
                    self.conclude(job, Err(abort));
                }
            }
        }
        if self.open.get(&job).is_some_and(|open| open.running == 0) {
            self.close(job);
        }
    }

    /// The client is done with an attempt, in the turn with this number or with an abort. The
    /// servers do not know, and go on.
    pub(super) fn conclude(&mut self, job: u64, result: Result<usize, Abort>) {
        let Some(open) = self.open.get_mut(&job) else { return };
        let Some((arrival, _)) = open.awaited.take() else { return };
        let mut signers = open.request.members();
        let (now, client) = (self.now(), self.workload.clients[arrival.client]);
        let contact = self.activity.borrow_mut().contacts.remove(&job).unwrap_or_default();
        let abort = match result {
            Ok(turn) => {
                self.slowest = self.slowest.max(Some((now - arrival.time, arrival.time, turn)));
                return self.tally.complete(client, arrival.time, now);
            }
            Err(abort) => abort,
        };
        if self.scheduler().cancel(job, client) {
            self.open.entry(job).and_modify(|open| open.running -= 1);
        }
        signers.retain(|&member| member != client);
        let until = now + self.workload.avoid;
        self.choosers[arrival.client].suspect(
            &signers,
            &abort.culprits,
            &contact,
            until,
            &mut self.rng,
        );
        if arrival.retries == self.workload.retries {
            return self.fail(arrival, &abort);
        }
        *self.tally.report.retries.entry(abort.check.to_owned()).or_default() += 1;
        self.attempt(Arrival { retries: arrival.retries + 1, ..arrival });
    }

    /// All members of `job` have ended, or its servers give it up.
    pub(super) fn close(&mut self, job: u64) {
        let Some(OpenJob { request, results, index, .. }) = self.open.remove(&job) else { return };
        self.scheduler().close(job);
        let outputs = results.take(&self.env.kernel);
        self.deployed.referee.watch(self.env, &request, &outputs);
        let Some(index) = index else { return };
        self.stock.release(index);
        if let Some(follow_up) = self.deployed.deployment.follow_up(self.env, &request, &outputs) {
            self.start_request(follow_up.phase, follow_up, None);
        }
    }

    /// The request is given up, and so the workload is no success.
    pub(super) fn fail(&mut self, arrival: Arrival, abort: &Abort) {
        let Kernel { hosts, host_index, ledger, .. } = &mut self.env.kernel;
        ledger.worsen(self.phase, Outcome::Abort);
        ledger.list_abort(
            &hosts[host_index[&self.workload.clients[arrival.client]]],
            self.phase,
            abort,
        );
        self.tally.fail(arrival.time, abort.check);
    }
}
