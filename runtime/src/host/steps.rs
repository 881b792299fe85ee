//! The steps of a party's code, by which its computation is declared and calibrated.
//!
//! A step is a span, or else the code that follows a start, a send or a receive. So all of a party's
//! code belongs to some step, whether or not its author has marked any spans.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use uclab_netsim::Nanos;

use crate::report::run::StepTime;
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Span(&'static str),
    /// One job of parallel work outside any span.
    Parallel,
    /// The code of a `server`, a `client` or a spawned `task`, from its start on.
    Start(&'static str),
    /// The code that follows the sending of a message.
    Sent(&'static str),
    /// The decoding of one message, and its share of the code that follows.
    Received(&'static str),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Span(name) => f.write_str(&name.to_lowercase()),
            Self::Parallel => f.write_str("parallel"),
            Self::Start(role) => write!(f, "start:{role}"),
            Self::Sent(message) => write!(f, "sent:{message}"),
            Self::Received(message) => write!(f, "received:{message}"),
        }
    }
}

/// What each step costs, by its name or by a phase and its name, as in `show/verify`.
pub(crate) struct CostTable {
    costs: BTreeMap<String, Nanos>,
    /// The keys that have been charged.
    pub(crate) used: RefCell<BTreeSet<String>>,
}

impl CostTable {
    pub(crate) fn new(costs: BTreeMap<String, Nanos>) -> Self {
        Self { costs, used: RefCell::default() }
    }

    pub(super) fn cost(&self, session: &Session, step: Step) -> Nanos {
        let keys = [format!("{}/{step}", session.root_name()), step.to_string()];
        let declared = keys.into_iter().find_map(|key| Some((*self.costs.get(&key)?, key)));
        let Some((cost, key)) = declared else { return 0 };
        self.used.borrow_mut().insert(key);
        cost
    }
}

/// The measured time of each step of a run, by phase.
#[derive(Default)]
pub(crate) struct Profile {
    positions: BTreeMap<(String, Step), usize>,
    pub(crate) times: Vec<StepTime>,
}

impl Profile {
    /// Counts `step` so many more times, and returns its position.
    pub(super) fn count(&mut self, session: &Session, step: Step, count: u64) -> usize {
        let phase = session.root_name().to_owned();
        let position = *self.positions.entry((phase.clone(), step)).or_insert_with(|| {
            self.times.push(StepTime { phase, step: step.to_string(), count: 0, total_ns: 0 });
            self.times.len() - 1
        });
        self.times[position].count += count;
        position
    }
}

/// The step that a host's running code is in.
#[derive(Default)]
pub(crate) struct CurrentStep {
    /// Its position in the profile, if one is made.
    pub(crate) position: Cell<Option<usize>>,
    /// Within a span, the most jobs that it has spread over threads at once, or 1.
    pub(super) span_width: Cell<Option<u64>>,
    /// The declared cost of the open spans, as far as it has not been charged yet.
    pub(super) uncharged: Cell<Nanos>,
}
