//! The adversary: one actor with shared state behind all corrupt parties.
//!
//! Corrupt parties run the honest code unless told otherwise. There are three strengths:
//!
//! 1. a [`Rule`] changes what they send;
//! 2. an override changes one message ([`Adversary::intercept`]) or one of their own choices
//!    ([`Adversary::decide`]), so that they cheat consistently;
//! 3. a program ([`Adversary::program`]) runs in their place.
//!
//! An attack holds only its [`Port`]. It never sees the seed or an honest party's state.

pub(crate) mod attack;
pub(crate) mod rules;

pub use attack::{Adversary, Move, Port};
pub use rules::{Action, Rule};

pub use crate::decision::Decision;
pub use crate::packet::{ABORT_NOTICE, Header, Packet};
