//! The whole `uclab` command, with two additions of this crate's own:
//!
//! - `coin` is a protocol, with an attack, a referee and an ideal world.
//! - `dealer` is a realization of key generation, which runs under the bundled protocols.

mod coin;
mod dealer;

use std::process::ExitCode;

use uclab::blocks::keygen::FKeyGen;
use uclab::curves::{blstrs, k256};

fn main() -> ExitCode {
    let registry = uclab::registry()
        .with(coin::CoinToss)
        // The BBS+ protocols have their keys in the first group, and ECDSA in the second.
        .with_realization::<FKeyGen<blstrs::G2Projective>>("dealer", dealer::Dealer)
        .with_realization::<FKeyGen<k256::ProjectivePoint>>("dealer", dealer::Dealer);
    uclab::main(registry)
}
