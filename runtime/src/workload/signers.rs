//! Whom a client asks, and whom it has learnt to avoid.

use std::collections::{BTreeMap, BTreeSet};

use rand_core::Rng as _;
use uclab_netsim::Nanos;

use crate::abort::Abort;
use crate::deployment::Layout;
use crate::env::environment::Env;
use crate::load::{Choice, Workload};
use crate::party::PartyId;
use crate::readers::activity::Contact;
use crate::rng::Rng;
use crate::script::WarmupRequest;

pub(super) struct Chooser {
    /// All servers, in the order of preference.
    servers: Vec<PartyId>,
    threshold: usize,
    required: Vec<PartyId>,
    is_random: bool,
    avoided_until: BTreeMap<PartyId, Nanos>,
    /// For each server, those with whom it was found in conflict. That is proof against one of the
    /// two, and no suspicion, so it does not expire.
    conflicts: BTreeMap<PartyId, BTreeSet<PartyId>>,
}

pub(super) fn below(rng: &mut Rng, bound: usize) -> usize {
    ((u128::from(rng.next_u64()) * bound as u128) >> 64) as usize
}

/// One for each of the workload's clients.
pub(super) fn choosers(env: &Env, workload: &Workload, layout: &Layout) -> Vec<Chooser> {
    let (kernel, servers) = (&env.kernel, env.servers());
    let chooser = |client: &PartyId| {
        let round_trip = |server| {
            let [from, to] = [client, &server].map(|party| kernel.host_index[party]);
            env.network.model().map_or(0, |(topology, _)| topology.round_trip(from, to))
        };
        Chooser::new(workload.choice, servers.clone(), layout, round_trip)
    };
    workload.clients.iter().map(chooser).collect()
}

/// The requests before a workload. Its clients take turns, each with an index that it owns and with the
/// signers that it would choose.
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
        signers: chooser.choose(0, &mut rng),
    };
    (0..env.warmup).zip(turns).map(request).collect()
}

impl Chooser {
    fn new(
        choice: Choice,
        mut servers: Vec<PartyId>,
        layout: &Layout,
        round_trip: impl Fn(PartyId) -> Nanos,
    ) -> Self {
        match choice {
            Choice::Nearest => servers.sort_by_key(|&server| round_trip(server)),
            _ => servers.sort_by_key(|server| !layout.signers.contains(server)),
        }
        Self {
            servers,
            threshold: layout.signers.len(),
            required: layout.required.clone(),
            is_random: choice == Choice::Random,
            avoided_until: BTreeMap::new(),
            conflicts: BTreeMap::new(),
        }
    }

    /// In rising order. If too many are avoided, the oldest suspicions go first.
    pub(super) fn choose(&self, now: Nanos, rng: &mut Rng) -> Vec<PartyId> {
        let mut signers = self.servers.clone();
        for last in (1..signers.len()).rev().filter(|_| self.is_random) {
            signers.swap(last, below(rng, last + 1));
        }
        signers.sort_by_key(|server| {
            let avoided_until =
                self.avoided_until.get(server).copied().filter(|&until| until > now);
            // Fewer than t servers cheat, so one who is in conflict with t others is among them.
            let conflicts = self.conflicts.get(server).map_or(0, BTreeSet::len);
            (!self.required.contains(server), conflicts >= self.threshold, avoided_until, conflicts)
        });
        let mut signers = self.first_without_conflicts(signers);
        signers.sort_unstable();
        signers
    }

    /// The first t of `servers` of which no two are in conflict, as far as there are so many.
    fn first_without_conflicts(&self, servers: Vec<PartyId>) -> Vec<PartyId> {
        let (mut chosen, mut passed_over) = (Vec::new(), Vec::new());
        for server in servers {
            let mut opponents = self.conflicts.get(&server).into_iter().flatten();
            match self.required.contains(&server) || !opponents.any(|other| chosen.contains(other))
            {
                true => chosen.push(server),
                false => passed_over.push(server),
            }
        }
        chosen.into_iter().chain(passed_over).take(self.threshold).collect()
    }

    /// After a failed attempt, suspects those whom its `abort` names; or else the signers that never
    /// acknowledged the request; or else those that alone did not answer; or else any one.
    pub(super) fn suspect(
        &mut self,
        signers: &[PartyId],
        abort: &Abort,
        contact: &Contact,
        until: Nanos,
        rng: &mut Rng,
    ) {
        for &[one, other] in &abort.conflicts {
            self.conflicts.entry(one).or_default().insert(other);
            self.conflicts.entry(other).or_default().insert(one);
        }
        let named = [&abort.culprits[..], &abort.silent].concat();
        if named.is_empty() && !abort.conflicts.is_empty() {
            return;
        }
        let without = |heard: &[PartyId]| {
            Vec::from_iter(signers.iter().copied().filter(|signer| !heard.contains(signer)))
        };
        let silent =
            if contact.answered.is_empty() { Vec::new() } else { without(&contact.answered) };
        let theories =
            [named, without(&contact.reached), silent, vec![signers[below(rng, signers.len())]]];
        let suspects = theories.into_iter().find(|suspects| !suspects.is_empty());
        self.avoided_until.extend(suspects.into_iter().flatten().map(|server| (server, until)));
    }
}
