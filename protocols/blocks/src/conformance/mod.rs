//! What every realization of a functionality must do, as functions for its author's tests.
//!
//! Each function runs a [`Candidate`] in small simulations, and panics at the first thing that its
//! functionality does not allow. The suites test outputs and blame, and cannot test secrecy.
//!
//! ```
//! # use uclab_blocks::conformance::{self, Candidate};
//! # use uclab_blocks::curves::k256::ProjectivePoint;
//! # use uclab_blocks::keygen::FKeyGen;
//! # use uclab_runtime::registry::Realization;
//! fn test(mine: impl Realization<FKeyGen<ProjectivePoint>>) {
//!     conformance::keygen(&Candidate::new(mine));
//! }
//! ```

mod candidate;
mod commitments;
mod keygen;
mod multiplication;
mod transfers;

pub use candidate::Candidate;
pub use commitments::{broadcast, commit, committed_proofs, direct_proofs};
pub use keygen::keygen;
pub use multiplication::{key_proofs, mul, zero};
pub use transfers::{base_ot, ot};
