//! What the code above sees of the functionality, whatever realizes it.

use blstrs::{G2Projective, Scalar};
use uclab_blocks::wire;
use uclab_primitives::bbs::Variant;
use uclab_primitives::sharing::Quorum;
use uclab_primitives::{pcf, pcg};
use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Ctx, Pending};

use super::seeds::{NoiseSeeds, SetupOutput};
use crate::KeyShare;

/// F_Setup, for `Settings::resolve` and `Registry::with_realization`.
pub struct FSetup;

impl Interface for FSetup {
    const KEY: &'static str = "setup";
    const SUMMARY: &'static str = "The generators' seeds";
    type Handle = dyn Setup;
    type Args = Config;

    fn declare(spec: Spec) -> Spec {
        spec.with(wire::declare::<G2Projective>)
    }
}

/// What the seeds are for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Config {
    /// The number of servers.
    pub n: u16,
    /// The threshold.
    pub t: u16,
    /// The lean variant has no s, and so no seeds for `Product::S`.
    pub variant: Variant,
    /// What expands them. A realization that knows only one kind refuses the other in its plan.
    pub generator: Generator,
}

/// What turns seeds into VOLE and OLE values.
#[derive(Clone, Copy)]
pub enum Generator {
    /// A batch at once, from Ring-LPN. A seed is `Seed::encode` of a [`pcg::Seed`].
    Pcg(pcg::Params),
    /// One at a time, on demand. A seed is what [`pcf::Params::deal`] gives.
    Pcf(pcf::Params),
}

impl Config {
    /// Seeds for `generator`, among `n` servers of which any `t` sign.
    pub fn new(t: u16, n: u16, variant: Variant, generator: Generator) -> Self {
        Self { n, t, variant, generator }
    }

    /// Whether t < n. Each pair then needs a [`mask_key`](super::PairSeeds::mask_key).
    pub fn has_several_signer_sets(&self) -> bool {
        self.t < self.n
    }

    /// The scalar in a server's VOLE instances: its key share, or in an n-of-n PCG its additive one.
    pub fn vole_scalar(&self, server: u16, key_share: &Scalar) -> Scalar {
        let everyone = Quorum::new(&Vec::from_iter(1..=self.n), self.t.into(), self.n.into());
        let is_pcg = matches!(self.generator, Generator::Pcg(_));
        everyone.filter(|_| is_pcg).map_or(*key_share, |all| {
            key_share * all.coefficient::<Scalar>(usize::from(server) - 1)
        })
    }
}

/// The party's side of the functionality.
pub trait Setup {
    /// This server's seeds with each peer. The members are servers `1..=n`.
    ///
    /// A server's vectors a, e and s grow from `rho`. For each ordered pair (i, j) and each
    /// [`Product`](super::Product), the two servers' seeds must expand to additive shares of a_i
    /// times that factor of j, and tell neither of them the other's inputs. Every instance is tied
    /// to the `session_id` of this `ctx`, and not to that of a session below it.
    ///
    /// [`deal_pair`](super::deal_pair) makes the seeds of one pair from both servers' inputs.
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, SetupOutput>;
}
