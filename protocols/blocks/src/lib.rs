//! Building blocks for uclab's protocols: one module per functionality, ideal beside real.
//!
//! Each module has a trait for the party's side of the functionality, `declare` to add what it
//! needs to a protocol's declarations, and `realize` to build the implementation that a scenario
//! chose. A call takes a session of its own, whose members are the parties that take part.

pub mod all_to_all;
pub mod base_ot;
pub mod broadcast;
pub mod commit;
pub mod committee;
pub mod constant;
pub mod keygen;
pub mod mul;
pub mod ot;
mod relay;
pub mod wire;
pub mod zero;
pub mod zk;
