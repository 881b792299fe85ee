//! The clients' side of a workload: attempts, timeouts and retries.

use std::rc::Rc;

use rand_core::SeedableRng;
use uclab_netsim::Nanos;

use crate::abort::{Abort, EXHAUSTED};
use crate::codec;
use crate::deployment::{Deployment, Request, Terms};
use crate::kernel::scheduler::{Ended, JobSpec};
use crate::kernel::state::Kernel;
use crate::load::Refill;
use crate::party::PartyId;
use crate::readers::activity::Contact;
use crate::report::run::Outcome;
use crate::rng::Rng;
use crate::workload::state::{Arrival, Completion, Driver, OpenJob, Purpose};
use crate::workload::words::Instruction;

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
        let timeout = self.set_timer(
            now + self.workload.timeout + self.env.network.lag(),
            Purpose::Timeout,
            job,
        );
        self.open.get_mut(&job).expect("it has just started").awaited = Some((arrival, timeout));
    }

    fn start_request(&mut self, name: &str, request: Request<D::Input>, index: Option<u64>) -> u64 {
        let (members, request) = (request.members(), Rc::new(request));
        let (number, at) = (self.next_number(), self.env.kernel.now());
        let spec = JobSpec {
            name,
            number,
            phase: self.phase,
            members: &members,
            start: at,
            has_all_cores: false,
        };
        let (job, results) =
            self.deployed.start_request(&mut self.env.scheduler(&mut self.agenda), spec, &request);
        self.env.network.instruct(&members, &|party| {
            let (name, members) = (name.to_owned(), members.clone());
            codec::encode(&Instruction::Request {
                name,
                number,
                members,
                at,
                input: request.input_of(party),
            })
        });
        let expiry = self.now() + 2 * self.workload.timeout + self.env.network.lag();
        let _expiry = self.set_timer(expiry, Purpose::Expiry, job);
        self.open.insert(
            job,
            OpenJob { request, results, running: members, index, awaited: None, _expiry },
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

    /// The part of `party` in `job` has ended `at` this time of the run.
    pub(super) fn end_part(&mut self, job: u64, party: PartyId, how: Ended, at: Nanos) {
        let Some(open) = self.open.get_mut(&job) else { return };
        // Nobody hears of it, so the request waits for its timeout, and the job for its expiry.
        if matches!(how, Ended::Lost) {
            return open.results.void(party);
        }
        open.running.retain(|&member| member != party);
        let has_client =
            open.request.inputs.iter().any(|(member, _)| member.client_position().is_some());
        let (decides, is_last) =
            (party.client_position().is_some() || !has_client, open.running.is_empty());
        match how {
            Ended::Finished if decides && (has_client || is_last) => {
                self.conclude(job, Ok((party, at)))
            }
            Ended::Aborted(abort) if decides => self.conclude(job, Err(abort)),
            _ => {}
        }
        if is_last {
            self.close(job);
        }
    }

    /// The client is done with an attempt: by the end of this party at this time, or with an abort.
    /// The servers do not know, and go on.
    pub(super) fn conclude(&mut self, job: u64, result: Result<(PartyId, Nanos), Abort>) {
        let Some(open) = self.open.get_mut(&job) else { return };
        let Some((arrival, _)) = open.awaited.take() else { return };
        let mut signers = open.request.members();
        let (now, client) = (self.now(), self.workload.clients[arrival.client]);
        let contact = self.activity.borrow_mut().contacts.remove(&job).unwrap_or_default();
        let abort = match result {
            Ok((party, at)) => {
                let end = at.saturating_sub(self.start).max(arrival.time);
                self.slowest = self.slowest.max(Some(Completion {
                    latency: end - arrival.time,
                    arrival: arrival.time,
                    job,
                    party,
                }));
                return self.tally.complete(client, arrival.time, end);
            }
            Err(abort) => abort,
        };
        let is_waiting = |open: &&mut OpenJob<D>| {
            open.running.contains(&client) && !open.results.is_void(client)
        };
        if let Some(open) = self.open.get_mut(&job).filter(is_waiting) {
            open.running.retain(|&member| member != client);
            self.scheduler().cancel(job, client);
            self.instruct(&[client], &Instruction::Cancel(job));
        }
        signers.retain(|&member| member != client);
        let until = now + self.workload.avoid;
        self.choosers[arrival.client].suspect(&signers, &abort, &contact, until, &mut self.rng);
        if arrival.retries == self.workload.retries || self.env.network.halted().is_some() {
            return self.fail(arrival, &abort);
        }
        *self.tally.report.retries.entry(abort.check.to_owned()).or_default() += 1;
        self.attempt(Arrival { retries: arrival.retries + 1, ..arrival });
    }

    /// All members of `job` have ended, or its servers give it up.
    pub(super) fn close(&mut self, job: u64) {
        let Some(OpenJob { request, results, index, .. }) = self.open.remove(&job) else { return };
        self.close_job(job, &request.members());
        let outputs = results.take(&self.env.kernel);
        self.deployed.watch(self.env, &request, &outputs);
        let Some(index) = index else { return };
        self.stock.release(index);
        if let Some(follow_up) = self.deployed.follow_up(self.env, &request, &outputs) {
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
