//! F_Setup: the seeds for every ordered pair of servers.

pub(crate) mod distributed;
pub(crate) mod ideal;

use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use group::Group;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire::{self, Point};
use uclab_primitives::pcg::Correlation;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Bytes, Check, Ctx, Env, Pending};
use zeroize::Zeroize;

use crate::prep::Config;
use crate::{KeyShare, WireScalar};

const KEY_SHARES_MATCH: Check = Check::new(
    "key-shares-match",
    "The key share that a server gives the dealer matches every server's view of it",
);

/// The party's side of the functionality.
pub(crate) trait Setup {
    /// This party's seeds with each peer, in rising order of peers.
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, Vec<PairSeeds>>;
}

/// What a server's vectors a, e and s grow from, in all of its instances.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct NoiseSeeds {
    pub(crate) a: [u8; 32],
    pub(crate) e: [u8; 32],
    pub(crate) s: [u8; 32],
}

impl Drop for NoiseSeeds {
    fn drop(&mut self) {
        [&mut self.a, &mut self.e, &mut self.s].into_iter().for_each(Zeroize::zeroize);
    }
}

/// A server's encoded seeds with one peer. In each pair, the first is from the instance with its
/// own a, and the second from that with the peer's. The lean variant leaves `ole_s` empty.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PairSeeds {
    vole: [Bytes; 2],
    ole_e: [Bytes; 2],
    ole_s: [Bytes; 2],
}

impl PairSeeds {
    pub(crate) fn vole(&self) -> [(Correlation, &Bytes); 2] {
        self.vole.each_ref().map(|seed| (Correlation::Vole, seed))
    }

    pub(crate) fn ole_e(&self) -> [(Correlation, &Bytes); 2] {
        self.ole_e.each_ref().map(|seed| (Correlation::Ole, seed))
    }

    pub(crate) fn ole_s(&self) -> [(Correlation, &Bytes); 2] {
        self.ole_s.each_ref().map(|seed| (Correlation::Ole, seed))
    }

    /// Their size in bytes.
    pub(crate) fn len(&self) -> usize {
        [&self.vole, &self.ole_e, &self.ole_s].into_iter().flatten().map(|seed| seed.len()).sum()
    }
}

/// A server's key share and its view of all public shares, as told to a dealer.
#[derive(Serialize, Deserialize)]
pub(crate) struct KeyClaim {
    pub(crate) secret: WireScalar,
    pub(crate) public_shares: Vec<Point<G2Projective>>,
}

impl KeyClaim {
    pub(crate) fn new(key: &KeyShare) -> Self {
        let public_shares = key.public_shares.iter().copied().map(Point).collect();
        Self { secret: wire::Scalar(*key.secret), public_shares }
    }

    /// Step 1 of F_Setup. Returns the key shares.
    pub(crate) fn verify_all<'a>(
        f: &Ctx,
        mut claims: impl Iterator<Item = &'a Self> + Clone,
    ) -> Result<Vec<Scalar>, Abort> {
        let shares: Vec<Scalar> = claims.clone().map(|claim| claim.secret.0).collect();
        let points: Vec<_> = shares.iter().map(|x| Point(G2Projective::generator() * x)).collect();
        f.check(&KEY_SHARES_MATCH, claims.all(|claim| claim.public_shares == points), None)?;
        Ok(shares)
    }
}

pub(crate) fn declare(spec: Spec) -> Spec {
    let summary = "The generators' seeds; `ideal` is a dealer, who sees every key share, and \
        `distributed` is over OT, and secure against semi-honest parties only";
    spec.functionality("setup", &["ideal", "distributed"], summary)
        .with(distributed::declare)
        .message::<ideal::SetupCall>()
        .check(&KEY_SHARES_MATCH)
}

pub(crate) fn realize(env: &mut Env, settings: &Settings, config: Config) -> Rc<dyn Setup> {
    match settings.choice("realize.setup") {
        "ideal" => Rc::new(ideal::IdealSetup(
            env.trusted("setup", async move |f| ideal::serve(f, config).await),
        )),
        _ => Rc::new(distributed::Distributed {
            config,
            ot: uclab_blocks::ot::realize(env, settings),
        }),
    }
}
