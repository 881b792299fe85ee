//! A laboratory for multi-party protocols: scenario files, the runner and its reports.
//!
//! To run a protocol of your own from scenario files, implement
//! [`Protocol`](runtime::registry::Protocol) and add it to the registry:
//!
//! ```no_run
//! # use uclab::bbs::PlainBbs as MyProtocol;
//! fn main() -> std::process::ExitCode {
//!     uclab::main(uclab::registry().with(MyProtocol))
//! }
//! ```

mod api;
mod bundled;
mod cli;
mod commands;
mod distinguish;
mod error;
mod explore;
mod folder;
mod live;
mod machine;
mod output;
mod report;
mod results;
mod runner;
mod scenario;

pub use api::{bbs, blocks, ecdsa, primitives, runtime};
pub use cli::main;
use uclab_runtime::registry::Registry;
/// The position of `item`, which is added if it is new.
fn intern<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|known| *known == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}

/// The protocols that ship with uclab.
pub fn registry() -> Registry {
    Registry::default()
        .with(bbs::Tbbs)
        .with(bbs::Dkl23)
        .with(bbs::PlainBbs)
        .with(bbs::Vrf)
        .with(ecdsa::Dkls19)
        .with(blocks::mul::OneMultiplier)
        .with(uclab_blocks::all_to_all::AllToAll)
        .with(uclab_blocks::constant::Constant)
}
