//! The first phase of a name pays for slow start, and later ones find the windows open. So their times
//! are different quantities, and never share a median.

use std::collections::BTreeSet;

use uclab_runtime::sim::PhaseReport;

use super::PointResult;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Turn {
    First,
    Later,
}

impl Turn {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Later => "later",
        }
    }
}

impl PointResult {
    /// Whether its links remember anything from one phase to the next.
    fn has_lasting_windows(&self) -> bool {
        self.text("network.model") != Some("flow")
            && self.text("network.connections") != Some("cold")
    }

    /// The phases of all runs, each with its turn if that makes a difference to it.
    pub(crate) fn phases_in_turn(&self) -> impl Iterator<Item = (&PhaseReport, Option<Turn>)> {
        let (has_turns, is_warmed_up) = (self.has_lasting_windows(), self.settings.warmup() > 0);
        self.runs.iter().flat_map(move |run| {
            let mut seen = BTreeSet::new();
            run.phases.iter().map(move |phase| {
                let follows_warmup =
                    is_warmed_up && phase.name != "warmup" && seen.contains("warmup");
                let turn = if seen.insert(phase.name.as_str()) && !follows_warmup {
                    Turn::First
                } else {
                    Turn::Later
                };
                (
                    phase,
                    Some(turn).filter(|_| has_turns && phase.messages > 0 && phase.load.is_none()),
                )
            })
        })
    }
}
