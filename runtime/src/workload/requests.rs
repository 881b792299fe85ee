//! A request from its client's side: its first attempt, hedges and retries, and its end.

use std::collections::BTreeSet;

use uclab_netsim::Nanos;

use crate::abort::{Abort, Bug, EXHAUSTED};
use crate::deployment::Deployment;
use crate::kernel::state::Kernel;
use crate::load::Refill;
use crate::party::PartyId;
use crate::report::run::Outcome;
use crate::workload::arrivals::Arrival;
use crate::workload::state::{Completion, Driver, OpenRequest, Purpose};

impl<D: Deployment> Driver<'_, '_, '_, D> {
    /// Makes the first attempt at a request, or a retry.
    pub(super) fn begin(&mut self, arrival: Arrival) {
        let Some(index) = self.stock.take(arrival.client) else {
            return self.wait_for_batch(arrival);
        };
        let (now, own) = (self.now(), self.suspicions_of(arrival.client));
        let signers =
            self.choosers[arrival.client].choose(&self.suspicions[own], now, &mut self.rng);
        let request =
            OpenRequest { arrival, attempts: Vec::new(), hedges: 0, suspects: BTreeSet::new() };
        self.requests.insert(arrival.number, request);
        self.attempt(arrival.number, index, signers);
        self.hedge(arrival.number);
    }

    /// Starts further attempts at the request with this `number`, for as long as t signers are
    /// free. This is ROAST (Ruffing et al.): a silent signer never becomes free again, so it holds
    /// up one attempt at most.
    pub(super) fn hedge(&mut self, number: u64) {
        while self.workload.hedges
            && let Some((client, signers)) = self.free_signers(number)
            && let Some(index) = self.stock.take(client)
        {
            self.requests.entry(number).and_modify(|request| request.hedges += 1);
            self.attempt(number, index, signers);
        }
    }

    /// The request's client, and the signers of its next hedge if one is due.
    fn free_signers(&mut self, number: u64) -> Option<(usize, Vec<PartyId>)> {
        // Each attempt that does not succeed keeps a signer busy, so no more can be of use.
        let most_hedges = self.servers.len().saturating_sub(self.layout.signers.len());
        let request = self.requests.get(&number).filter(|own| own.hedges < most_hedges)?;
        let mut busy = request.suspects.clone();
        for job in &request.attempts {
            let holding_up = self.activity.borrow().contacts.get(job)?.holding_up();
            // Nobody holds this attempt up, so another would be no quicker.
            if holding_up.is_empty() {
                return None;
            }
            busy.extend(holding_up);
        }
        let (client, now) = (request.arrival.client, self.now());
        let suspicions = &self.suspicions[self.suspicions_of(client)];
        Some((client, self.choosers[client].choose_free(&busy, suspicions, now, &mut self.rng)?))
    }

    /// The attempt `job` has brought the result, by the end of `party` `at` this time of the run.
    pub(super) fn complete(&mut self, job: u64, party: PartyId, at: Nanos) {
        let Some((attempt, contact)) = self.take_attempt(job) else { return };
        let Some(OpenRequest { arrival, attempts, .. }) = self.requests.remove(&attempt.request)
        else {
            return;
        };
        let own = self.suspicions_of(arrival.client);
        self.suspicions[own].clear(&contact.signers, attempt.start);
        self.last_durations[arrival.client] = self.now() - attempt.start;
        for other in attempts.into_iter().filter(|&other| other != job) {
            self.withdraw(other, arrival.client);
        }
        let end = at.saturating_sub(self.start).max(arrival.time);
        let latency = end - arrival.time;
        self.slowest =
            self.slowest.max(Some(Completion { latency, arrival: arrival.time, job, party }));
        self.tally.complete(&arrival, end, attempt.ordinal);
        // A live client's clock is behind the driver's. That is no part of its next request's latency.
        if self.replace(arrival.client, end.max(self.now())) && latency == 0 {
            self.env.kernel.run.bug.replace(Some(Bug::TimeStandsStill));
        }
    }

    /// The client gives the attempt `job` up. The servers do not know, and go on.
    pub(super) fn give_up_attempt(&mut self, job: u64, abort: &Abort) {
        let Some((attempt, contact)) = self.take_attempt(job) else { return };
        let (now, own) = (self.now(), self.suspicions_of(attempt.client));
        let (suspicions, until) = (&mut self.suspicions[own], now + self.workload.avoid);
        let Some(request) = self.requests.get_mut(&attempt.request) else {
            // Another attempt has brought the result, and this one was kept only to learn from.
            let (mut responsive, silent) = (contact.signers.clone(), contact.holding_up());
            responsive.retain(|signer| !silent.contains(signer));
            suspicions.clear(&responsive, attempt.start);
            if contact.has_asked {
                suspicions.raise(&silent, now, until);
            }
            return;
        };
        let suspects = suspicions.explain(abort, &contact, &mut self.rng);
        suspicions.raise(&suspects, now, until);
        request.suspects.extend(suspects);
        request.attempts.retain(|&other| other != job);
        self.withdraw(job, attempt.client);
        self.go_on_after(attempt.request, abort);
    }

    /// An attempt at the request with this `number` has failed.
    fn go_on_after(&mut self, number: u64, abort: &Abort) {
        let is_halted = self.env.network.halted().is_some();
        if !is_halted {
            self.hedge(number);
        }
        let OpenRequest { arrival, ref attempts, .. } = self.requests[&number];
        if attempts.is_empty() {
            self.requests.remove(&number);
            if arrival.retries == self.workload.retries || is_halted {
                return self.fail(arrival, abort);
            }
            self.begin(Arrival { retries: arrival.retries + 1, ..arrival });
        }
        *self.tally.report.retries.entry(abort.check.to_owned()).or_default() += 1;
    }

    /// As long as all of its attempts could take.
    fn deadline(&self, arrival: &Arrival) -> Nanos {
        let attempts = u64::from(self.workload.retries) + 1;
        arrival.time.saturating_add(self.workload.timeout.saturating_mul(attempts))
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

    /// The request is given up, and so the workload is no success.
    pub(super) fn fail(&mut self, arrival: Arrival, abort: &Abort) {
        let Kernel { hosts, host_index, ledger, .. } = &mut self.env.kernel;
        ledger.worsen(self.phase, Outcome::Abort);
        ledger.list_abort(
            &hosts[host_index[&self.workload.clients[arrival.client]]],
            self.phase,
            abort,
        );
        self.tally.fail(&arrival, abort.check);
        // A request can fail at once, and its successors must not all do so in the same instant.
        if self.env.network.halted().is_none() {
            self.replace(arrival.client, self.now().max(arrival.time + self.workload.timeout));
        }
    }

    /// See [`Schedule::replace`](crate::workload::arrivals::Schedule::replace).
    fn replace(&mut self, client: usize, at: Nanos) -> bool {
        let is_replaced = self.schedule.replace(client, at);
        if is_replaced {
            self.set_arrival_timer();
        }
        is_replaced
    }
}
