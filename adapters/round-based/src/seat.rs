//! What a protocol asks for beside its network.

use rand_core::{CryptoRng, RngCore};
use uclab_runtime::rand_core::Rng as _;
use uclab_runtime::{Ctx, Rng};

/// One party's place in one execution.
#[non_exhaustive]
pub struct Seat {
    /// Its position among the members, from 0 on. Server 1 has the index 0.
    pub index: u16,
    /// The number of members.
    pub n: u16,
    /// All members have the same, and no other execution has it.
    pub execution_id: [u8; 32],
    /// With randomness from anywhere else, runs do not repeat.
    pub rng: OlderRng,
}

impl Seat {
    pub(crate) fn of(ctx: &Ctx) -> Self {
        let index = ctx.members().iter().position(|&member| member == ctx.me());
        Self {
            index: index.expect("a party is a member of its session") as u16,
            n: ctx.members().len() as u16,
            execution_id: *ctx.session_id(),
            rng: OlderRng(ctx.rng()),
        }
    }
}

/// uclab's generator, with the traits of rand_core 0.6.
pub struct OlderRng(pub Rng);

impl RngCore for OlderRng {
    fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

impl CryptoRng for OlderRng {}
