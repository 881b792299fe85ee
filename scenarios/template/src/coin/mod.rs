//! Coin tossing by commit and reveal. Read the files in this order:
//!
//! 1. `party`: what one party does.
//! 2. `protocol`: what scenario files can say about it, and the referee.
//! 3. `attack`: a party that reveals last.
//! 4. `ideal`: a trusted coin, and the simulator.
//! 5. `comparison`: an environment that tries to tell the two worlds apart.

mod attack;
mod comparison;
mod ideal;
mod party;
mod protocol;
#[cfg(test)]
mod tests;

pub use protocol::CoinToss;
