//! A laboratory for multi-party protocols: scenario files, the runner and its reports.
//!
//! A crate that depends on this one is the whole `uclab` command, with additions of its own. Its
//! scenario files can then name them, under every network, fault, adversary and workload.
//!
//! | to add | implement | and register it with |
//! |---|---|---|
//! | A protocol | [`Protocol`](runtime::registry::Protocol) | [`with`](runtime::registry::Registry::with) |
//! | A threshold signature scheme | [`Scheme`](blocks::signing::Scheme) | `with`, inside [`Threshold`](blocks::signing::Threshold) |
//! | A realization of a functionality, such as [F_KG](blocks::keygen), [F_Setup](bbs::setup) or [F_Prep](bbs::prep) | [`Realization`](runtime::registry::Realization) | [`with_realization`](runtime::registry::Registry::with_realization) |
//! | An attack | [`Adversary`](runtime::adversary::Adversary) | [`with_attack`](runtime::registry::Registry::with_attack) |
//!
//! This command lets `tbbs` run with `realize.setup = "mine"`:
//!
//! ```no_run
//! use uclab::bbs::setup::FSetup;
//! use uclab::runtime::registry::Realization;
//!
//! fn run(my_setup: impl Realization<FSetup>) -> std::process::ExitCode {
//!     uclab::main(uclab::registry().with_realization::<FSetup>("mine", my_setup))
//! }
//! ```
//!
//! `uclab new --crate` writes such a crate, and the manual's guide for authors has a recipe for each
//! row. Take `ff`, `group` and the curves from [`curves`], so that their versions are uclab's.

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

pub use api::{bbs, blocks, curves, ecdsa, primitives, runtime};
pub use cli::main;
use uclab_runtime::registry::Registry;

/// The code in the guide for authors is compiled and run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/authors.md")]
struct GuideForAuthors;

/// The position of `item`, which is added if it is new.
fn intern<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|known| *known == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}

/// The protocols that ship with uclab.
pub fn registry() -> Registry {
    let registry = Registry::default()
        .with(bbs::Tbbs)
        .with(bbs::Dkl23)
        .with(bbs::PlainBbs)
        .with(bbs::Vrf)
        .with(ecdsa::Dkls19)
        .with(blocks::mul::OneMultiplier)
        .with(uclab_blocks::all_to_all::AllToAll)
        .with(uclab_blocks::constant::Constant);
    #[cfg(unix)]
    let registry = registry.with(uclab_process::Process);
    registry
}
