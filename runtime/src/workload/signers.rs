//! Whom a client asks.

use std::collections::BTreeSet;

use uclab_netsim::Nanos;

use crate::deployment::Layout;
use crate::env::environment::Env;
use crate::load::{Choice, Workload};
use crate::party::PartyId;
use crate::rng::{Rng, below};
use crate::script::WarmupRequest;
use crate::workload::suspicions::Suspicions;

pub(super) struct Chooser {
    /// All servers, in the order of preference.
    servers: Vec<PartyId>,
    threshold: usize,
    required: Vec<PartyId>,
    is_random: bool,
}

/// The round trip between two parties, or 0 if the links are not the scenario's.
pub(super) fn round_trip(env: &Env, parties: [PartyId; 2]) -> Nanos {
    let [from, to] = parties.map(|party| env.kernel.host_index[&party]);
    env.network.model().map_or(0, |(topology, _)| topology.round_trip(from, to))
}

/// One for each of the workload's clients.
pub(super) fn choosers(env: &Env, workload: &Workload, layout: &Layout) -> Vec<Chooser> {
    let chooser = |&client: &PartyId| {
        let mut servers = env.servers();
        match workload.choice {
            Choice::Nearest => servers.sort_by_key(|&server| round_trip(env, [client, server])),
            _ => servers.sort_by_key(|server| !layout.signers.contains(server)),
        }
        Chooser {
            servers,
            threshold: layout.signers.len(),
            required: layout.required.clone(),
            is_random: workload.choice == Choice::Random,
        }
    };
    workload.clients.iter().map(chooser).collect()
}

/// The requests before a workload. Its clients take turns, each with an index that it may use and
/// with the signers that it would choose.
pub(crate) fn warmup_requests(
    env: &Env,
    workload: &Workload,
    layout: &Layout,
) -> Vec<WarmupRequest> {
    let (choosers, mut rng) = (choosers(env, workload, layout), env.rng("warmup signers"));
    let turns = workload.clients.iter().zip(&choosers).cycle();
    let request = |(index, (&client, chooser)): (u64, (_, &Chooser))| WarmupRequest {
        index,
        client: Some(client),
        signers: chooser.choose(&Suspicions::default(), 0, &mut rng),
    };
    (0..env.warmup).zip(turns).map(request).collect()
}

impl Chooser {
    /// In rising order. If too many are avoided, the oldest suspicions go first.
    pub(super) fn choose(
        &self,
        suspicions: &Suspicions,
        now: Nanos,
        rng: &mut Rng,
    ) -> Vec<PartyId> {
        self.best_of(self.servers.clone(), suspicions, now, rng)
    }

    /// The same among the servers that are neither `busy` nor avoided, if those are enough.
    pub(super) fn choose_free(
        &self,
        busy: &BTreeSet<PartyId>,
        suspicions: &Suspicions,
        now: Nanos,
        rng: &mut Rng,
    ) -> Option<Vec<PartyId>> {
        let is_free = |server: &PartyId| {
            let is_wanted =
                self.required.contains(server) || suspicions.avoided_until(*server, now).is_none();
            is_wanted && !busy.contains(server)
        };
        let free = Vec::from_iter(self.servers.iter().copied().filter(is_free));
        let is_enough = free.len() >= self.threshold && self.required.iter().all(is_free);
        is_enough.then(|| self.best_of(free, suspicions, now, rng))
    }

    fn best_of(
        &self,
        mut servers: Vec<PartyId>,
        suspicions: &Suspicions,
        now: Nanos,
        rng: &mut Rng,
    ) -> Vec<PartyId> {
        for last in (1..servers.len()).rev().filter(|_| self.is_random) {
            servers.swap(last, below(rng, last + 1));
        }
        servers.sort_by_key(|&server| {
            // Fewer than t servers cheat, so one who is in conflict with t others is among them.
            let conflicts = suspicions.opponents(server).count();
            let avoided_until = suspicions.avoided_until(server, now);
            (
                !self.required.contains(&server),
                conflicts >= self.threshold,
                avoided_until,
                conflicts,
            )
        });
        let mut signers = self.first_without_conflicts(servers, suspicions);
        signers.sort_unstable();
        signers
    }

    /// The first t of `servers` of which no two are in conflict, as far as there are so many.
    fn first_without_conflicts(
        &self,
        servers: Vec<PartyId>,
        suspicions: &Suspicions,
    ) -> Vec<PartyId> {
        let (mut chosen, mut passed_over) = (Vec::new(), Vec::new());
        for server in servers {
            let is_opposed = suspicions.opponents(server).any(|other| chosen.contains(other));
            match self.required.contains(&server) || !is_opposed {
                true => chosen.push(server),
                false => passed_over.push(server),
            }
        }
        chosen.into_iter().chain(passed_over).take(self.threshold).collect()
    }
}
