//! What the code above sees of the functionality, whatever realizes it.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use uclab_primitives::sharing::{Polynomial, Quorum};
use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Ctx, PartyId, Pending};
use zeroize::Zeroizing;

use crate::wire::{self, Curve};

/// The largest n.
pub const MAX_SERVERS: u64 = 256;

/// F_KG in the group `G`, for `Settings::resolve` and `Registry::with_realization`.
///
/// `tbbs`, `dkl23` and `vrf` have their keys in `blstrs::G2Projective`, and `dkls19` in
/// `k256::ProjectivePoint`. A generic realization is registered once for each group.
pub struct FKeyGen<G>(PhantomData<G>);

impl<G: Curve> Interface for FKeyGen<G> {
    const KEY: &'static str = "keygen";
    const SUMMARY: &'static str = "Key generation";
    type Handle = dyn KeyGen<G>;
    type Args = Sharing;

    fn declare(spec: Spec) -> Spec {
        spec.with(wire::declare::<G>)
    }
}

/// Any t of the servers `1..=n` can use the key.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Sharing {
    /// The number of servers.
    pub n: u16,
    /// The threshold, from 1 to n.
    pub t: u16,
}

impl Sharing {
    /// `t` of `n`.
    pub fn new(t: u16, n: u16) -> Self {
        Self { n, t }
    }
}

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
    /// The share of server `number`. `public_shares` has every server's, from server 1 on.
    pub fn new(number: u16, secret: G::Scalar, public_key: G, public_shares: Vec<G>) -> Self {
        Self { number, secret: secret.into(), public_key, public_shares }
    }

    /// The share of server `number` among `n`, as a dealer who has the whole `polynomial` makes it.
    pub fn dealt(polynomial: &Polynomial<G::Scalar>, number: u16, n: u16) -> Self {
        let public = |x| G::generator() * polynomial.at(x);
        Self::new(number, polynomial.at(number), public(0), (1..=n).map(public).collect())
    }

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

/// The number of a server, at which it holds its share.
///
/// # Panics
/// If `party` is no server.
pub fn number(party: PartyId) -> u16 {
    party.number().expect("only servers hold key shares")
}

/// The value at 0 of the polynomial of least degree through `shares`.
pub(super) fn interpolate<F: ff::PrimeField>(shares: &BTreeMap<u16, F>) -> F {
    let quorum =
        Quorum::new(&Vec::from_iter(shares.keys().copied()), shares.len(), u16::MAX.into());
    quorum.map_or(F::ZERO, |quorum| quorum.interpolate(|server| shares[&server]))
}
