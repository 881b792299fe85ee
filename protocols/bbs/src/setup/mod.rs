//! F_Setup: the seeds for every ordered pair of servers.

pub(crate) mod distributed;
pub(crate) mod ideal;
mod seeds;

use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use group::Group;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire::{self, Point};
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Check, Ctx, Env, Pending};

pub(crate) use self::seeds::{EncodedSeed, NoiseSeeds, PairSeeds, Product};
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
        .dealer_for("setup")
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
