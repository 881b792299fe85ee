//! Random adversaries, made of what the registry declares and of what an honest run sends.

use std::collections::BTreeMap;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use uclab_runtime::sim::RunReport;
use uclab_runtime::{PartyId, Rng};

use super::plan::{Plan, Table, party_value};
use crate::scenario::{ACTIONS, Point};

/// Around the default network's round trip, so that they change the order of events.
const TIMES: [&str; 4] = ["10us", "200us", "1ms", "1s"];

/// One message of an honest run.
struct Sent {
    from: PartyId,
    /// A party, or an ideal functionality.
    to: Value,
    phase: String,
    /// Among those of its name on its link.
    nth: u64,
}

pub(super) struct Dice<'a> {
    point: &'a Point<'a>,
    base: Plan,
    /// By name, so that a rare message is tried as often as a common one.
    census: BTreeMap<String, Vec<Sent>>,
}

impl<'a> Dice<'a> {
    pub(super) fn new(point: &'a Point<'a>, base: Plan, honest: &RunReport) -> Self {
        let (mut census, mut counts) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, u64>::new());
        if let Some(trace) = &honest.trace {
            for transfer in &trace.transfers {
                let [from, to] = [transfer.from, transfer.to].map(|host| &trace.hosts[host].name);
                let Ok(from) = from.parse() else { continue };
                let nth = counts.entry((from, to, &transfer.message)).or_default();
                *nth += 1;
                let to = to.parse().map_or_else(|_| to.as_str().into(), party_value);
                let phase = honest.phases[transfer.phase].name.clone();
                census.entry(transfer.message.clone()).or_default().push(Sent {
                    from,
                    to,
                    phase,
                    nth: *nth,
                });
            }
        }
        Self { point, base, census }
    }

    /// Every second trial changes one field alone, until each field has had its turn. Mixed with
    /// other faults, such a change would mostly be cut short by an earlier abort.
    pub(super) fn throw(&self, trial: usize, seed: u64) -> Plan {
        let single = trial.is_multiple_of(2).then(|| self.single_changes().nth(trial / 2));
        single.flatten().unwrap_or_else(|| self.random(seed)).with("seed", seed)
    }

    fn single_changes(&self) -> impl Iterator<Item = Plan> {
        let own = &self.point.threat.corrupt;
        let may_cheat = move |from: &PartyId| match own.is_empty() {
            true => self.point.experiment.tolerates(&[*from]),
            false => own.contains(from),
        };
        let messages = self.point.spec.messages().iter().rev().filter_map(move |message| {
            let mut senders = self.census.get(message.name)?.iter().map(|sent| sent.from);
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
                let rules = vec![rule.map(|(key, value)| (key.into(), value.into())).into()];
                let corrupt = if own.is_empty() { vec![from] } else { own.clone() };
                Some(Plan { corrupt, rules, ..self.base.clone() })
            })
        })
    }

    fn random(&self, seed: u64) -> Plan {
        let rng = &mut Rng::seed_from_u64(seed);
        let mut plan = self.base.clone();
        plan.corrupt = self.corrupt_set(rng);
        if rng.random_bool(0.3) {
            plan = plan.with("adversary.rushing", true);
        }
        if rng.random_bool(0.5) {
            plan = plan.with("network.jitter", TIMES[rng.random_range(..TIMES.len())]);
        }
        let attacks = self.point.spec.attacks().iter();
        let attacks = Vec::from_iter(
            attacks.filter(|a| a.build(&self.point.settings, &plan.corrupt).is_ok()),
        );
        let attack = attacks.choose(rng).filter(|_| rng.random_bool(0.25));
        let rules = [1, 1, 1, 2, 2, 3][rng.random_range(..6usize)] - usize::from(attack.is_some());
        plan.rules = (0..rules).filter_map(|_| self.rule(&plan.corrupt, rng)).collect();
        attack.map_or(plan.clone(), |attack| plan.with("adversary.attack", attack.name))
    }

    /// The scenario's own, or else a random one that the protocol claims to tolerate.
    fn corrupt_set(&self, rng: &mut Rng) -> Vec<PartyId> {
        let (mut corrupt, mut parties) =
            (self.point.threat.corrupt.clone(), self.point.parties.clone());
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

    fn rule(&self, corrupt: &[PartyId], rng: &mut Rng) -> Option<Table> {
        let is_ours = |sent: &&Sent| corrupt.contains(&sent.from);
        let names =
            Vec::from_iter(self.census.iter().filter(|(_, all)| all.iter().any(|s| is_ours(&s))));
        let &(name, all) = names.choose(rng)?;
        let sent = *Vec::from_iter(all.iter().filter(is_ours)).choose(rng)?;
        let mut rule = vec![("message", name.as_str().into())];
        let occasion = if rng.random() {
            ("nth", sent.nth.into())
        } else {
            ("phase", sent.phase.as_str().into())
        };
        let selectors = [("from", party_value(sent.from)), ("to", sent.to.clone()), occasion];
        rule.extend(selectors.into_iter().filter(|_| rng.random()));

        let message = self.point.spec.messages().iter().find(|message| message.name == name);
        let field =
            message.and_then(|message| message.fields.choose(rng)).filter(|_| rng.random_bool(0.6));
        if let Some((field, with)) =
            field.and_then(|field| Some((field, field.mutations.choose(rng)?)))
        {
            rule.extend(
                [("action", "tamper"), ("field", &field.name), ("with", with.name())]
                    .map(|(k, v)| (k, v.into())),
            );
        } else {
            let blind = Vec::from_iter(ACTIONS.iter().filter(|&&action| action != "tamper"));
            let action = **blind.choose(rng)?;
            rule.push(("action", action.into()));
            rule.extend(
                TIMES.choose(rng).filter(|_| action == "delay").map(|&by| ("by", by.into())),
            );
        }
        Some(rule.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}
