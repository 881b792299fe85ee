//! The whole `uclab` command, with other people's published code beside ours. That code is used as
//! it is released, and this crate has only the glue.
//!
//! ```sh
//! cargo run --release -p uclab-baselines -- run baselines/scenarios
//! ```

mod cggmp21;
mod frost;

use std::process::ExitCode;

use uclab::blocks::keygen::FKeyGen;
use uclab::blocks::signing::Threshold;
use uclab::curves::k256;
use uclab_round_based::Adapter;

use crate::cggmp21::Cggmp21;
use crate::frost::ZfFrost;

fn main() -> ExitCode {
    let registry = uclab::registry()
        .with(Threshold(ZfFrost))
        .with(Adapter(Cggmp21))
        .with_realization::<FKeyGen<k256::ProjectivePoint>>("cggmp21", Cggmp21);
    uclab::main(registry)
}
