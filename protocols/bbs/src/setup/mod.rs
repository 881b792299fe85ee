//! F_Setup of Faust et al., section 5: the seeds for every ordered pair of servers.
//!
//! To put a setup of your own under `tbbs`:
//!
//! 1. Implement [`Setup`], whose documentation says what the seeds must be.
//! 2. Implement `Realization<FSetup>`. Its plan is given a [`Config`].
//! 3. Test it with [`conformance::setup`](crate::conformance::setup).
//! 4. Register it with `with_realization::<FSetup>`, and choose it with `realize.setup`.

pub(crate) mod claim;
mod dealing;
mod distributed;
pub(crate) mod ideal;
mod interface;
mod seeds;

pub use dealing::{Contribution, deal_pair};
pub use ideal::Dealing;
pub use interface::{Config, FSetup, Generator, Setup};
pub(crate) use seeds::EncodedSeed;
pub use seeds::{NoiseSeeds, PairSeeds, Product, SetupOutput};
use uclab_runtime::registry::Spec;

/// Declares `realize.setup`, and the OT and the commitments under it.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("ideal", ideal::Ideal)
        .realization("distributed", distributed::OverOt)
        .dealer_for("setup")
}
