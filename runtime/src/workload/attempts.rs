//! One attempt at a request, as a job: its start, its timers, and the ends of its members.

use std::rc::Rc;

use rand_core::SeedableRng;
use uclab_netsim::Nanos;

use crate::codec;
use crate::deployment::{Deployment, Request, Terms};
use crate::ending::Ending;
use crate::kernel::scheduler::{Ended, JobSpec};
use crate::party::PartyId;
use crate::readers::contact::Contact;
use crate::rng::Rng;
use crate::workload::signers::round_trip;
use crate::workload::state::{Attempt, Driver, OpenJob, Purpose};
use crate::workload::words::Instruction;

/// No signer of a hedged attempt reports sooner, however quick the links are.
const EARLIEST_INQUIRY: Nanos = 1_000_000;

impl<D: Deployment> Driver<'_, '_, '_, D> {
    /// Starts an attempt at the open request with this `number`.
    pub(super) fn attempt(&mut self, number: u64, index: u64, signers: Vec<PartyId>) {
        let (arrival, start) = (self.requests[&number].arrival, self.now());
        let mut rng = Rng::from_seed(self.env.kernel.run.derive(&format!("request {number}")));
        let client = self.workload.clients[arrival.client];
        let terms = Terms { index, signers: &signers, client: Some(client), rng: &mut rng };
        let request = self.deployed.deployment.request(terms);
        let mut members = request.members();
        let has_client = members.contains(&client);
        members.retain(|&member| member != client);
        let job = self.start_request("load", request, Some(index));
        if self.workload.hedges {
            self.scheduler().announce_mail_to_client(job);
        }

        let end = start + self.workload.timeout + self.env.network.lag();
        let own = self.suspicions_of(arrival.client);
        self.suspicions[own].note_attempt(&signers, end + 1);
        let inquiry = start + self.first_inquiry(arrival.client, &signers);
        let attempt = Attempt {
            request: number,
            client: arrival.client,
            ordinal: arrival.attempts + 1,
            start,
            _timeout: self.set_timer(end, Purpose::Timeout, job),
            inquiry: has_client.then(|| self.set_timer(inquiry, Purpose::Inquiry, job)),
        };
        self.attempts.insert(job, attempt);
        self.activity.borrow_mut().contacts.insert(job, Contact::new(members, has_client));
        self.tally.report.attempts += 1;
        self.requests.entry(number).and_modify(|request| {
            request.arrival.attempts += 1;
            request.attempts.push(job);
        });
    }

    /// How long after an attempt's start its `signers` say whom they still wait for. That is early
    /// enough for the timeout. A client that hedges wants to know as soon as the attempt is late:
    /// after two of the longest round trips to its signers, and half as long again as its last.
    fn first_inquiry(&self, client: usize, signers: &[PartyId]) -> Nanos {
        let latest = self.workload.timeout / 2;
        if !self.workload.hedges {
            return latest;
        }
        let to_client =
            |&signer: &PartyId| round_trip(self.env, [self.workload.clients[client], signer]);
        let farthest = signers.iter().map(to_client).max().unwrap_or(0);
        let usual = self.last_durations[client];
        (2 * farthest).max(usual + usual / 2).max(EARLIEST_INQUIRY).min(latest)
    }

    /// The signers of `job` that are held up say so. They do it again whenever its age has doubled,
    /// up to half of the timeout.
    pub(super) fn inquire(&mut self, job: u64) {
        let Some(start) = self.attempts.get(&job).map(|attempt| attempt.start) else { return };
        let signers = self.activity.borrow_mut().contacts.get_mut(&job).map(|contact| {
            contact.forget_reports();
            contact.signers.clone()
        });
        let signers = signers.unwrap_or_default();
        signers.iter().for_each(|&signer| self.scheduler().report_waits(job, signer));
        self.instruct(&signers, &Instruction::Inquire(job));
        let age = 2 * (self.now() - start);
        let is_repeated = (1..=self.workload.timeout / 2).contains(&age);
        let next = is_repeated.then(|| self.set_timer(start + age, Purpose::Inquiry, job));
        self.attempts.entry(job).and_modify(|attempt| attempt.inquiry = next);
    }

    /// The client of `job` has heard from a signer, which may be free now.
    pub(super) fn note_mail(&mut self, job: u64) {
        if let Some(attempt) = self.attempts.get(&job) {
            self.hedge(attempt.request);
        }
    }

    /// Ends the client's interest in `job`, and returns what it has learnt.
    pub(super) fn take_attempt(&mut self, job: u64) -> Option<(Attempt, Contact)> {
        self.attempts.remove(&job).zip(self.activity.borrow_mut().contacts.remove(&job))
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
        self.open.insert(job, OpenJob { request, results, running: members, index, _expiry });
        job
    }

    /// The part of `party` in `job` has ended `at` this time of the run.
    pub(super) fn end_part(&mut self, job: u64, party: PartyId, how: Ended, at: Nanos) {
        let is_running = |open: &&mut OpenJob<D>| open.running.contains(&party);
        let Some(open) = self.open.get_mut(&job).filter(is_running) else { return };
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
            Ended::Finished if decides && (has_client || is_last) => self.complete(job, party, at),
            Ended::Finished if decides => {
                let mut activity = self.activity.borrow_mut();
                activity.contacts.entry(job).and_modify(|contact| contact.note_answer(party));
                drop(activity);
                self.note_mail(job);
            }
            Ended::Aborted(abort) if decides => self.give_up_attempt(job, &abort),
            _ => {}
        }
        if is_last {
            self.close(job);
        }
    }

    /// The client with this position stops waiting for `job`, and takes no result from it.
    pub(super) fn withdraw(&mut self, job: u64, client: usize) {
        let client = self.workload.clients[client];
        let is_waiting = |open: &&mut OpenJob<D>| {
            open.running.contains(&client) && !open.results.is_void(client)
        };
        let Some(open) = self.open.get_mut(&job).filter(is_waiting) else { return };
        open.running.retain(|&member| member != client);
        // Its code may be through already, on a clock that is ahead of the kernel's.
        open.results.replace(client, Ending::Silent);
        let is_last = open.running.is_empty();
        self.scheduler().cancel(job, client);
        self.instruct(&[client], &Instruction::Cancel(job));
        if is_last {
            self.close(job);
        }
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
}
