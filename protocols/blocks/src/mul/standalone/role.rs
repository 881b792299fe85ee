//! Either party of one multiplier.

use blstrs::Scalar;
use uclab_runtime::{Abort, Ctx, Env, Outputs};

use super::claims::{ALICE, BOB};
use crate::mul::{Alice, Bob, Multiplier};

pub(super) enum Role {
    Alice(Box<dyn Alice<Scalar>>),
    Bob(Box<dyn Bob<Scalar>>),
}

impl Role {
    /// The phase `setup`.
    pub(super) fn set_up(env: &mut Env, multiplier: &dyn Multiplier<Scalar>) -> Outputs<Self> {
        env.phase("setup", &[ALICE, BOB], async |ctx| match ctx.me() {
            ALICE => multiplier.alice(ctx.clone()).await.map(Self::Alice),
            _ => multiplier.bob(ctx.clone()).await.map(Self::Bob),
        })
    }

    /// This party's shares of the products of its `factors` with the other's.
    pub(super) async fn multiply(
        &self,
        ctx: &Ctx,
        factors: &[Scalar],
    ) -> Result<Vec<Scalar>, Abort> {
        match self {
            Self::Alice(alice) => alice.multiply(ctx.clone(), factors.to_vec()).await,
            Self::Bob(bob) => bob.multiply(ctx.clone(), factors.to_vec()).await,
        }
    }
}
