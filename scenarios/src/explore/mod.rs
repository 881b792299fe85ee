//! A seeded search for an adversary, faults or an order of messages that break an invariant.

mod census;
mod draw;
mod draw_faults;
mod draw_rules;
mod invariants;
mod panics;
mod plan;
mod search;
mod simpler;

pub(crate) use search::{Exploration, Explorer, Violation};
