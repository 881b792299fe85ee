//! The pairs of features that cannot go together. All others can.

use super::keys::Keys;
use crate::error::{BadInput, Place};

/// Something that a scenario or a command asks for, and that does not go with everything.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Feature {
    Live,
    FlowModel,
    PacedModel,
    Loss,
    ColdConnections,
    Workload,
    ScriptedRequests,
    IdealFunctionality,
    UnmodelledVariant,
    NamedAttack,
    Rushing,
    Moves,
    Eavesdropping,
    SkippedChecks,
    VolatileStore,
    FindingsWithoutDeployment,
    Replay,
    Explore,
    Distinguish,
}

use Feature::*;

const ONE_MIND: &str = "it needs one mind behind all corrupt parties and the network";
const DEFENCES_STAY: &str = "a party on a real network never switches a defence off";
const NO_REPETITION: &str = "a real network never repeats a run exactly";

/// Each with the reason. The error points at the first of the two.
pub(crate) const CONFLICTS: &[(Feature, Feature, &str)] = &[
    (NamedAttack, Live, ONE_MIND),
    (Rushing, Live, ONE_MIND),
    (Eavesdropping, Live, ONE_MIND),
    (SkippedChecks, Live, DEFENCES_STAY),
    (VolatileStore, Live, DEFENCES_STAY),
    (IdealFunctionality, Live, "it is a party whom all trust, and whose work is free"),
    (
        FindingsWithoutDeployment,
        Live,
        "only a deployment's outputs reach the referee in the coordinator",
    ),
    (Live, Replay, NO_REPETITION),
    (Live, Explore, NO_REPETITION),
    (Live, Distinguish, "a simulator hosts all parties in one process"),
    (Workload, Distinguish, "an ideal world is activated for one request at a time"),
    (UnmodelledVariant, Distinguish, "there is nothing to compare it with"),
    (Moves, Distinguish, "the simulators are for a fixed set of corrupt parties"),
    (ScriptedRequests, Workload, "each of them makes all requests of a run"),
    (
        Loss,
        PacedModel,
        "that model moves whole flights, and cannot tell what one lost packet costs",
    ),
    (Loss, FlowModel, "that model has no packets"),
    (ColdConnections, FlowModel, "that model has no handshakes"),
];

impl Feature {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Live => "a live run",
            FlowModel => "the flow model",
            PacedModel => "the paced model",
            Loss => "packet loss",
            ColdConnections => "a cold connection",
            Workload => "a workload",
            ScriptedRequests => "a list of requests",
            IdealFunctionality => "an ideal functionality",
            UnmodelledVariant => "a variant without an ideal world",
            NamedAttack => "a named attack",
            Rushing => "rushing",
            Moves => "an adversary that moves",
            Eavesdropping => "eavesdropping",
            SkippedChecks => "a skipped check",
            VolatileStore => "a volatile store",
            FindingsWithoutDeployment => {
                "a win or damage that a protocol without a deployment expects"
            }
            Replay => "`replay`",
            Explore => "`explore`",
            Distinguish => "`distinguish`",
        }
    }

    /// How to do without it.
    fn alternative(self) -> &'static str {
        match self {
            Live => "simulate the run",
            FlowModel | PacedModel => r#"set model = "quic""#,
            Workload => "remove [workload]",
            IdealFunctionality => "choose a real protocol for it",
            Replay | Explore | Distinguish => "use a plain `uclab run`",
            _ => "remove it",
        }
    }
}

/// Why two features do not go together.
pub(super) fn describe(first: Feature, second: Feature) -> String {
    let row = CONFLICTS.iter().find(|row| (row.0, row.1) == (first, second));
    let (.., reason) = row.expect("the two are in the table");
    format!("{} does not go with {}: {reason}", first.name(), second.name())
}

/// The features of one point, each with the place that asks for it.
#[derive(Default)]
pub(super) struct Features(Vec<(Feature, Place)>);

impl Features {
    /// Notes that `key` asks for `feature`, if that `is_wanted`.
    pub(super) fn note(&mut self, keys: &Keys, feature: Feature, key: &str, is_wanted: bool) {
        if is_wanted {
            self.0.push((feature, keys.place(key)));
        }
    }

    /// Refuses the first conflict among them and that of a `command`.
    pub(super) fn admit(&self, command: Option<Feature>) -> Result<(), BadInput> {
        let has = |wanted| command == Some(wanted) || self.0.iter().any(|(own, _)| *own == wanted);
        for &(first, second, _) in CONFLICTS.iter().filter(|(_, second, _)| has(*second)) {
            if let Some((_, place)) = self.0.iter().find(|(own, _)| *own == first) {
                let help = format!("{}, or {}", first.alternative(), second.alternative());
                return Err(place.error(describe(first, second), help));
            }
        }
        Ok(())
    }
}
