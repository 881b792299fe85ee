//! `[adversary]` and `[weaken]`

use std::collections::BTreeSet;

use uclab_runtime::PartyId;
use uclab_runtime::adversary::{Move, Rule};
use uclab_runtime::registry::{Attack, Spec};
use uclab_runtime::sim::RunReport;

use super::conflicts::{Feature, Features};
use super::keys::{Keys, choice, flag, is_word, list, named, party, party_set, phase};
use super::rules::read_rule;
use crate::error::{BadInput, Place};

/// Who cheats and how, and which checks are off.
pub(crate) struct Threat {
    /// Those who are corrupt at the start.
    pub(crate) corrupt: Vec<PartyId>,
    pub(crate) moves: Vec<Move>,
    /// Those who are corrupt at any time.
    pub(crate) ever_corrupt: Vec<PartyId>,
    pub(crate) has_volatile_stores: bool,
    pub(crate) rushing: bool,
    pub(crate) eavesdropping: bool,
    pub(crate) attack: Option<Attack>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) skipped: Vec<String>,
    rule_places: Vec<Place>,
    move_places: Vec<Place>,
    skip_place: Place,
}

impl Threat {
    pub(super) fn resolve(
        keys: &mut Keys,
        spec: &Spec,
        parties: &[PartyId],
    ) -> Result<Self, BadInput> {
        let none: Vec<u64> = Vec::new();
        let corrupt = keys.read_or("adversary.corrupt", none.clone(), list(party(parties)))?;
        if let Some(i) = (0..corrupt.len()).find(|&i| corrupt[..i].contains(&corrupt[i])) {
            let cause = format!("the corrupt party {} is repeated", corrupt[i]);
            return Err(keys.error("adversary.corrupt", cause, "list each party once"));
        }
        let move_tables = keys.tables("adversary.move");
        let moves = read_moves(keys, &move_tables, spec, parties, &corrupt)?;
        let later = BTreeSet::from_iter(moves.iter().flat_map(|next| &next.corrupt));
        let later = later.into_iter().filter(|party| !corrupt.contains(party));
        let ever_corrupt = Vec::from_iter(corrupt.iter().chain(later).copied());
        let tables = keys.tables("adversary.rule");
        let rules = tables.iter().map(|table| read_rule(keys, table, spec, parties, &ever_corrupt));
        let rules = rules.collect::<Result<_, _>>()?;
        let skipped = keys.read_or("weaken.skip", none, list(|name| skippable(spec, name)))?;
        let attack = keys.read("adversary.attack", named(spec.attacks(), |attack| attack.name))?;
        if let Some((attack, Err(help))) =
            attack.map(|a| (a, a.build(&keys.settings, &ever_corrupt)))
        {
            let cause = format!("the attack {} does not apply to this scenario", attack.name);
            let forced = keys
                .rank("distinguish.layer")
                .map(|_| "; under `distinguish`, the layer decides [realize]");
            return Err(keys.error("adversary.attack", cause, help + forced.unwrap_or_default()));
        }
        Ok(Self {
            attack,
            rushing: keys.read_or("adversary.rushing", false, flag)?,
            eavesdropping: keys.read_or("weaken.eavesdrop", false, flag)?,
            rule_places: tables
                .iter()
                .map(|table| keys.place(&format!("{table}.action")))
                .collect(),
            has_volatile_stores: keys.read("weaken.volatile_store", flag)?.unwrap_or(false),
            move_places: move_tables
                .iter()
                .map(|table| keys.place(&format!("{table}.before")))
                .collect(),
            skip_place: keys.place("weaken.skip"),
            corrupt,
            moves,
            ever_corrupt,
            rules,
            skipped,
        })
    }

