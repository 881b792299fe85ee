//! What one party does. The same function runs simulated and live.

use serde::{Deserialize, Serialize};
use uclab::runtime::rand_core::Rng;
use uclab::runtime::{Abort, Check, Ctx, PartyId, messages};

pub const REVEAL_MATCHES: Check = Check::new("reveal-matches", "A share is the one committed to");

#[derive(Serialize, Deserialize)]
pub struct Commitment {
    pub digest: [u8; 32],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Reveal {
    pub share: u64,
    pub salt: [u8; 16],
}

messages!(Commitment = "commitment", Reveal = "reveal");

/// What is hashed for a commitment. With the session and the sender in it, nobody can copy one.
pub fn hash_input(session: &[u8; 32], sender: PartyId, reveal: &Reveal) -> Vec<u8> {
    [
        &reveal.share.to_le_bytes()[..],
        &reveal.salt,
        &sender.code().to_le_bytes(),
        session,
    ]
    .concat()
}

/// Returns the coin, which is the xor of everyone's share.
pub async fn toss(ctx: &Ctx) -> Result<u64, Abort> {
    let digest =
        |sender, reveal: &Reveal| ctx.oracle(&hash_input(ctx.session_id(), sender, reveal));
    let others = ctx.others();

    // Step 1: commit to a random share.
    let mut rng = ctx.rng();
    let mut own = Reveal {
        share: rng.next_u64(),
        salt: [0; 16],
    };
    rng.fill_bytes(&mut own.salt);
    ctx.send_all(
        &others,
        &Commitment {
            digest: digest(ctx.me(), &own),
        },
    )?;

    // Step 2: reveal it once everyone has committed.
    let commitments = ctx.gather::<Commitment>(&others).await?;
    ctx.send_all(&others, &own)?;

    // Step 3: check the others' shares, and combine them.
    let reveals = ctx.gather::<Reveal>(&others).await?;
    let mut coin = own.share;
    for ((sender, reveal), (_, commitment)) in reveals.iter().zip(&commitments) {
        let matches = digest(*sender, reveal) == commitment.digest;
        ctx.check(&REVEAL_MATCHES, matches, *sender)?;
        coin ^= reveal.share;
    }
    Ok(coin)
}
