//! The whole `uclab` command, with two additions that use its public interface alone: the protocol
//! `frost`, and the realization `pedpop` of key generation. Try them from the folder `examples`:
//!
//! ```sh
//! cargo run --release -- run scenarios/frost.toml scenarios/pedpop.toml
//! ```

mod frost;
mod pedpop;

use std::process::ExitCode;

use uclab::blocks::keygen::FKeyGen;
use uclab::blocks::signing::Threshold;
use uclab::curves::{blstrs, curve25519_dalek, k256};

use crate::frost::Frost;
use crate::pedpop::PedPop;

fn main() -> ExitCode {
    let registry = uclab::registry()
        .with(Threshold(Frost))
        // These are the groups of the BBS+ protocols, of ECDSA and of FROST.
        .with_realization::<FKeyGen<blstrs::G2Projective>>("pedpop", PedPop)
        .with_realization::<FKeyGen<k256::ProjectivePoint>>("pedpop", PedPop)
        .with_realization::<FKeyGen<curve25519_dalek::RistrettoPoint>>("pedpop", PedPop);
    uclab::main(registry)
}
