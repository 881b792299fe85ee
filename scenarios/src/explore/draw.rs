//! Random trials, made of what the registry declares and of what an honest run sends.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use uclab_netsim::Nanos;
use uclab_runtime::adversary::Move;
use uclab_runtime::registry::Attack;
use uclab_runtime::{PartyId, Rng};

use super::census::Census;
use super::draw_faults::draw_fault;
use super::draw_rules::draw_rule;
use super::plan::{Plan, parties_value, table, time_value};
use crate::scenario::Point;

pub(super) struct AdversarySampler<'a> {
    point: &'a Point<'a>,
    /// The scenario with its own faults, and without its adversary.
    base: Plan,
    census: &'a Census,
    /// Around the network's round trip, so that they change the order of events.
    delays: [Nanos; 4],
}

impl<'a> AdversarySampler<'a> {
    pub(super) fn new(point: &'a Point<'a>, own: &Plan, census: &'a Census) -> Self {
        let round_trip = point.topology().longest_round_trip().clamp(200_000, 1_000_000_000);
        let delays = [round_trip / 20, round_trip, 5 * round_trip, 1_000_000_000];
        Self { point, base: own.without_adversary(), census, delays }
    }

    /// Every second trial changes one field alone, until each field has had its turn. Mixed with
    /// other faults, such a change would mostly be cut short by an earlier abort.
    pub(super) fn sample(&self, trial: usize, seed: u64) -> Plan {
        let single = trial.is_multiple_of(2).then(|| self.single_changes().nth(trial / 2));
        single
            .flatten()
            .unwrap_or_else(|| self.random(&mut Rng::seed_from_u64(seed)))
            .with("seed", seed)
    }

    fn single_changes(&self) -> impl Iterator<Item = Plan> {
        let own = &self.point.threat.ever_corrupt;
        let may_cheat = move |from: &PartyId| match own.is_empty() {
            true => self.point.experiment.tolerates(&[*from]),
            false => own.contains(from),
        };
        let messages = self.point.spec.messages().iter().rev().filter_map(move |message| {
            let mut senders = self.census.messages.get(message.name)?.iter().map(|sent| sent.from);
            Some((message, senders.find(may_cheat)?))
        });
        messages.flat_map(move |(message, from)| {
            message.fields.iter().filter_map(move |field| {
                let rule = [
                    ("message", message.name),
                    ("action", "tamper"),
                    ("field", &field.name),
                    ("with", field.mutations.first()?.name()),
                ];
                let rules = vec![table(rule.map(|(key, value)| (key, value.into())))];
                Some(Plan { rules, ..self.with_corrupt(self.base.clone(), vec![from]) })
            })
        })
    }

    /// `plan` with the scenario's own corrupt parties and moves, or else with those `drawn`.
    fn with_corrupt(&self, plan: Plan, drawn: Vec<PartyId>) -> Plan {
        let threat = &self.point.threat;
        let as_table = |next: &Move| {
            table([
                ("before", next.before.as_str().into()),
                ("corrupt", parties_value(&next.corrupt)),
            ])
        };
        let corrupt = if threat.ever_corrupt.is_empty() { drawn } else { threat.corrupt.clone() };
        Plan { corrupt, moves: threat.moves.iter().map(as_table).collect(), ..plan }
    }

    fn random(&self, rng: &mut Rng) -> Plan {
        let mut plan = self.base.clone();
        let has_faults = rng.random_bool(self.point.search.fault_share);
        if has_faults {
            let count = [1, 1, 2, 3][rng.random_range(..4usize)];
            let faults =
                (0..count).filter_map(|_| draw_fault(self.point, self.census, &self.delays, rng));
            plan.faults.extend(faults);
        }
        // Progress is owed only where nobody cheats, so some trials have faults alone.
        let has_adversary = !has_faults || rng.random_bool(0.6);
        if rng.random_bool(if has_adversary { 0.5 } else { 0.2 }) {
            plan = plan.with(
                "network.jitter",
                time_value(self.delays[rng.random_range(..self.delays.len())]),
            );
            plan.has_drawn_jitter = true;
        }
        if has_adversary { self.with_adversary(plan, rng) } else { plan }
    }

    fn with_adversary(&self, plan: Plan, rng: &mut Rng) -> Plan {
        let corrupt = self.corrupt_set(rng);
        if corrupt.is_empty() {
            return plan;
        }
        let mut plan = self.with_corrupt(plan, corrupt.clone());
        if plan.moves.is_empty() && rng.random_bool(0.15) {
            self.add_move(&mut plan, rng);
        }
        if rng.random_bool(0.3) {
            plan = plan.with("adversary.rushing", true);
        }
        let applies = |attack: &&Attack| attack.build(&self.point.settings, &corrupt).is_ok();
        let attacks = Vec::from_iter(self.point.spec.attacks().iter().filter(applies));
        let attack = attacks.choose(rng).filter(|_| rng.random_bool(0.25));
        let rules = [1, 1, 1, 2, 2, 3][rng.random_range(..6usize)] - usize::from(attack.is_some());
        let rules = (0..rules)
            .filter_map(|_| draw_rule(self.point.spec, self.census, &corrupt, &self.delays, rng));
        plan.rules = rules.collect();
        match attack {
            Some(attack) => plan.with("adversary.attack", attack.name),
            None => plan,
        }
    }

    /// Lets the adversary come late, or leave early. It never has more parties than it would have
    /// had all along, so the protocol's claim still holds.
    fn add_move(&self, plan: &mut Plan, rng: &mut Rng) {
        let Some(phase) = self.census.phases.get(1..).and_then(|later| later.choose(rng)) else {
            return;
        };
        let later = if rng.random() { std::mem::take(&mut plan.corrupt) } else { Vec::new() };
        plan.moves.push(table([
            ("before", phase.label.as_str().into()),
            ("corrupt", parties_value(&later)),
        ]));
    }

    /// The scenario's own, or else a random one that the protocol claims to tolerate.
    fn corrupt_set(&self, rng: &mut Rng) -> Vec<PartyId> {
        let (mut corrupt, mut parties) =
            (self.point.threat.ever_corrupt.clone(), self.point.parties.clone());
        if corrupt.is_empty() {
            parties.shuffle(rng);
            for party in parties {
                let wanted = corrupt.is_empty() || rng.random_bool(0.4);
                if wanted && self.point.experiment.tolerates(&[&corrupt[..], &[party]].concat()) {
                    corrupt.push(party);
                }
            }
        }
        corrupt.sort_unstable();
        corrupt
    }
}