    pub(super) fn note_features(&self, keys: &Keys, features: &mut Features) {
        for (feature, key, is_wanted) in [
            (Feature::NamedAttack, "adversary.attack", self.attack.is_some()),
            (Feature::Rushing, "adversary.rushing", self.rushing),
            (Feature::Moves, "adversary.move.1.before", !self.moves.is_empty()),
            (Feature::Eavesdropping, "weaken.eavesdrop", self.eavesdropping),
            (Feature::SkippedChecks, "weaken.skip", !self.skipped.is_empty()),
            (Feature::VolatileStore, "weaken.volatile_store", self.has_volatile_stores),
        ] {
            features.note(keys, feature, key, is_wanted);
        }
    }

    /// The warnings about the defences that are off.
    pub(super) fn caveats(&self) -> impl Iterator<Item = String> {
        let missing = [
            (!self.skipped.is_empty(), self.skipped.join(" and ")),
            (self.eavesdropping, "private channels".to_owned()),
            (self.has_volatile_stores, "a durable store".to_owned()),
        ];
        missing
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, what)| format!("insecure, without {what}"))
    }

    /// What the scenario asked for that made no difference in any run.
    pub(super) fn idle_parts<'a>(
        &self,
        runs: impl Iterator<Item = &'a RunReport> + Clone,
    ) -> Vec<(&Place, String)> {
        let mut idle = Vec::new();
        for (index, place) in self.rule_places.iter().enumerate() {
            if runs.clone().all(|run| run.rule_firings[index] == 0) {
                let why = "it selected no message, or changed none";
                idle.push((place, format!("rule {} never fired: {why}", index + 1)));
            }
        }
        for (index, (next, place)) in self.moves.iter().zip(&self.move_places).enumerate() {
            if runs.clone().all(|run| run.moves_made.get(index) != Some(&true)) {
                idle.push((
                    place,
                    format!("the adversary never moved: the phase {} did not begin", next.before),
                ));
            }
        }
        for check in &self.skipped {
            if runs.clone().all(|run| !run.ignored_failures.contains(check)) {
                idle.push((&self.skip_place, format!("the skipped check {check} never failed")));
            }
        }
        idle
    }
}

fn skippable(spec: &Spec, name: &serde_json::Value) -> Result<String, String> {
    if spec.checks().iter().any(|check| is_word(name, check.name) && !check.skippable) {
        return Err(format!(
            "{name} yields a value that later code needs, so it cannot be skipped"
        ));
    }
    let checks = spec.checks().iter().filter(|check| check.skippable).map(|check| check.name);
    choice(&Vec::from_iter(checks))(name).map(str::to_owned)
}

/// The moves in `tables`, of an adversary that begins with the parties `first`.
fn read_moves(
    keys: &mut Keys,
    tables: &[String],
    spec: &Spec,
    parties: &[PartyId],
    first: &[PartyId],
) -> Result<Vec<Move>, BadInput> {
    let mut moves: Vec<Move> = Vec::new();
    for table in tables {
        let [before_key, corrupt_key] = ["before", "corrupt"].map(|name| format!("{table}.{name}"));
        let before = keys.need(
            &before_key,
            phase(spec.phases()),
            r#"add a phase, as in before = "sign/2""#,
        )?;
        let corrupt =
            keys.need(&corrupt_key, party_set(parties), "add corrupt = [3], or [] for nobody")?;
        let is_same_phase =
            |other: &Move| other.before.trim_end_matches("/1") == before.trim_end_matches("/1");
        if moves.iter().any(is_same_phase) {
            return Err(keys.error(
                &before_key,
                format!("the adversary moves twice before {before}"),
                "keep one move",
            ));
        }
        let previous = moves.last().map_or(first, |last| &last.corrupt);
        if BTreeSet::from_iter(previous) == BTreeSet::from_iter(&corrupt) {
            return Err(keys.error(
                &corrupt_key,
                "these parties are corrupt already",
                "list others, or remove the move",
            ));
        }
        moves.push(Move::new(before, corrupt));
    }
    Ok(moves)
}
