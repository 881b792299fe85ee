//! F_KG: a Shamir sharing of a random secret key among servers `1..=n`, with its public key.

mod attacks;
mod dkg;
pub mod hosted;
mod ideal;
mod referee;
mod worlds;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use ideal::{CorruptShares, Delivery};
pub use referee::{DISAGREEMENT, SecretKey, referee};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Ctx, Env, Outputs, PartyId, Pending};
pub use worlds::{LAYER, comparison};
use zeroize::Zeroizing;

use crate::wire::{Curve, Point};
use crate::zk;

/// One server's part of a shared key.
#[derive(Clone)]
#[non_exhaustive]
pub struct KeyShare<G: Curve> {
    /// The server's number.
    pub number: u16,
    /// The polynomial's value at that number.
    pub secret: Zeroizing<G::Scalar>,
    /// The secret key times the generator.
    pub public_key: G,
    /// Every server's share times the generator, from server 1 on.
    pub public_shares: Vec<G>,
}

impl<G: Curve> KeyShare<G> {
    /// A key that server 1 holds alone.
    pub fn whole(secret: G::Scalar) -> Self {
        let public_key = G::generator() * secret;
        Self { number: 1, secret: secret.into(), public_key, public_shares: vec![public_key] }
    }
}

/// The party's side of the functionality.
pub trait KeyGen<G: Curve> {
    /// Generates a key. The members are servers `1..=n`.
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>>;
}

/// Declares `realize.keygen`, and the proofs under it.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    let summary = "Key generation; `dkg` is that of DKL+23's Protocol 4.1";
    spec.functionality("keygen", &["dkg", "ideal"], summary)
        .with(zk::declare::<G>)
        .with(dkg::declare::<G>)
        .with(referee::declare)
        .with(attacks::declare::<G>)
        .message::<ideal::KeygenCall>()
}

/// Reads the keys that [`realize`] will read.
pub fn plan(settings: &Settings) {
    if settings.choice("realize.keygen") != "ideal" {
        zk::plan(settings);
    }
}

/// Builds the chosen implementation, for keys that any `threshold` servers can use.
pub fn realize<G: Curve>(env: &mut Env, settings: &Settings, threshold: u16) -> Rc<dyn KeyGen<G>> {
    match settings.choice("realize.keygen") {
        "ideal" => Rc::new(ideal::IdealKeyGen::new::<G>(env, threshold.into())),
        _ => Rc::new(dkg::Dkg { proofs: zk::realize(env, settings), threshold: threshold.into() }),
    }
}

/// The phase `refresh`: new shares of the same key, which do not combine with the old ones. It has
/// no ideal form.
#[doc(hidden)]
pub fn refresh<G: Curve>(
    env: &mut Env,
    settings: &Settings,
    threshold: u16,
    servers: &[PartyId],
    keys: &Outputs<KeyShare<G>>,
) -> Outputs<KeyShare<G>> {
    let dkg = dkg::Dkg { proofs: zk::realize(env, settings), threshold: threshold.into() };
    let new =
        env.phase("refresh", servers, async |ctx| dkg.run(ctx.clone(), Some(keys.own(ctx)?)).await);
    // The caller keeps only one of the two for its referee.
    [keys, &new].into_iter().for_each(|keys| referee::judge_sharing(env, keys, threshold));
    new
}

/// The key that everyone learns, from a source that they trust. `None` if an honest server got no
/// key, so that nothing can follow.
pub fn public_key<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>) -> Option<G> {
    let keys = env.announce(keys, |key| Point(key.public_key));
    keys.iter().next().filter(|_| keys.complete()).map(|(_, key)| key.0)
}

fn number(party: PartyId) -> u16 {
    party.number().expect("only servers hold key shares")
}

/// The value at 0 of the polynomial of least degree through `shares`.
fn interpolate<F: ff::PrimeField>(shares: &BTreeMap<u16, F>) -> F {
    let quorum =
        Quorum::new(&Vec::from_iter(shares.keys().copied()), shares.len(), u16::MAX.into());
    quorum.map_or(F::ZERO, |quorum| quorum.interpolate(|server| shares[&server]))
}
