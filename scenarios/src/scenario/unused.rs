//! The one place that decides whether a key that the user wrote has any effect.
//!
//! Resolving a point notes which keys were read, by the runner and by the protocol's plan. A key is
//! refused if no point of its file reads it, and a sweep if no point reads what it sets.

use std::collections::BTreeMap;

use super::sweep::Sweep;
use crate::error::{BadInput, Place};

/// What has become of a key that the user wrote, at one point.
pub(super) enum Effect {
    Read,
    /// Nothing reads it, but it only says what would hold without it.
    Default,
    /// A higher layer gives the same thing by another key.
    Overridden,
    /// Nothing reads it, for this reason.
    None(String),
}

/// One key of one point.
pub(super) struct KeyUse {
    pub(super) key: String,
    pub(super) place: Place,
    /// The precedence of its layer.
    pub(super) rank: usize,
    pub(super) effect: Effect,
}

/// The file or `--set` that has a key or a sweep, and its name.
type Written = (String, String);

fn written(key: &str, place: &Place) -> Written {
    (place.source.name().to_owned(), key.to_owned())
}

/// The keys and sweeps of the points so far. Those without any effect have their complaint.
#[derive(Default)]
pub(super) struct Unused {
    keys: BTreeMap<Written, Option<(Place, String)>>,
    sweeps: BTreeMap<Written, Option<(Place, String)>>,
}

impl Unused {
    pub(super) fn add_point(&mut self, uses: &[KeyUse], sweeps: &[Sweep]) {
        for KeyUse { key, place, effect, .. } in uses {
            let complaint = match effect {
                Effect::None(why) => Some((place.clone(), why.clone())),
                _ => None,
            };
            note(&mut self.keys, written(key, place), complaint);
        }
        for Sweep { key, place, rank } in sweeps {
            let own = || uses.iter().filter(|key| key.rank == *rank);
            let why = own().find_map(|key| match &key.effect {
                Effect::None(why) => Some(why.clone()),
                _ => None,
            });
            let why = why.unwrap_or("another key replaces all that it sets".to_owned());
            let is_read = own().any(|key| matches!(key.effect, Effect::Read));
            note(&mut self.sweeps, written(key, place), (!is_read).then(|| (place.clone(), why)));
        }
    }

    pub(super) fn has_keys(&self) -> bool {
        self.keys.values().any(Option::is_some)
    }

    /// Lets those keys pass that have an effect in `other`, which is another use of the same file.
    pub(super) fn excuse_keys_read_in(&mut self, other: &Self) {
        for (key, complaint) in &mut self.keys {
            if other.keys.get(key).is_some_and(Option::is_none) {
                *complaint = None;
            }
        }
    }

    pub(super) fn refuse(&self) -> Result<(), BadInput> {
        let help = "remove it, or change the keys that it depends on";
        for (what, all) in [("the sweep of ", &self.sweeps), ("", &self.keys)] {
            let idle =
                all.iter().filter_map(|((_, key), complaint)| Some((key, complaint.as_ref()?)));
            if let Some((key, (place, why))) = idle.min_by_key(|(_, (place, _))| place.span.start) {
                return Err(place.error(format!("{what}`{key}` has no effect: {why}"), help));
            }
        }
        Ok(())
    }
}

/// One point at which something has an effect is enough.
fn note(
    all: &mut BTreeMap<Written, Option<(Place, String)>>,
    name: Written,
    complaint: Option<(Place, String)>,
) {
    if complaint.is_none() || !all.contains_key(&name) {
        all.insert(name, complaint);
    }
}
